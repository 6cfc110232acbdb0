#include "relocatable.cuh"
#include "../openmp/expect.h"

__attribute__((weak)) __device__ int displaced(int i) { return -1; }
__attribute__((weak)) __device__ int limits[1] = {-1};
__attribute__((weak)) __global__ void choice(int *out) { *out = -1; }

__global__ void use(int *out)
{
    out[0] = advance_elsewhere();
    out[1] = next(), out[2] = setting, out[3] = displaced(4), out[4] = from_archive(1);
    out[5] = total, out[6] = clz(1) + parity(1);
}

int main()
{
    int *out, got[9];
    cudaMalloc(&out, sizeof got);
    use<<<1, 1>>>(out);
    choice<<<1, 1>>>(out + 7);
    int *last = out + 8;
    void *arguments[] = {&last};
    cudaLaunchKernel((const void *)choice, 1, 1, arguments);
    cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
    const int wanted[] = {9, 102, 8, 40, 51, 60, 12, 1, 1};
    for (int i = 0; i < 9; i++) EXPECT(got[i], wanted[i]);
    return failures;
}
