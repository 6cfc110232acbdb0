/* What the files of a random program share: its data, and the functions that kernels call. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>

enum { ELEMENTS = 4096, LAUNCHES = 3 };

typedef struct Launch {
    int seed, turn, rows, columns;
} Launch;

typedef struct Arrays {
    uint8_t a[ELEMENTS];
    int16_t b[ELEMENTS];
    int32_t c[ELEMENTS];
    uint64_t d[ELEMENTS];
    float e[ELEMENTS];
    double f[ELEMENTS];
    uint32_t g[ELEMENTS];
} Arrays;

typedef struct Pair {
    int16_t low;
    uint32_t high;
} Pair;

extern const int first_seed, seed_count, fixed_sizes[2];
void run(const Launch *launch, int n, int m, Arrays *arrays);

#pragma omp declare target
static const int16_t table[16] = {3,      -141, 592, 0,  5358, -9, 79, 32767,
                                  -32768, 1,    2,   64, 33,   8,  -3, 27};

/* Whatever a float holds, a NaN too, the result converts to any integer. */
static inline float clamped_float(float x)
{
    return x > 0 ? x < 127 ? x : 127 : 0;
}

static inline double clamped_double(double x)
{
    return x > 0 ? x < 127 ? x : 127 : 0;
}

static inline uint32_t mixed(uint32_t x, uint32_t y)
{
    if (x & 4) return x ^ y >> 3;
    return (x << 7 | x >> 25) + y;
}

static inline Pair swapped(Pair pair)
{
    Pair other = {(int16_t)(pair.high + (uint32_t)pair.low), (uint32_t)pair.low};
    return other;
}
#pragma omp end declare target
