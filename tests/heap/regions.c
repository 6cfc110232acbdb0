/* The C library's allocation functions in regions. An argument gives the number of iterations. */
#include "../openmp/expect.h"

#include <stdint.h>
#include <stdlib.h>

typedef struct Node {
    struct Node *next;
    long value;
} Node;

/* In all, this asks for more than the heap holds, so freed memory must be reused. */
static void scratch_arrays(int n)
{
    long wrong = 0;
#pragma omp target teams distribute parallel for reduction(+ : wrong)
    for (int i = 0; i < n; i++) {
        for (int round = 0; round < 16; round++) {
            int count = 1 + (i * 7 + round) % 48, *own = malloc(count * sizeof *own);
            for (int k = 0; k < count; k++) own[k] = i + k;
            for (int k = 0; k < count; k++) wrong += own[k] != i + k;
            free(own);
        }
    }
    EXPECT(wrong, 0);
}

/* One region builds lists, a second reads them, and a third frees them from other iterations. */
static void lasting_lists(int n)
{
    Node **lists = malloc(n * sizeof *lists);
    long sum = 0;
#pragma omp target data map(alloc : lists[0 : n])
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < n; i++) {
            lists[i] = NULL;
            for (int k = 0; k < 3; k++) {
                Node *node = malloc(sizeof *node);
                *node = (Node){lists[i], i + k};
                lists[i] = node;
            }
        }
#pragma omp target teams distribute parallel for reduction(+ : sum)
        for (int i = 0; i < n; i++)
            for (const Node *node = lists[i]; node; node = node->next) sum += node->value;
#pragma omp target teams distribute parallel for
        for (int i = 0; i < n; i++) {
            for (Node *node = lists[n - 1 - i], *next; node; node = next) {
                next = node->next;
                free(node);
            }
        }
    }
    EXPECT(sum, 3L * n * (n + 1) / 2);
    free(lists);
}

static void other_functions(size_t huge)
{
    int ok[7];
#pragma omp target map(from : ok)
    {
        int *used = malloc(40);
        for (int i = 0; i < 10; i++) used[i] = i;
        int *grown = realloc(used, 4000);
        ok[0] = grown[0] == 0 && grown[9] == 9;
        ok[1] = !realloc(grown, huge) && grown[9] == 9;
        grown[999] = 1;
        ok[2] = !realloc(grown, 0);

        int *zeroes = calloc(1000, sizeof *zeroes), any = 0;
        for (int i = 0; i < 1000; i++) any |= zeroes[i];
        ok[3] = !any && !calloc(huge / 2 + 2, 2) && !malloc(huge);
        free(zeroes);

        void *page = aligned_alloc(4096, 4096), *line = NULL;
        ok[4] = page && (uintptr_t)page % 4096 == 0;
        ok[5] = posix_memalign(&line, 64, 1) == 0 && (uintptr_t)line % 64 == 0;
        ok[6] = posix_memalign(&line, 24, 1) != 0;
        free(page);
        free(line);
        free(NULL);
    }
    for (int i = 0; i < 7; i++) EXPECT(ok[i], 1);
}

/* Small blocks fill the heap. Once they are freed, they merge and make room for a large one. */
static void exhaustion(void)
{
    enum { BLOCK_BYTES = 1008, WITH_HEADER = 1024 };
    const char *chosen = getenv("TROIKA_HEAP_SIZE");
    long heap_bytes = chosen ? atol(chosen) : 64 << 20, count = 0;
    int has_room = 0;
#pragma omp target map(count, has_room)
    {
        Node *all = NULL;
        for (Node *node; (node = malloc(BLOCK_BYTES)); all = node, count++) node->next = all;
        for (Node *next; all; all = next) {
            next = all->next;
            free(all);
        }
        void *whole = malloc(heap_bytes - 16);
        has_room = whole != NULL;
        free(whole);
    }
    EXPECT(count * WITH_HEADER > heap_bytes * 0.95 && count * WITH_HEADER <= heap_bytes, 1);
    EXPECT(has_room, 1);
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 257;
    scratch_arrays(n);
    lasting_lists(n);
    other_functions(SIZE_MAX - (argc > 9));
    exhaustion();
    return failures;
}
