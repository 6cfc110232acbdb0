/* Host threads launch at once, round after round, with sizes and pointers that keep changing. The
 * results must be right, and the heap must not grow in the second half of the run.
 *
 * A team of devices compiles again when its timings tell it to share differently, which may be in
 * any round, but only a few times. So a run whose heap has grown goes on for twice as long. A leak
 * shows at every length. */
#include <malloc.h>
#include <omp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* What is kept for reuse comes and goes; the smallest leak is twice this in each step. */
enum { THREADS = 3, FEWEST_ROUNDS = 6, MOST_ROUNDS = 24, SLACK_BYTES = 16 };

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

static bool run_round(void)
{
    int wrong[THREADS] = {0};
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++) pthread_create(&threads[t], NULL, work, &wrong[t]);
    for (int t = 0; t < THREADS; t++) pthread_join(threads[t], NULL);
    work(wrong); /* alone, so that the same buffers are left spare each time */
    return !wrong[0] && !wrong[1] && !wrong[2];
}

static bool second_half_is_flat(const long *in_use_bytes, int rounds)
{
    long later_steps = (long)steps * (THREADS + 1) * (rounds / 2);
    return in_use_bytes[rounds] - in_use_bytes[rounds / 2] <= SLACK_BYTES * later_steps;
}

int main(int argc, char **argv)
{
    steps = atoi(argv[1]);
    long in_use_bytes[MOST_ROUNDS + 1];
    for (int round = 1, last = FEWEST_ROUNDS; round <= MOST_ROUNDS; round++) {
        if (!run_round()) return fprintf(stderr, "round %d: a result is wrong\n", round), 1;
        in_use_bytes[round] = (long)(mallinfo2().uordblks + mallinfo2().hblkhd);
        fprintf(stderr, "round %d: %ld bytes in use\n", round, in_use_bytes[round]);
        if (round < last) continue;
        if (second_half_is_flat(in_use_bytes, round)) return 0;
        last *= 2;
    }
    fprintf(stderr, "the heap keeps growing\n");
    return 1;
}
