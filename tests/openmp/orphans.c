/* A construct in a function binds to the innermost region around the call, in whichever file. */
#include "orphans.h"
#include "expect.h"

#include <omp.h>

enum { ROWS = 6, N = 20 };

static int digits(const int *facts, int count)
{
    int number = 0;
    for (int i = 0; i < count; i++) number = number * 10 + facts[i];
    return number;
}

void bump_through(int *row, int n)
{
#pragma omp parallel num_threads(1)
    bump(row, n);
}

static void shared_work(void)
{
    int a[ROWS][N] = {{0}}, counts[ROWS][4] = {{0}}, totals[ROWS] = {0}, sum = 0;
#pragma omp target parallel for
    for (int r = 0; r < ROWS; r++) {
#pragma omp parallel
        {
            bump(a[r], N);
            take_turns(counts[r]);
            sum_up(&totals[r], N);
        }
        bump_through(a[r], N);
    }
#pragma omp target teams distribute thread_limit(5)
    for (int r = 0; r < ROWS; r++) {
#pragma omp parallel
        {
            bump(a[r], N);
            take_turns(counts[r]);
            sum_up(&totals[r], N);
        }
    }
    for (int i = 0; i < ROWS * N; i++) sum += a[i / N][i % N] == 3;
    EXPECT(sum, ROWS * N);
    EXPECT(digits(counts[ROWS - 1], 4), 2222);
    EXPECT(totals[ROWS - 1], N * (N - 1));
}

static void places(void)
{
    int facts[4][5], forked[3] = {0};
#pragma omp target thread_limit(7) map(from : facts)
    {
        where(facts[0]);
        fork_three(&forked[0]);
#pragma omp parallel num_threads(4)
        if (omp_get_thread_num() == 2) {
            where(facts[1]);
            fork_three(&forked[1]);
#pragma omp parallel
            where(facts[2]);
        }
#pragma omp parallel num_threads(1)
#pragma omp parallel num_threads(3)
#pragma omp masked filter(1)
        where(facts[3]);
    }
#pragma omp target teams distribute
    for (int i = 0; i < 4; i++) fork_three(&forked[2]);
    EXPECT(digits(facts[0], 5), 1007);
    EXPECT(digits(facts[1], 5), 24117);
    EXPECT(digits(facts[2], 5), 1217);
    EXPECT(digits(facts[3], 5), 13217);
    EXPECT(forked[0] * 1000 + forked[1] * 100 + forked[2], 3112);
}

/* Inside `single`, a `loop` is for the one thread that meets it. */
static void loop_for_one(void)
{
    int a[N] = {0}, threads = 0;
#pragma omp target parallel num_threads(4) map(threads)
#pragma omp single
    {
        threads = omp_get_num_threads();
#pragma omp loop
        for (int i = 0; i < N; i++) a[i] = 1;
    }
    EXPECT(threads + a[1] + a[N - 1], 6);
}

static void one_lock_for_each_name(void)
{
    unsigned plain[2] = {0}, named[2] = {0};
#pragma omp target teams num_teams(1) thread_limit(8)
#pragma omp parallel
    for (int i = 0; i < 50; i++) {
        if ((i + omp_get_thread_num()) % 2) {
            deposit(plain);
            deposit_named(named);
            continue;
        }
#pragma omp critical
        COUNT_SLOWLY(plain)
#pragma omp critical(account)
        COUNT_SLOWLY(named)
    }
    EXPECT(plain[0] + named[0], 800);
}

int main(void)
{
    shared_work();
    places();
    loop_for_one();
    one_lock_for_each_name();
    return failures;
}
