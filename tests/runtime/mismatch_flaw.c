/* The host's build of this asks the host's OpenMP library, in which mismatch.c turns `dynamic` on.
 */
#include <omp.h>

#pragma omp declare target
int flaw(int i)
{
    return !omp_get_dynamic() && (i == 17 || i == 40);
}
#pragma omp end declare target
