// c = a * b twice: as the formula says, and with tiles in shared memory.
#include "picture.h"

#include <initializer_list>

#ifndef SIDE
#define SIDE 512
#endif
enum { N = SIDE, TILE = 16 };

__global__ void naive(const float *a, const float *b, float *c)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < N; k++) sum += a[row * N + k] * b[k * N + column];
    c[row * N + column] = sum;
}

// A block loads each number once, and then uses it TILE times.
__global__ void tiled(const float *a, const float *b, float *c)
{
    __shared__ float of_a[TILE][TILE], of_b[TILE][TILE];
    int y = threadIdx.y, x = threadIdx.x;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < N; start += TILE) {
        of_a[y][x] = a[row * N + start + x];
        of_b[y][x] = b[(start + y) * N + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += of_a[y][k] * of_b[k][x];
        __syncthreads();
    }
    c[row * N + column] = sum;
}

static int count_wrong(const float *a, const float *b, const float *c)
{
    int wrong = 0;
    for (int i = 0; i < N * N; i += 37) {
        double sum = 0;
        for (int k = 0; k < N; k++) sum += (double)a[i / N * N + k] * b[k * N + i % N];
        wrong += !(fabs(c[i] - sum) < 1e-5 * N);
    }
    return wrong;
}

int main(int argc, char **argv)
{
    float *a, *b, *c[2];
    for (float **matrix : {&a, &b, &c[0], &c[1]}) cudaMallocManaged(matrix, sizeof(float) * N * N);

    // The rows of a and the columns of b are waves. Their product is large where two are in tune.
    for (int i = 0; i < N; i++)
        for (int k = 0; k < N; k++) a[i * N + k] = b[k * N + i] = sinf(40.0f * i * k / N / N);

    dim3 blocks(N / TILE, N / TILE), threads(TILE, TILE);
    naive<<<blocks, threads>>>(a, b, c[0]);
    tiled<<<blocks, threads>>>(a, b, c[1]);
    cudaDeviceSynchronize();

    int wrong = count_wrong(a, b, c[0]) + count_wrong(a, b, c[1]);
    printf("%d of the elements that were checked are wrong\n", wrong);
    shade(argv[1], c[1], N, N, N / 4.0f);
    return wrong != 0;
}
