/* Loops that mix elements of several widths, with counts on both sides of a whole tile. */
#include "expect.h"

#include <stdint.h>

enum { MOST = 4099 };

static const int counts[] = {1, 31, 32, 33, 1000, MOST};

#define ON_DEVICE _Pragma("omp target teams distribute parallel for map(to: from) map(from: to)")

/* The values fill the range of `Values`, which keeps a float from being cast out of range. */
#define CONVERT(From, To, Values)                                                 \
    do {                                                                          \
        static From from[MOST];                                                   \
        static To to[MOST];                                                       \
        for (int i = 0; i < MOST; i++) from[i] = (From)(Values)(i * 2654435761U); \
        ON_DEVICE                                                                 \
        for (int i = 0; i < MOST; i++) to[i] = (To)from[i];                       \
        int wrong = 0;                                                            \
        for (int i = 0; i < MOST; i++) wrong += to[i] != (To)from[i];             \
        EXPECT(wrong, 0);                                                         \
    } while (0)

#define BOTH_WAYS(Narrow, Wide, Values) \
    CONVERT(Narrow, Wide, Values);      \
    CONVERT(Wide, Narrow, Values)

static void between_integers(void)
{
    BOTH_WAYS(int8_t, uint16_t, int32_t);
    BOTH_WAYS(uint8_t, int32_t, int32_t);
    BOTH_WAYS(int8_t, int64_t, int32_t);
    BOTH_WAYS(uint16_t, int64_t, int32_t);
    BOTH_WAYS(int32_t, uint64_t, int32_t);
    BOTH_WAYS(uint32_t, int64_t, int32_t);
}

static void with_floats(void)
{
    BOTH_WAYS(uint8_t, float, uint8_t);
    BOTH_WAYS(int16_t, double, int16_t);
    BOTH_WAYS(uint32_t, double, uint32_t);
    BOTH_WAYS(float, int64_t, int32_t);
    BOTH_WAYS(float, double, int32_t);
}

static void sums_of(int n)
{
    static int8_t flags[MOST];
    static int amounts[MOST];
    int64_t all = 0, flagged = 0, wanted_all = 0, wanted_flagged = 0;
    for (int i = 0; i < n; i++) {
        flags[i] = (int8_t)(i * 37);
        amounts[i] = INT32_MAX - i;
        wanted_all += amounts[i];
        wanted_flagged += flags[i] < 0 ? amounts[i] : 0;
    }
#pragma omp target teams distribute parallel for map(to : amounts) reduction(+ : all)
    for (int i = 0; i < n; i++) all += amounts[i];
#pragma omp target teams distribute parallel for map(to : flags, amounts) reduction(+ : flagged)
    for (int i = 0; i < n; i++)
        if (flags[i] < 0) flagged += amounts[i];
    EXPECT(all, wanted_all);
    EXPECT(flagged, wanted_flagged);
}

int main(void)
{
    between_integers();
    with_floats();
    for (unsigned i = 0; i < sizeof counts / sizeof *counts; i++) sums_of(counts[i]);
    return failures;
}
