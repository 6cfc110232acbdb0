#include "inline.hpp"

#pragma omp declare target
int Tickets::secret = 40;
Tickets::Tickets(int from) : first(from)
{
}
int Tickets::price(int count) const
{
    return first * count;
}

extern "C" int step_0()
{
    return 10;
}
extern "C" int step_1()
{
    return 100;
}

int advance_elsewhere()
{
    next_number(), next_of<int>(), Tickets(0).take();
    setting++, Tickets::sold++, Counts<int>::outside++, Counts<int>::inside[1]++;
    return next_in_file();
}
#pragma omp end declare target
