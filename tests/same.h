/* For tests in which the host compiler is the reference: a function of a seed must give the same
 * number in a region as on the host. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { SEEDS = 96 };

#define EXPECT_SAME(function)                                                                  \
    do {                                                                                       \
        uint64_t got[SEEDS];                                                                   \
        _Pragma("omp target teams distribute parallel for map(from : got)") for (int seed = 0; \
                                                                                 seed < SEEDS; \
                                                                                 seed++)       \
            got[seed] = function(seed);                                                        \
        for (int seed = 0; seed < SEEDS; seed++) {                                             \
            if (got[seed] == (uint64_t)function(seed)) continue;                               \
            fprintf(stderr, "%s(%d) differs on the device\n", #function, seed);                \
            exit(2);                                                                           \
        }                                                                                      \
    } while (0)

/* Adds a number to a hash. */
static inline uint64_t mix(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * 0x9e3779b97f4a7c15U + 1;
    return hash ^ hash >> 29;
}

/* The next of a random sequence in which the ends of the ranges are common. */
static inline uint64_t awkward(uint64_t *state)
{
    uint64_t bits = *state = mix(*state, 7), power = (uint64_t)1 << (bits >> 8 & 1 ? 63 : 31);
    switch (bits % 8) {
    case 0: return 0;
    case 1: return UINT64_MAX;
    case 2: return power;
    case 3: return power - 1;
    case 4: return bits >> (bits >> 8 & 63);
    default: return bits;
    }
}
