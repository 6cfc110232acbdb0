/* Shared loops run their trips at the very ends of each type, in both forms of a region. */
#include "expect.h"

#include <limits.h>
#include <omp.h>
#include <stddef.h>

#define PRAGMA(text) _Pragma(#text)

typedef unsigned long long Bits;

/* The counter's values, summed modulo 2^64, tell whether the right trips ran. */
#define LOOP(name, Counter, Bound, Step, comparison, change)                                     \
    static void name(Counter first, Bound bound, Step step, int trips, int line)                 \
    {                                                                                            \
        Bits wanted = 0, sum = 0, sum_by_threads = 0, value = (Bits)first;                       \
        int count = 0;                                                                           \
        for (int k = 0; k < trips; k++, value change(Bits) step) wanted += (Bits)(Counter)value; \
        PRAGMA(omp target teams distribute parallel for reduction(+ : sum, count))               \
        for (Counter i = first; i comparison bound; i change step) {                             \
            sum += (Bits)i;                                                                      \
            count++;                                                                             \
        }                                                                                        \
        PRAGMA(omp target parallel for num_threads(3) reduction(+ : sum_by_threads))             \
        for (Counter i = first; i comparison bound; i change step)                               \
            sum_by_threads += (Bits)i + (Bits)(omp_get_num_threads() - 3);                       \
        expect_equal(count, trips, #name, line);                                                 \
        expect_equal(sum == wanted && sum_by_threads == wanted, 1, #name "'s sum", line);        \
    }
#define RUN(name, ...) name(__VA_ARGS__, __LINE__)

LOOP(long_up, long, long, long, <, +=)
LOOP(long_down, long, long, long, >=, -=)
LOOP(size_up, size_t, size_t, size_t, <=, +=)
LOOP(size_down, size_t, size_t, int, >, +=)
LOOP(unsigned_up, unsigned, unsigned, unsigned, <, +=)
LOOP(int_below_size, int, size_t, int, <, +=)

static void unit_steps(int most, long longest, size_t largest, long far_below)
{
    int count = 0;
    long last = 0;
    size_t down = 0;
#pragma omp target map(count, last, down)
    {
#pragma omp parallel for reduction(+ : count)
        for (int i = most - 4; i <= most; i++) count += i > 0;
#pragma omp parallel for reduction(+ : count) lastprivate(last)
        for (long i = longest - 9; i <= longest; i++) {
            count += 10;
            last = longest - i + 7;
        }
#pragma omp parallel for reduction(+ : count) collapse(2)
        for (size_t i = largest - 1; i <= largest; i++)
            for (unsigned char c = 254; c != 1; c++) count += 1000;
#pragma omp parallel for reduction(+ : count)
        for (int i = 0; i < far_below; i++) count += 7;
#pragma omp parallel for reduction(+ : count) lastprivate(down)
        for (down = 2; down != largest; down--) count += 10000;
    }
    EXPECT(count, 5 + 100 + 6000 + 30000);
    EXPECT(last, 7);
    EXPECT(down == largest, 1);
}

static void counters_without_addresses(int last)
{
    enum Side { LEFT, MIDDLE, RIGHT };
    int seen[3] = {0};
#pragma omp target parallel for
    for (register int i = 0; i <= last; i++) seen[i] += 1;
#pragma omp target parallel for
    for (enum Side side = LEFT; side <= (unsigned)last; side++) seen[side] += 10;
    EXPECT(seen[LEFT] + seen[MIDDLE] + seen[RIGHT], 22);
}

int main(void)
{
    RUN(long_up, LONG_MAX - 10, LONG_MAX - 1, 3, 3);
    RUN(long_up, LONG_MIN, LONG_MAX / 2, LONG_MAX / 2 + 1, 3);
    RUN(long_up, LONG_MAX, LONG_MIN, 1, 0);
    RUN(long_up, 5, 5, 0, 0);
    RUN(long_down, 5, LONG_MAX, 1, 0);
    RUN(long_down, LONG_MAX, -5, LONG_MAX, 2);
    RUN(size_up, LONG_MAX - 2UL, LONG_MAX + 3UL, 2, 3);
    RUN(size_up, ULONG_MAX, 3, 1, 0);
    RUN(size_down, ULONG_MAX, ULONG_MAX - 7, -2, 4);
    RUN(size_down, 3, ULONG_MAX, -1, 0);
    RUN(unsigned_up, 1, 3000000000U, 3000000000U, 1);
    RUN(int_below_size, -3, 10, 1, 0);
    RUN(int_below_size, -5, ULONG_MAX - 1, 2, 2);
    RUN(int_below_size, 3, 10, 2, 4);
    unit_steps(INT_MAX, LONG_MAX, ULONG_MAX, -(1L << 32) + 5);
    counters_without_addresses(1);
    return failures;
}
