/* Launches before and after a large buffer is mapped. The argument moves an access by so many
 * bytes. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    enum { N = 20, LARGE_BYTES = 40 << 20 };
    uintptr_t away_bytes = strtoul(argv[1], NULL, 10);
    int counts[N] = {0};
    char *large = malloc(LARGE_BYTES);
#pragma omp target data map(counts)
    for (int step = 0; step < 2; step++) {
#pragma omp target enter data map(alloc : large[ : LARGE_BYTES]) if (step)
#pragma omp target
        for (int i = 0; i < N; i++) *(int *)((uintptr_t)&counts[i] ^ away_bytes) += 1;
    }
    printf("%d %d\n", counts[0], counts[N - 1]);
}
