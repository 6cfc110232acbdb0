/* Addresses that lead into no buffer are no mistake unless an access ends up outside them all. */
#include "modes.h"

#include <omp.h>
#include <stdint.h>

enum { N = 256, FIRST = 5000 };

static void unmapped_as_numbers(void)
{
    int *never_mapped = malloc(sizeof(int));
    struct {
        int *pointer;
    } holder = {never_mapped};
    uintptr_t numbers[3];
#pragma omp target map(from : numbers) map(to : holder) firstprivate(never_mapped)
    {
        numbers[0] = (uintptr_t)never_mapped;
        numbers[1] = (uintptr_t)never_mapped / 16;
        numbers[2] = (uintptr_t)holder.pointer;
    }
    EXPECT(numbers[0] == (uintptr_t)never_mapped && numbers[1] == numbers[0] / 16);
    EXPECT(numbers[2] == numbers[0]);
    free(never_mapped);
}

static void fill_through_stored(long first, int count)
{
    int device = omp_get_default_device(), last = 0;
    int *slab = omp_target_alloc(N * sizeof(int), device), *whole = slab - first;
    int **stored = omp_target_alloc(sizeof whole, device);
    omp_target_memcpy(stored, &whole, sizeof whole, 0, 0, device, omp_get_initial_device());
#pragma omp target teams distribute parallel for is_device_ptr(stored)
    for (int i = 0; i < count; i++) (*stored)[first + i] = i;
#pragma omp target is_device_ptr(slab) map(from : last)
    last = slab[N - 1];
    EXPECT(last == N - 1);
    omp_target_free(slab, device);
    omp_target_free(stored, device);
}

static void shifted_and_stored(void)
{
    fill_through_stored(FIRST, N);
}

int main(int argc, char **argv)
{
    MODE(unmapped_as_numbers);
    MODE(shifted_and_stored);
    if (argc > 1 && !strcmp(argv[1], "overrun")) fill_through_stored(0, N + 1);
}
