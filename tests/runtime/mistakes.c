/* One mistake in mapping each. */
#include "modes.h"

#include <omp.h>

enum { N = 100 };

static float *a, *b, *c;

#pragma omp declare target
static int gain = 1;
#pragma omp end declare target

static void never_copied_back(void)
{
#pragma omp target teams distribute parallel for map(to : a[0 : N], b[0 : N])
    for (int i = 0; i < N; i++) b[i] += a[i];
}

static void one_of_two_outputs(void)
{
#pragma omp target data map(to : a[0 : N], c[0 : N]) map(from : b[0 : N])
#pragma omp target teams distribute parallel for map(from : c[0 : N])
    for (int i = 0; i < N; i++) b[i] = c[i] = 2 * a[i];
}

static void never_sent(void)
{
#pragma omp target teams distribute parallel for map(alloc : a[0 : N]) map(from : b[0 : N])
    for (int i = 0; i < N; i++) b[i] = a[i];
}

static void from_in_place_of_tofrom(void)
{
#pragma omp target teams distribute parallel for map(to : a[0 : N]) map(from : b[0 : N])
    for (int i = 0; i < N; i++) b[i] += a[i];
}

static void indices_never_sent(void)
{
    int order[N] = {0};
#pragma omp target teams distribute parallel for map(alloc : order) map(a[0 : N], b[0 : N])
    for (int i = 0; i < N; i++) b[i] = a[order[i]];
}

static void stale(void)
{
#pragma omp target data map(to : a[0 : N])
    {
        a[42] = -1;
#pragma omp target teams distribute parallel for map(to : a[0 : N]) map(from : b[0 : N])
        for (int i = 0; i < N; i++) b[i] = a[i];
    }
}

static void stale_global(void)
{
    gain = 2;
#pragma omp target teams distribute parallel for map(a[0 : N])
    for (int i = 0; i < N; i++) a[i] *= gain;
}

static void too_short(void)
{
#pragma omp target teams distribute parallel for map(to : a[0 : N - 1]) map(from : b[0 : N])
    for (int i = 0; i < N; i++) b[i] = a[i];
}

static void starts_too_late(void)
{
#pragma omp target teams distribute parallel for map(a[1 : N - 1])
    for (int i = 0; i < N; i++) a[i] = 0;
}

static void pointer(void)
{
#pragma omp target teams distribute parallel for map(from : b[0 : N])
    for (int i = 0; i < N; i++) b[i] = a[i];
}

static void member(void)
{
    struct {
        int n;
        float *values;
    } list = {N, a};
#pragma omp target teams distribute parallel for map(to : list) map(from : b[0 : N])
    for (int i = 0; i < N; i++) b[i] = list.values[i];
}

static void grown(void)
{
#pragma omp target enter data map(to : a[0 : N / 2])
#pragma omp target enter data map(to : a[0 : N])
}

static void negative(void)
{
    int n = -(int)b[1];
#pragma omp target enter data map(to : a[0 : n])
}

static void freed_twice(void)
{
    void *memory = omp_target_alloc(N, 0);
    omp_target_free(memory, 0);
    omp_target_free(memory, 0);
}

static void scalar_result(void)
{
    float sum = 0;
#pragma omp target map(to : a[0 : N])
    for (int i = 0; i < N; i++) sum += a[i];
    EXPECT(sum == 0);
}

static void scalar_reduction(void)
{
    float change = 1;
    for (int step = 0; step < 2 && change > 0; step++) {
#pragma omp target map(a[0 : N])
#pragma omp teams distribute parallel for reduction(+ : change)
        for (int i = 0; i < N; i++) change += a[i] /= 2;
    }
}

static void steps_that_feed_each_other(void)
{
#pragma omp target data map(to : a[0 : N], b[0 : N])
    for (int step = 0; step < 4; step++) {
        float *from = step % 2 ? a : b, *to = step % 2 ? b : a;
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++) to[i] = from[i] + 1;
    }
}

static void changed_on_both_sides(void)
{
#pragma omp target data map(a[0 : N])
    for (int step = 0; step < 2; step++) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++) a[i]++;
        a[7] = -1;
    }
}

static void absent_though_empty(void)
{
#pragma omp target update to(present : a[0 : 0])
}

static void too_long(void)
{
    float *middle = a + N / 2;
#pragma omp target enter data map(to : middle[0 : N])
}

static void too_long_for_a_large_block(void)
{
    c = calloc(1 << 20, sizeof *c);
#pragma omp target enter data map(alloc : c[0 : 2 << 20])
#pragma omp target update from(c[0 : 2 << 20])
}

static void too_long_for_an_array(void)
{
    float few[8] = {0};
    int n = (int)b[9];
#pragma omp target enter data map(to : few[0 : n])
}

static void part_copied_back(void)
{
#pragma omp target teams distribute parallel for map(to : a[0 : N]) map(from : a[0 : 10])
    for (int i = 0; i < N; i++) a[i] += 1;
}

static void part_updated(void)
{
#pragma omp target data map(to : a[0 : N])
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++) a[i] += 1;
#pragma omp target update from(a[N / 2 : N / 2])
    }
}

static void needless_from(void)
{
    int steps = 3, limits[2] = {1, 2};
#pragma omp target map(a[0 : N]) map(from : steps, limits)
    a[0] = 1;
    printf("%d %d\n", steps, limits[1]);
}

static void hosts_half_destroyed(void)
{
#pragma omp target data map(from : a[0 : N])
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N / 2; i++) a[i] = 1;
        for (int i = N / 2; i < N; i++) a[i] = 1;
    }
}

int main(int argc, char **argv)
{
    a = malloc(N * sizeof *a), b = malloc(N * sizeof *b), c = malloc(N * sizeof *c);
    for (int i = 0; i < N; i++) a[i] = b[i] = c[i] = i;
    MODE(never_copied_back);
    MODE(one_of_two_outputs);
    MODE(never_sent);
    MODE(from_in_place_of_tofrom);
    MODE(indices_never_sent);
    MODE(stale);
    MODE(stale_global);
    MODE(too_short);
    MODE(starts_too_late);
    MODE(pointer);
    MODE(member);
    MODE(scalar_result);
    MODE(scalar_reduction);
    MODE(steps_that_feed_each_other);
    MODE(changed_on_both_sides);
    MODE(absent_though_empty);
    MODE(too_long);
    MODE(too_long_for_a_large_block);
    MODE(too_long_for_an_array);
    MODE(part_copied_back);
    MODE(part_updated);
    MODE(needless_from);
    MODE(hosts_half_destroyed);
    MODE(grown);
    MODE(negative);
    MODE(freed_twice);
}
