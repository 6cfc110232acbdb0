/* Runs each kernel of a random program on fresh data, and prints a digest of each array. */
#include "shared.h"

#include <stdio.h>

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 29;
}

/* Small numbers, so that comparisons go both ways, among numbers of every size. */
static void fill(Arrays *x, uint64_t *state)
{
    static const float corners[] = {0.0F, -0.0F, 1e-40F, -3e-39F, 3e38F, INFINITY, NAN, 1.0F};
    for (int i = 0; i < ELEMENTS; i++) {
        uint64_t bits = next_random(state), mask = bits >> 62 ? UINT64_MAX : 7;
        x->a[i] = (uint8_t)(next_random(state) & mask);
        x->b[i] = (int16_t)(next_random(state) & mask);
        x->c[i] = (int32_t)(next_random(state) & mask);
        x->d[i] = next_random(state) & mask;
        x->g[i] = (uint32_t)(next_random(state) & mask);
        x->e[i] = bits % 61 ? (float)(int16_t)(bits >> 8) / 300 : corners[bits >> 32 & 7];
        x->f[i] = bits % 59 ? (double)(int32_t)(bits >> 16) / 3e7 : corners[bits >> 32 & 7];
    }
}

static uint64_t digest(const void *array, size_t size_bytes)
{
    uint64_t hash = 14695981039346656037U;
    for (size_t i = 0; i < size_bytes; i++)
        hash = (hash ^ ((const uint8_t *)array)[i]) * 1099511628211U;
    return hash;
}

#define PRINT_DIGEST(name) \
    printf(" " #name "=%llx", (unsigned long long)digest(x.name, sizeof x.name))

int main(void)
{
    static Arrays x;
    for (int turn = 0; turn < LAUNCHES * seed_count; turn++) {
        int seed = first_seed + turn / LAUNCHES;
        uint64_t state = (uint64_t)seed * LAUNCHES + (uint64_t)(turn % LAUNCHES);
        fill(&x, &state);
        Launch launch = {seed, turn % LAUNCHES, (int)(next_random(&state) % 24),
                         (int)(next_random(&state) % 24)};
        run(&launch, fixed_sizes[0], fixed_sizes[1], &x);

        /* C leaves the sign and the payload of a NaN open. */
        for (int i = 0; i < ELEMENTS; i++) {
            if (isnan(x.e[i])) x.e[i] = NAN;
            if (isnan(x.f[i])) x.f[i] = NAN;
        }
        printf("seed %d:", seed);
        PRINT_DIGEST(a), PRINT_DIGEST(b), PRINT_DIGEST(c), PRINT_DIGEST(d);
        PRINT_DIGEST(e), PRINT_DIGEST(f), PRINT_DIGEST(g);
        printf("\n");
    }
}
