/* One mode for each thing that is done across launches. across_test.py looks at how it was done. */
#include "../runtime/modes.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 256, ALL = N * N };

static float a[ALL], b[ALL], t[ALL], u[ALL];

static void scale(float *out, const float *in, float factor)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < ALL; i++) out[i] = factor * in[i];
}

static void add(float *out, const float *x, const float *y)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < ALL; i++) out[i] = x[i] + y[i];
}

static void smooth(float *out, const float *in)
{
#pragma omp target teams distribute parallel for collapse(2)
    for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < N - 1; j++)
            out[i * N + j] = (in[(i - 1) * N + j] + in[(i + 1) * N + j]) / 2;
}

static void reverse(float *out, const float *in)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < ALL; i++) out[i] = in[ALL - 1 - i];
}

/* The product is rounded before it is added to, as it was when it was stored. */
static void chain(void)
{
#pragma omp target data map(to : a) map(from : b) map(alloc : t)
    {
        scale(t, a, 1.1F);
        add(b, t, a);
    }
    for (int i = 0; i < ALL; i++) {
        volatile float product = 1.1F * a[i];
        EXPECT(b[i] == product + a[i]);
    }
}

static void unread(void)
{
#pragma omp target data map(to : a) map(from : b) map(alloc : u)
    {
        scale(u, a, 5);
        add(b, a, a);
    }
    EXPECT(b[9] == 18);
}

static void overwriting_repeats(void)
{
#pragma omp target data map(to : a) map(from : b)
    for (int round = 0; round < 8; round++) scale(b, a, (float)round);
    EXPECT(b[9] == 63);
}

static void adding_repeats(void)
{
#pragma omp target data map(to : a) map(tofrom : b)
    for (int round = 0; round < 8; round++) add(b, b, a);
    EXPECT(b[9] == 72);
}

static void repeated_chain(void)
{
#pragma omp target data map(to : a) map(from : b) map(alloc : t)
    for (int round = 0; round < 8; round++) scale(t, a, 2), add(b, t, a);
    EXPECT(b[9] == 27);
}

static void unawaited_fault(void)
{
    static long places[1] = {1L << 60};
#pragma omp target enter data map(to : places, a, b)
#pragma omp target teams distribute parallel for
    for (int i = 0; i < ALL; i++) b[i] = a[places[0]];
}

/* The child leaves without exit handlers, so only a region that has run can have failed. */
static void fault_in_a_child(void)
{
    int status;
    chain();
    if (!fork()) unawaited_fault(), _exit(0);
    EXPECT(wait(&status) > 0 && WEXITSTATUS(status) == 1);
}

static void smooth_line(float *out, const float *in)
{
#pragma omp target teams distribute parallel for
    for (int i = 1; i < ALL / 2; i++) out[i] = (in[i - 1] + in[i + 1]) / 2;
}

/* Reading an element ends each window. */
static void slide(int steps)
{
    memcpy(t, a, sizeof a);
#pragma omp target data map(to : a, t) map(alloc : b)
    for (int step = 0; step < steps; step++) {
        smooth_line(t + step, a + step);
        smooth_line(b + step, t + step);
#pragma omp target update from(b[step + 1 : 1])
        EXPECT(b[step + 1] == (float)step + 1);
    }
}

static void two_slides(void)
{
    slide(2);
}

static void many_slides(void)
{
    slide(20);
}

static void obstacle(void)
{
#pragma omp target data map(to : a) map(from : b) map(alloc : t)
    {
        scale(t, a, 2);
        reverse(b, t);
    }
    EXPECT(b[0] == 2 * a[ALL - 1]);
}

/* A ramp is its own average. */
static void sweeps(void)
{
    memcpy(b, a, sizeof a);
#pragma omp target data map(tofrom : a, b)
    for (int step = 0; step < 10; step++) smooth(b, a), smooth(a, b);
    for (int i = 0; i < ALL; i++) EXPECT(a[i] == (float)i && b[i] == (float)i);
}

static void repeated_copies(void)
{
#pragma omp target data map(alloc : a) map(from : b)
    for (int round = 0; round < 10; round++) {
        a[0] = round == 9;
#pragma omp target update to(a)
        scale(b, a, 2);
    }
    EXPECT(b[0] == 2 && b[9] == 18);
}

static void changed_on_the_device(void)
{
#pragma omp target data map(tofrom : a)
    {
        scale(a, a, 2);
#pragma omp target update to(a)
    }
    EXPECT(a[9] == 9);
}

static void touched_ranges(void)
{
#pragma omp target teams distribute parallel for map(to : a) map(tofrom : b)
    for (int i = 1000; i < 2000; i++) b[i] = a[i + 1];
    EXPECT(b[999] == 0 && b[1000] == 1001 && b[1999] == 2000 && b[2000] == 0);
}

static void only_copies(void)
{
#pragma omp target map(tofrom : a, b)
    b[0] = a[1];
    EXPECT(b[0] == 1);
}

static void sum(void)
{
    double total = 1;
    float most = 0;
#pragma omp target teams distribute parallel for reduction(+ : total) reduction(max : most) \
    map(to : a) map(from : b)
    for (int i = 0; i < ALL; i++) {
        total += b[i] = a[i];
        if (a[i] > most) most = a[i];
    }
    EXPECT(total == 1 + (ALL - 1.0) * ALL / 2 && most == ALL - 1 && b[ALL - 2] == ALL - 2);
}

static void scattered(void)
{
#pragma omp target teams distribute parallel for map(to : a) map(from : b)
    for (int i = 0; i < ALL; i++) b[ALL - 1 - (int)a[i]] = (float)i;
    EXPECT(b[0] == ALL - 1 && b[ALL - 1] == 0);
}

static void count_up(float *x)
{
#pragma omp target
    for (int i = 1; i < 1000; i++) x[i] = x[i - 1] + 2;
}

static void independent(void)
{
#pragma omp target data map(tofrom : a, b)
    for (int round = 0; round < 2; round++) count_up(a), count_up(b);
    EXPECT(a[999] == 1998 && b[999] == 1998);
}

static void linked(void)
{
    float *rows[2] = {a, b};
#pragma omp target data map(to : rows) map(tofrom : rows[0][0 : ALL], rows[1][0 : ALL])
#pragma omp target teams distribute parallel for
    for (int i = 0; i < ALL; i++) rows[i % 2][i] += 1;
    EXPECT(a[2] == 3 && a[3] == 3 && b[3] == 1);
}

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void million(void)
{
    long early = 0;
    int counts[16] = {0};
#pragma omp target data map(tofrom : counts)
    for (int round = 0; round < 1000000; round++) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < 16; i++) counts[i] += round & 1;
        if (round == 10000) early = peak_kib();
    }
    EXPECT(counts[15] == 500000 && peak_kib() < early + 4096);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    for (int i = 0; i < ALL; i++) a[i] = (float)i;
    MODE(chain);
    MODE(unread);
    MODE(overwriting_repeats);
    MODE(adding_repeats);
    MODE(repeated_chain);
    MODE(unawaited_fault);
    MODE(fault_in_a_child);
    MODE(two_slides);
    MODE(many_slides);
    MODE(obstacle);
    MODE(sweeps);
    MODE(repeated_copies);
    MODE(changed_on_the_device);
    MODE(touched_ranges);
    MODE(only_copies);
    MODE(sum);
    MODE(scattered);
    MODE(independent);
    MODE(linked);
    MODE(million);
    return 0;
}
