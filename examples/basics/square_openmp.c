/* Squares an array, in OpenMP, which needs no word about blocks. */
#include "picture.h"

enum { N = 1000 };

int main(int argc, char **argv)
{
    float x[N], squares[N];
    for (int i = 0; i < N; i++) x[i] = 1.4f * sinf((float)i / 80);

#pragma omp target teams distribute parallel for map(to : x) map(from : squares)
    for (int i = 0; i < N; i++) squares[i] = x[i] * x[i];

    int wrong = 0;
    for (int i = 0; i < N; i++) wrong += squares[i] != x[i] * x[i];
    printf("%d of %d squares are wrong\n", wrong, N);
    plot(argv[1], N, x, NULL, squares);
    return wrong != 0;
}
