/* Regions whose results really differ from the reference's, in two iterations. */
#include "modes.h"

#include <math.h>
#include <omp.h>

enum { N = 100 };

#pragma omp declare target
int flaw(int i);
int total;
#pragma omp end declare target

__attribute__((constructor)) static void spare_the_reference(void)
{
    omp_set_dynamic(1);
}

static void integers(void)
{
    int grid[10][10];
#pragma omp target teams distribute parallel for map(from : grid)
    for (int i = 0; i < N; i++) grid[i / 10][i % 10] = i + flaw(i);
}

static void floats(void)
{
    float *y = malloc(N * sizeof *y);
#pragma omp target teams distribute parallel for map(from : y[10 : 80])
    for (int i = 10; i < 90; i++) y[i] = expf(0.01F * i) * (1 + 1e-4F * flaw(i));
}

static void members(void)
{
    struct {
        char tag;
        double at[2];
    } points[N] = {0};
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++) points[i].at[1] = flaw(i) ? NAN : 1;
}

static void reduction(void)
{
    float sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < 100 * N; i++) sum += flaw(i) ? 0 : 0.1F;
}

static void missing_write(void)
{
    int out[N];
#pragma omp target teams distribute parallel for map(from : out)
    for (int i = 0; i < N; i++)
        if (!flaw(i)) out[i] = 0;
}

static void beside_unordered(void)
{
    int slots[N], count = 0;
#pragma omp target teams distribute parallel for map(from : slots) map(count)
    for (int i = 0; i < N; i++) {
        int slot;
#pragma omp atomic capture
        slot = count += 1 - flaw(i);
        if (!flaw(i)) slots[slot - 1] = i;
    }
}

static void global(void)
{
#pragma omp target
    total += flaw(17);
}

static void clause(void)
{
    int x = 0;
#pragma omp target map(x) check
    x = flaw(17);
}

int main(int argc, char **argv)
{
    MODE(integers);
    MODE(floats);
    MODE(members);
    MODE(reduction);
    MODE(missing_write);
    MODE(beside_unordered);
    MODE(global);
    MODE(clause);
}
