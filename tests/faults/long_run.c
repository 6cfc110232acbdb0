/* Host threads launch at once, round after round, with sizes and pointers that keep changing. The
 * results must be right, and after the first rounds the heap must not grow. */
#include <malloc.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* What is kept for reuse comes and goes; the smallest leak is twice this in each step. */
enum { THREADS = 3, ROUNDS = 6, SLACK_BYTES = 16 };

static int steps;

typedef struct Vector {
    int count, *values;
} Vector;

static int step(int n)
{
    Vector v = {n, calloc(n, sizeof(int))};
    int *doubled = omp_target_alloc(n * sizeof(int), 0), *values = v.values;
    long sum = 0;
#pragma omp target enter data map(to : v, v.values[ : n])
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) v.values[i] = i;
#pragma omp target teams distribute parallel for is_device_ptr(doubled)
    for (int i = 0; i < n; i++) doubled[i] = 2 * values[i];
#pragma omp target teams distribute parallel for is_device_ptr(doubled) reduction(+ : sum)
    for (int i = 0; i < n; i++) sum += doubled[i];
#pragma omp target exit data map(from : v.values[ : n]) map(delete : v)
    int is_right = sum == (long)n * (n - 1) && values[n - 1] == n - 1;
    omp_target_free(doubled, 0);
    free(values);
    return is_right;
}

static void *work(void *wrong)
{
    for (int i = 0; i < steps; i++) *(int *)wrong += !step(1 + i * 37 % 100 * 50);
    return NULL;
}

int main(int argc, char **argv)
{
    steps = atoi(argv[1]);
    int wrong[THREADS] = {0};
    long in_use_bytes[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t threads[THREADS];
        for (int t = 0; t < THREADS; t++) pthread_create(&threads[t], NULL, work, &wrong[t]);
        for (int t = 0; t < THREADS; t++) pthread_join(threads[t], NULL);
        work(wrong); /* alone, so that the same buffers are left spare each time */
        in_use_bytes[round] = (long)(mallinfo2().uordblks + mallinfo2().hblkhd);
        fprintf(stderr, "round %d: %ld bytes in use\n", round, in_use_bytes[round]);
    }
    long later_steps = (long)steps * (THREADS + 1) * (ROUNDS / 2);
    long growth_bytes = in_use_bytes[ROUNDS - 1] - in_use_bytes[ROUNDS / 2 - 1];
    return wrong[0] || wrong[1] || wrong[2] || growth_bytes > SLACK_BYTES * later_steps;
}
