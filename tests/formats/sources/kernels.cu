// Kernels with a struct argument, shared and constant memory, a shuffle and an atomic addition.
#include <stdio.h>

struct Line {
    float slope;
    short start;
};

__constant__ int factor;
__device__ int total;

__global__ void reverse(float *out, Line line)
{
    __shared__ float tile[64];
    tile[threadIdx.x] = line.start + line.slope * (blockIdx.x * 64 + threadIdx.x);
    __syncthreads();
    out[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void add_up(const float *in)
{
    int sum = factor * (int)in[threadIdx.x];
    for (int step = 16; step; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 0) atomicAdd(&total, sum);
}

int main()
{
    float *values, first;
    int three = 3, sum;
    cudaMalloc((void **)&values, 128 * sizeof *values);
    cudaMemcpyToSymbol(factor, &three, sizeof three);
    reverse<<<2, 64>>>(values, Line{2, 5});
    add_up<<<1, 128>>>(values);
    cudaMemcpy(&first, values, sizeof first, cudaMemcpyDeviceToHost);
    cudaMemcpyFromSymbol(&sum, total, sizeof sum);
    bool is_right = first == 131 && sum == 3 * (128 * 5 + 127 * 128) && !cudaGetLastError();
    puts(is_right ? "right" : "wrong");
    return !is_right;
}
