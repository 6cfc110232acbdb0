/* Each argument makes one mistake with the device heap, which must stop the program at its line. */
#include <cstdlib>
#include <omp.h>

int main(int, char **argv)
{
    const char mistake = argv[1][0];
    const omp_alloctrait_t trait = {omp_atk_alignment, 64};
    omp_allocator_handle_t of_host = omp_init_allocator(omp_default_mem_space, 1, &trait);
    int mapped[8] = {0};
    void *block = nullptr;
#pragma omp target map(mapped, block) firstprivate(of_host)
    {
        if (mistake == 'f') {
            block = new char[1 << 30];
        } else if (mistake == 't') {
            block = malloc(1);
            free(block);
            free(block);
        }
        if (mistake == 'm') free(&mapped[mistake % 8]);
        if (mistake == 'h') block = omp_alloc(1, of_host);
    }
}
