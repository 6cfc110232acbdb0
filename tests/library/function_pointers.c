/* Calls through pointers that come from the host, and of functions that ask about their team. */
#include "../openmp/expect.h"

#include <omp.h>

#pragma omp begin declare target indirect
int twice(int x)
{
    return 2 * x;
}
#pragma omp end declare target

static int negate(int x)
{
    return -x;
}
#pragma omp declare target enter(negate) indirect(1)

static void from_the_host(int (*function)(int), int expected)
{
    int (*table[])(int) = {twice, negate}, results[3];
#pragma omp target map(to : table) map(from : results)
    {
        results[2] = function(7);
        for (int i = 0; i < 2; i++) results[i] = table[i](5);
    }
    EXPECT(results[0], 10);
    EXPECT(results[1], -5);
    EXPECT(results[2], expected);
}

static int own_number(void)
{
    return omp_get_thread_num();
}

static int team_size(void)
{
    return omp_get_num_threads();
}

static void in_a_team(int which)
{
    int seen[4] = {0};
#pragma omp target parallel for num_threads(4) schedule(static, 1) map(tofrom : seen)
    for (int i = 0; i < 4; i++) seen[i] = (which ? own_number : team_size)();
    EXPECT(seen[3], which ? 3 : 4);
}

int main(void)
{
    from_the_host(twice, 14);
    from_the_host(negate, -7);
    in_a_team(0);
    in_a_team(1);
    return failures;
}
