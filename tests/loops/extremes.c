/* Serial loops run as often as C says, up to the ends of their types. Each bound comes once as an
 * argument and once from memory, and the host runs the same text. */
#include "../openmp/expect.h"

#include <limits.h>

#define BODY                               \
    {                                      \
        sum = sum * 31 + (unsigned long)k; \
        if (++trips == 9) break;           \
    }

#define LOOP(name, Type, relation, move)                            \
    static unsigned long name(Type first, Type limit, Type step)    \
    {                                                               \
        unsigned long sum = 0;                                      \
        int trips = 0;                                              \
        Type k;                                                     \
        for (k = first; k relation limit; move)                     \
            BODY return (sum * 31 + (unsigned long)k) * 16 + trips; \
    }                                                               \
    static void try_##name(Type first, Type limit, Type step)       \
    {                                                               \
        Type stored[3] = {first, limit, step};                      \
        unsigned long got[2];                                       \
        _Pragma("omp target map(to: stored) map(from: got)")        \
        {                                                           \
            got[0] = name(first, limit, step);                      \
            got[1] = name(stored[0], stored[1], stored[2]);         \
        }                                                           \
        EXPECT(got[0] == name(first, limit, step), 1);              \
        EXPECT(got[1] == name(first, limit, step), 1);              \
    }

LOOP(below, long, <, k++)
LOOP(up_to, long, <=, k++)
LOOP(above, long, >, k--)
LOOP(by_two, long, <, k += 2)
LOOP(by_step, long, <=, k += step)
LOOP(down_by_step, long, >=, k -= step)
LOOP(unsigned_below, unsigned long, <, k += step)
LOOP(int_up_to, int, <=, k++)

/* A loop that has no exit, and that a device may share out. */
static void try_parallel(long first, long end)
{
    long marks[8] = {0}, bounds[2] = {first, end};
#pragma omp target map(to : bounds) map(tofrom : marks)
    for (long k = bounds[0]; k < bounds[1]; k++) marks[k - bounds[0]] = k;
    for (long i = 0; i < 8; i++)
        EXPECT(marks[i] == (first < end && i < end - first ? first + i : 0), 1);
}

/* As signed numbers these bounds would be -1 and 0. */
static void try_from_the_largest(void)
{
    int trips = 0;
#pragma omp target parallel for reduction(+ : trips)
    for (unsigned long k = ULONG_MAX; k < (unsigned char)0; k++) trips++;
    EXPECT(trips, 0);
}

int main(void)
{
    const long huge = LONG_MAX / 4 + 1;
    static const long ends[][2] = {
        {0, LONG_MAX},        {LONG_MIN, LONG_MAX},     {5, LONG_MIN},
        {LONG_MAX, LONG_MIN}, {LONG_MAX - 4, LONG_MAX}, {-7, LONG_MAX - 1}};
    for (int i = 0; i < 6; i++) {
        try_below(ends[i][0], ends[i][1], 1);
        try_by_two(ends[i][0], ends[i][1], 2);
        try_above(~ends[i][0], ~ends[i][1], 1);
    }
    try_up_to(0, LONG_MAX, 1);
    try_up_to(LONG_MAX - 4, LONG_MAX - 1, 1);
    try_by_step(LONG_MIN, LONG_MAX - huge, huge);
    try_by_step(3, LONG_MAX, 1000);
    try_down_by_step(LONG_MAX, LONG_MIN + huge, huge);
    try_down_by_step(LONG_MAX, 0, huge);
    try_unsigned_below(0, ULONG_MAX, 3);
    try_unsigned_below(LONG_MAX - 2, LONG_MAX + 3UL, 1);
    try_int_up_to(INT_MIN, INT_MAX, 1);
    try_parallel(LONG_MAX - 5, LONG_MAX);
    try_parallel(LONG_MIN, LONG_MIN + 8);
    try_parallel(9, LONG_MIN);
    try_from_the_largest();
    return failures;
}
