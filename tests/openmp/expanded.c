/* Directives that stand for others or for plain code: tile, unroll, allocate, scope and assume. */
#include "expect.h"

#include <omp.h>
#include <stdint.h>

#define SIDE 2

#pragma omp assumes no_openmp_routines

/* Each element gets the number of its visit. */
static void order_of_tiles(int is_offloaded)
{
    int order[3][5], i = -1, j = -1;
#pragma omp target map(order, i, j) if (is_offloaded)
    {
        int visits = 0;
#pragma omp tile sizes(SIDE, SIDE)
        for (i = 0; i < 3; i++)
            for (j = 8; j >= 0; j -= 2) order[i][j / 2] = visits++;
    }
    EXPECT(order[0][4] * 100 + order[0][3] * 10 + order[1][4], 12);
    EXPECT(order[0][2] * 100 + order[0][0] * 10 + order[2][4], 490);
    EXPECT(i * 10 + j, 28);
}

static void shared_tiles(int n)
{
    int visits[7][9] = {{0}}, sum = 0;
#pragma omp target teams distribute parallel for collapse(2) map(visits)
#pragma omp tile sizes(4, 4)
    for (int i = 0; i < n; i++) {
        for (unsigned j = 0; 9 > j; j = j + 1) {
            if (j == 3) continue;
#pragma omp unroll partial(2)
            for (int k = 0; k < 3; k++) visits[i][j]++;
        }
    }
#pragma omp target teams distribute parallel for collapse(4) map(visits)
#pragma omp tile sizes(2, 5)
    for (int i = 1; i <= n - 1; ++i)
        for (int j = 0; j != 9; j++) visits[i][j] += 10;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(visits)
#pragma omp unroll partial(4)
    for (int i = 0; i < n; i++)
#pragma omp unroll full
        for (int j = 0; j < 9; j++) sum += visits[i][j];
    EXPECT(sum, 7 * 8 * 3 + 6 * 9 * 10);
    EXPECT(visits[6][8], 13);

    int k, last = 0;
#pragma omp tile sizes(2)
#pragma omp tile sizes(3)
    for (k = 0; k < n; k++) last = last * 10 + k;
    EXPECT(last * 10 + k, 1234567);
}

static void allocators(void)
{
    int remainder = -1, x = 3;
    omp_allocator_handle_t own = omp_default_mem_alloc;
#pragma omp target map(remainder) uses_allocators(omp_low_lat_mem_alloc) firstprivate(x) \
    allocate(own : x)
    {
        char before = 1, wide[3] = {2};
#pragma omp allocate(wide) allocator(omp_low_lat_mem_alloc) align(16 * SIDE)
        remainder = (int)((uintptr_t)wide % 32) + before + wide[0] + x;
    }
    EXPECT(remainder, 6);
    (void)own;

    char first = 5, scratch = 0;
    int misses = 0;
#pragma omp target teams distribute parallel for firstprivate(first) private(scratch) \
    reduction(+ : misses) allocate(align(64) : first, scratch)
    for (int i = 0; i < 10; i++)
        misses += ((uintptr_t)&first | (uintptr_t)&scratch) % 64 != 0 || first != 5;
    EXPECT(misses, 0);
}

static void scopes(void)
{
    int sum = 0, first = 5, kept = 1, threads = 0;
#pragma omp target parallel num_threads(3) map(sum, kept, threads)
    {
#pragma omp scope private(kept)
        kept = 7;
#pragma omp scope reduction(+ : sum) firstprivate(first)
        sum += first++;
#pragma omp nothing
#pragma omp assume holds(sum > 0)
#pragma omp single
        threads = omp_get_num_threads();
        if (sum < 0) {
#pragma omp error at(execution) message("the sum is negative")
        }
    }
    EXPECT(sum, 5 * threads);
    EXPECT(kept, 1);
}

int main(void)
{
    order_of_tiles(0);
    order_of_tiles(1);
    shared_tiles(7);
    allocators();
    scopes();
    EXPECT(__builtin_LINE(), __LINE__);
    return failures;
}
