#include "inline.hpp"
#include "../openmp/expect.h"

#ifndef OTHER_IS_A_LIBRARY
__attribute__((weak)) int Tickets::price(int count) const
{
    return -1;
}
#endif

static int step()
{
    return 1;
}
extern "C" int step_0(), step_1();

int main()
{
    int steps;
#pragma omp target map(from : steps)
    steps = step() + step_0() + step_1();
    EXPECT(steps, 111);

    int got[13];
#pragma omp target map(from : got)
    got[0] = advance_elsewhere() + advance_elsewhere();
#pragma omp target map(tofrom : got)
    {
        got[1] = next_number(), got[2] = next_of<int>(), got[3] = (int)next_of<long>();
        got[4] = Tickets(10).take(), got[5] = next_in_file();
        got[6] = setting, got[7] = Tickets::sold, got[8] = Tickets(2).price(3);
        got[9] = Counts<int>::outside, got[10] = Counts<int>::inside[1];
        got[11] = (int)Counts<long>::outside, got[12] = Tickets::next_private();
    }
    const int wanted[] = {1 + 2, 103, 3, 1, 13, 1, 9, 7, 6, 22, 32, 20, 41};
    for (int i = 0; i < 13; i++) EXPECT(got[i], wanted[i]);
    return failures;
}
