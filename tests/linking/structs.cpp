/* Built twice, once with DEFINITIONS. */
#define DEVICE
#pragma omp declare target
#include "structs.h"
#pragma omp end declare target

#ifndef DEFINITIONS
#include "../openmp/expect.h"

int main()
{
    int got[RESULTS];
#pragma omp target map(from : got)
    call_all(got);
    for (int i = 0; i < RESULTS; i++) EXPECT(got[i], wanted[i]);
    return failures;
}
#endif
