// Squares an array, in CUDA. Its length is no multiple of the block's, so the kernel must check.
#include "picture.h"

enum { N = 1000, BLOCK = 64 };

__global__ void square(float *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] *= x[i];
}

int main(int argc, char **argv)
{
    float x[N], squares[N];
    for (int i = 0; i < N; i++) x[i] = 1.4f * sinf((float)i / 80);

    float *on_device;
    cudaMalloc(&on_device, sizeof x);
    cudaMemcpy(on_device, x, sizeof x, cudaMemcpyHostToDevice);
    square<<<(N + BLOCK - 1) / BLOCK, BLOCK>>>(on_device, N);
    cudaMemcpy(squares, on_device, sizeof x, cudaMemcpyDeviceToHost);

    int wrong = 0;
    for (int i = 0; i < N; i++) wrong += squares[i] != x[i] * x[i];
    printf("%d of %d squares are wrong\n", wrong, N);
    plot(argv[1], N, x, NULL, squares);
    return wrong != 0;
}
