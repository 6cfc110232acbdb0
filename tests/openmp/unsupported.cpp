/* What would change a result and is not honoured is refused, with a line of unsupported.txt. */
#include <omp.h>

int own;
#pragma omp threadprivate(own)

void refused(int n, int *p)
{
#pragma omp target teams distribute if (parallel : n)
    for (int i = 0; i < n; i++) p[i] = 0;
#pragma omp target parallel num_threads(2) num_threads(n)
    p[0] = 0;
#pragma omp target map(to, from : n)
    n++;
#pragma omp target parallel for linear(ref(n))
    for (int i = 0; i < 8; i++) n++;
#pragma omp target parallel for reduction(inscan, + : n)
    for (int i = 0; i < 8; i++) n++;
#pragma omp target parallel copyin(own)
    p[0] = 0;
#pragma omp target
    p[0] = own;
#pragma omp target parallel for collapse(2) schedule(static, 2)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++) p[i * n + j] = omp_get_thread_num();
#pragma omp target parallel
    {
        static thread_local int calls;
        calls++;
    }
#pragma omp target parallel reduction(+ : p[0 : 2]) allocate(align(64) : p)
    p[0]++;
#pragma omp target device(ancestor : 1)
    p[0] = 0;
}
