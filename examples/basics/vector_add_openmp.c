/* c = a + b, in OpenMP. */
#include "picture.h"

enum { N = 1024 };

int main(int argc, char **argv)
{
    float a[N], b[N], c[N];
    for (int i = 0; i < N; i++) a[i] = sinf((float)i / 160), b[i] = sinf((float)i / 20) / 2;

#pragma omp target teams distribute parallel for map(to : a, b) map(from : c)
    for (int i = 0; i < N; i++) c[i] = a[i] + b[i];

    int wrong = 0;
    for (int i = 0; i < N; i++) wrong += c[i] != a[i] + b[i];
    printf("%d of %d sums are wrong\n", wrong, N);
    plot(argv[1], N, a, b, c);
    return wrong != 0;
}
