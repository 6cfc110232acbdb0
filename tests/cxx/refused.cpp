/* Each region must be refused, by the name of what it uses. */
#include <cstdio>
#include <iostream>
#include <typeinfo>

int main(int n, char **words)
{
    const char *format = n ? "%d" : "%x";
    __int128 wide = 0;
#pragma omp target
    n = typeid(int).before(typeid(float));
#pragma omp target
    std::cout << n;
#pragma omp target
    printf(format, n);
#pragma omp target
    n = printf("%d", n);
#pragma omp target
    __atomic_fetch_add(&wide, 1, __ATOMIC_RELAXED);
#pragma omp target
    __asm__("nop");
#pragma omp target
    {
        static int first = n;
        n = first;
    }
    return n;
}
