/* A region runs the definition that the host runs, whichever file has it and whatever its name. */
#include "symbols.h"
#include "../openmp/expect.h"

#include <omp.h>

#pragma omp declare target
__attribute__((weak)) int displaced(int i)
{
    return -1;
}
__attribute__((weak)) int only_weak(int i)
{
    return i + 3;
}
__attribute__((weak)) int both_weak(int i)
{
    return i + 4;
}
__attribute__((weak)) int thread_seen(void)
{
    return 0;
}
#pragma weak by_pragma
int by_pragma(int i)
{
    return -1;
}
__attribute__((weak)) int limits[1] = {-1};
__attribute__((weak)) const int scale = -1;
static int own = 1;
#pragma omp end declare target

/* These are the C library's, though no header declares them. */
double sqrt(double x), j1(double x), frexp(double x, int *exponent), cabs(double _Complex z);
unsigned long strlen(const char *text);

static int early;

#define AGREES(expression)                                                    \
    do {                                                                      \
        double on_device;                                                     \
        _Pragma("omp target map(from : on_device)") on_device = (expression); \
        EXPECT(on_device, expression);                                        \
    } while (0)

__attribute__((constructor)) static void before_main(void)
{
#pragma omp target map(from : early)
    early = other_name(1) + second_name;
}

static int changed_by_calls(int x)
{
    int exponent;
    trap(&x), prefetch(&x), sincos(x, x), frexp(40, &exponent);
    return x + exponent;
}

int main(void)
{
    EXPECT(early, other_name(1) + second_name);
    AGREES(displaced(4) + 100 * by_pragma(2) + 10000 * calls_displaced(1));
    AGREES(only_weak(1) + 100 * both_weak(1));
    AGREES(((volatile int *)limits)[0] + 100 * *(const volatile int *)&scale + 10000 * own);
    AGREES(other_name(1) + 100 * of_static(1) + 10000 * weak_other_name(1) + 1e6 * labelled(1));
    AGREES((optional ? optional(1) : 1) + 100 * (absent != 0 ? absent(1) : 2));
    AGREES(from_archive(1) + 100 * archived);
    AGREES(parity(3) + 10 * clz(1) + 100 * popcount(1) + 1e3 * finite(2) + 1e4 * ffs(1) + y1(6));
    AGREES(expect(8, 0.25) + exp10(2) + j0(3) + rsqrt(4) + changed_by_calls(1));
    AGREES(powi(3, 39) % 1000);
    AGREES(sqrt(16) + j1(0) + strlen("four") + cabs(3));

#ifndef OTHER_IS_A_LIBRARY /* whose definitions displace none of the program's */
    EXPECT(displaced(4), 40);
    int threads[4];
#pragma omp target parallel for num_threads(4) schedule(static, 1) map(from : threads)
    for (int i = 0; i < 4; i++) threads[i] = thread_seen();
    for (int i = 0; i < 4; i++) EXPECT(threads[i], i);
#endif
    return failures;
}
