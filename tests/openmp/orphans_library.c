#include "orphans.h"

#include <omp.h>

void bump(int *row, int n)
{
#pragma omp for
    for (int i = 0; i < n; i++) row[i]++;
}

void take_turns(int *counts)
{
#pragma omp single
    counts[0]++;
#pragma omp master
    counts[1]++;
#pragma omp barrier
#pragma omp sections
    {
        counts[2]++;
#pragma omp section
        counts[3]++;
    }
}

void sum_up(int *total, int n)
{
#pragma omp for reduction(+ : total[0 : 1]) schedule(static, 2)
    for (int i = 0; i < n; i++) total[0] += i;
}

void where(int *facts)
{
    facts[0] = omp_get_thread_num();
    facts[1] = omp_get_num_threads();
    facts[2] = omp_get_level();
    facts[3] = omp_in_parallel();
    facts[4] = omp_get_thread_limit();
}

void fork_three(int *count)
{
#pragma omp parallel num_threads(3)
    {
#pragma omp atomic
        ++*count;
    }
}

void deposit(unsigned *state)
{
#pragma omp critical
    COUNT_SLOWLY(state)
}

void deposit_named(unsigned *state)
{
#pragma omp critical(account)
    COUNT_SLOWLY(state)
}
