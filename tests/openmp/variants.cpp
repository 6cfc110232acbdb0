// Context selectors choose one thing for the host and another for a device, and the check does not
// take the difference for a fault.
#include "expect.h"

#include <omp.h>

#define LIMIT 4

static constexpr bool on_host()
{
    return true;
}
#pragma omp begin declare variant match(device = {kind(nohost)})
static constexpr bool on_host()
{
    return false;
}
#pragma omp end declare variant

#pragma omp begin declare variant match(device = {arch(nvptx, nvptx64)}, \
                                            implementation = {extension(match_any)})
static_assert(false, "no side selects this");
#pragma omp end declare variant

template <class T> static T by_side(T for_host, T for_device)
{
    if constexpr (on_host())
        return for_host;
    else
        return for_device;
}

namespace shapes
{
int in_parallel(int x)
{
    return x + 10;
}
int in_target(int x)
{
    return x + 20;
}
int in_both(int x)
{
    return x + 30;
}
#pragma omp declare variant(in_parallel) match(construct = {parallel})
#pragma omp declare variant(in_target) match(construct = {target})
#pragma omp declare variant(in_both) match(construct = {target, parallel})
int placed(int x)
{
    return x;
}
} // namespace shapes

static int overloaded_on_device(int x)
{
    return -x;
}
#pragma omp declare variant(overloaded_on_device) match(device = {kind(nohost)})
static int overloaded(int x)
{
    return x;
}
static int overloaded(float)
{
    return 100;
}
static int overloaded(double)
{
    return 200;
}
#pragma omp begin declare variant match(device = {kind(nohost)})
static int overloaded(double x)
{
    return (int)x;
}
#pragma omp end declare variant

static bool is_careful;
static int careful()
{
    return 1;
}
static int dispatched()
{
    return 2;
}
#pragma omp declare variant(careful) match(user = {condition(score(100) : is_careful)})
#pragma omp declare variant(dispatched) match(construct = {dispatch})
static int plain()
{
    return 0;
}

static void functions()
{
    int got[5] = {0};
#pragma omp target map(got)
    {
        got[0] = by_side(1, 2);
        got[1] = shapes::placed(1);
#pragma omp parallel for
        for (int i = 2; i < 3; i++) got[i] = shapes::placed(1);
        got[3] = overloaded(1) + overloaded(1.0F) + overloaded(5.0);
    }
    EXPECT(got[0], 2);
    EXPECT(got[1], 21);
    EXPECT(got[2], 31);
    EXPECT(got[3], 104);
    EXPECT(by_side(1, 2), 1);
    EXPECT(shapes::placed(1), 1);
    EXPECT(overloaded(1) + overloaded(1.0F) + overloaded(5.0), 301);
#pragma omp parallel num_threads(1)
    got[4] = shapes::placed(1);
    EXPECT(got[4], 11);
#pragma omp target map(got) if (0)
    got[0] = by_side(1, 2) + shapes::placed(1);
    EXPECT(got[0], 22);

    for (int skips = 0; skips < 2; skips++) {
#pragma omp dispatch novariants(skips)
        got[skips] = plain();
    }
    EXPECT(got[0] * 100 + got[1] * 10 + plain(), 200);
    is_careful = true;
    EXPECT(plain(), 1);

    auto plain = [] { return 7; };
    EXPECT(plain(), 7);
}

// The host keeps a private copy, and a device does not.
static int set_in_place()
{
    int x = 1;
#pragma omp metadirective when(device = {kind(host)} : parallel num_threads(1) private(x))
    x = 2;
    return x;
}

static int runs_on_host(int n, int device)
{
    int is_host = -1;
    // clang-format off
#pragma omp metadirective \
    when(user = {condition(n > LIMIT)}, target_device = {device_num(device), kind(nohost)} : target map(is_host)) \
    when(implementation = {vendor(nobody)} : target map(is_host)) \
    otherwise(nothing)
    // clang-format on
    is_host = omp_is_initial_device();
    return is_host;
}

static void metadirectives()
{
    EXPECT(runs_on_host(5, 0), 0);
    EXPECT(runs_on_host(4, 0), 1);
    EXPECT(runs_on_host(5, omp_get_initial_device()), 1);

    int sum = 0, on_device = 0;
#pragma omp target map(sum)
#pragma omp metadirective when(construct = {target} : teams distribute parallel for reduction( \
                                       + : sum)) default(parallel for private(sum))
    for (int i = 0; i < LIMIT; i++) sum += i;
    EXPECT(sum, 6);

#pragma omp begin metadirective when(user = {condition(LIMIT > 2)} : target map(on_device))
    on_device = set_in_place();
    on_device *= 10;
#pragma omp end metadirective
    EXPECT(on_device + set_in_place(), 21);
    EXPECT(__builtin_LINE(), __LINE__);
}

int main()
{
    functions();
    metadirectives();
    return failures;
}
