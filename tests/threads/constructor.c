/* A library that runs a region while it is being loaded. */
#include <stdlib.h>

__attribute__((constructor)) static void run_region(void)
{
    int x = 3;
#pragma omp target map(tofrom : x)
    x *= x;
    if (x != 9) abort();
}
