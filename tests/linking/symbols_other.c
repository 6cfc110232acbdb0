#include "symbols.h"

#include <omp.h>

#pragma omp declare target
int displaced(int i)
{
    return 10 * i;
}
int optional(int i)
{
    return 12 * i;
}
int by_pragma(int i)
{
    return 11 * i;
}
int thread_seen(void)
{
    return omp_get_thread_num();
}
__attribute__((weak)) int both_weak(int i)
{
    return i + 5;
}
int limits[3] = {7, 8, 9};
const int scale = 6;
static int own = 2;
int calls_displaced(int i)
{
    return both_weak(i) + limits[2] + own;
}

int first_name = 20;
extern int second_name __attribute__((alias("first_name")));
int aliased(int i)
{
    return i + first_name;
}
static int hidden_away(int i)
{
    return i + 30;
}
int labelled(int i)
{
    return i + 40;
}
#pragma omp end declare target

int other_name(int i) __attribute__((alias("aliased")));
int of_static(int i) __attribute__((alias("hidden_away")));
#pragma weak weak_other_name = aliased

int parity(int site)
{
    return site % 2 ? -1 : 1;
}
int clz(int x)
{
    return x + 1;
}
int popcount(int x)
{
    return x + 2;
}
int finite(int x)
{
    return x + 3;
}
int ffs(int x)
{
    return x + 4;
}
int y1(int x)
{
    return x + 5;
}
void trap(int *x)
{
    *x += 10;
}
void prefetch(int *x)
{
    *x += 100;
}
void sincos(int a, int b)
{
}
double expect(double value, double weight)
{
    return value * weight;
}
double exp10(double x)
{
    return x + 6;
}
double j0(double x)
{
    return x + 7;
}
double rsqrt(double x)
{
    return x + 8;
}
long powi(long base, int exponent)
{
    return exponent ? base * powi(base, exponent - 1) : 1;
}
