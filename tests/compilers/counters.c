/* Loops of constant length run all their trips, with the right counter in each. */
#include "../openmp/expect.h"

#include <limits.h>
#include <stdint.h>

static void falling_counter(void)
{
    enum { ROWS = 19, COLUMNS = 7, STRIDE = 24 };
    unsigned char in[ROWS * STRIDE];
    int out[ROWS * STRIDE];
    for (int i = 0; i < ROWS * STRIDE; i++) in[i] = (unsigned char)(i * 7);
#pragma omp target simd collapse(2) map(to : in) map(from : out)
    for (long left = ROWS; left > 0; left--)
        for (int x = 0; x < COLUMNS; x++) {
            long at = (ROWS - left) * STRIDE + x;
            out[at] = (in[at] + 1) % 3 ^ (int)left;
        }
    for (int y = 0; y < ROWS; y++)
        for (int x = 0; x < COLUMNS; x++)
            EXPECT(out[y * STRIDE + x], (in[y * STRIDE + x] + 1) % 3 ^ (ROWS - y));
}

enum { WORDS = 7, MOST_TRIPS = 100 };

#define WORK(i, k) (((int)in[(i) * 8 + (k)] + 1) % 3)

/* Each trip is too long to be unrolled far. `number` says which it is, from the counter. A loop
 * that `breaks` finds its end in the data. */
#define EXPECT_TRIPS(wanted, header, number, breaks)                            \
    do {                                                                        \
        unsigned char in[MOST_TRIPS * 8] = {[((wanted) - 1) * 8] = 1};          \
        int out[MOST_TRIPS * 8] = {0}, trips = 0;                               \
        _Pragma("omp target map(to : in) map(tofrom : out)") \
        for header                                                              \
        {                                                                       \
            int trip = (int)(number);                                           \
            out[trip * 8] += 1 + (int)(i % 251);                                \
            if ((breaks) && in[trip * 8]) break;                                \
            for (int k = 1; k < WORDS; k++) out[trip * 8 + k] += WORK(trip, k); \
        }                                                                       \
        for (int t = 0; t < MOST_TRIPS; t++) trips += out[t * 8] != 0;          \
        EXPECT(trips, wanted);                                                  \
    } while (0)

#define PART (UINT64_MAX / 15)

static void vast_ranges(void)
{
    EXPECT_TRIPS(15, (unsigned i = 0; i < UINT_MAX - 1; i += 3), i / 3, 1);
    EXPECT_TRIPS(11, (int i = 0; i < INT_MAX; i += 4), i / 4, 1);
    EXPECT_TRIPS(14, (uint64_t i = PART; i < 14 * PART + 99; i += PART), i / PART, 0);
    EXPECT_TRIPS(14, (uint64_t i = 14 * PART; i > 99; i -= PART), i / PART, 0);
}

static void left_midway(void)
{
    enum { LAST = 50 };
    unsigned char in[(LAST + 1) * 8] = {0};
    int out[(LAST + 1) * 8] = {0};
#pragma omp target map(to : in) map(tofrom : out)
    for (long i = 0;; i++) {
        for (int k = 0; k < WORDS; k++) out[i * 8 + k] = WORK(i, k) ^ (int)(LAST - i);
        if (i == LAST) break;
        out[i * 8 + WORDS] = WORK(i, WORDS) + (int)(LAST - i);
    }
    for (int i = 0; i <= LAST; i++) {
        EXPECT(out[i * 8], 1 ^ (LAST - i));
        EXPECT(out[i * 8 + WORDS], i < LAST ? 1 + LAST - i : 0);
    }
}

int main(void)
{
    falling_counter();
    vast_ranges();
    left_midway();
    return failures;
}
