/* OpenMP's allocators in regions. */
#include "../openmp/expect.h"

#include <omp.h>
#include <stdint.h>

#pragma omp requires dynamic_allocators

/* A team's threads share the block that its first thread has allocated. */
static void team_rows(int n)
{
    int out[4];
#pragma omp target teams distribute map(from : out)
    for (int r = 0; r < 4; r++) {
        int *row = omp_alloc(n * sizeof *row, omp_pteam_mem_alloc);
#pragma omp parallel for
        for (int i = 0; i < n; i++) row[i] = r * i;
        out[r] = row[n - 1] + row[1];
        omp_free(row, omp_pteam_mem_alloc);
    }
    for (int r = 0; r < 4; r++) EXPECT(out[r], n * r);
}

static void traits(void)
{
    int ok[7];
#pragma omp target map(from : ok)
    {
        omp_alloctrait_t strict[] = {{omp_atk_alignment, 128},
                                     {omp_atk_pool_size, 1024},
                                     {omp_atk_fallback, omp_atv_null_fb}};
        omp_allocator_handle_t pool = omp_init_allocator(omp_default_mem_space, 3, strict);
        int *first = omp_calloc(150, sizeof *first, pool);
        ok[0] = (uintptr_t)first % 128 == 0 && first[149] == 0;
        ok[1] = !omp_alloc(600, pool);

        first[1] = 7;
        first = omp_realloc(first, 8, omp_null_allocator, omp_null_allocator);
        ok[2] = (uintptr_t)first % 128 == 0 && first[1] == 7;
        void *second = omp_alloc(600, pool);
        ok[3] = second != NULL;

        omp_allocator_handle_t lenient = omp_init_allocator(omp_default_mem_space, 2, strict);
        void *beyond = omp_aligned_alloc(256, 2048, lenient);
        ok[4] = beyond && (uintptr_t)beyond % 256 == 0;

        omp_alloctrait_t odd = {omp_atk_alignment, 24};
        ok[5] = omp_init_allocator(omp_default_mem_space, 1, &odd) == omp_null_allocator;
        ok[6] = !omp_alloc(0, omp_get_default_allocator());
        omp_free(first, pool);
        omp_free(second, omp_null_allocator);
        omp_free(beyond, lenient);
        omp_destroy_allocator(pool);
        omp_destroy_allocator(lenient);
    }
    for (int i = 0; i < 7; i++) EXPECT(ok[i], 1);
}

static void used_allocator(void)
{
    const omp_alloctrait_t wide[] = {{omp_atk_alignment, 128}};
    omp_allocator_handle_t own = omp_null_allocator;
    int misses = 0;
#pragma omp target teams distribute parallel for uses_allocators(own(wide)) reduction(+ : misses)
    for (int i = 0; i < 8; i++) {
        void *block = omp_alloc(24, own);
        misses += !block || (uintptr_t)block % 128 != 0;
        omp_free(block, own);
    }
    EXPECT(misses + (own != omp_null_allocator), 0);
}

int main(void)
{
    team_rows(37);
    traits();
    used_allocator();
    return failures;
}
