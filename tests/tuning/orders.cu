// Launches, and then a copy with no wait between them, as most CUDA programs have it. The copies are
// large enough to go by a stream of their own. lazy_gpu.c prints the order of the work.
#include <stdio.h>
#include <string.h>
#include <vector>

enum { COUNT = 1 << 19, BYTES = COUNT * sizeof(int) };

__global__ void add_one(int *x)
{
    x[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

__global__ void add_one_through(int **table)
{
    table[blockIdx.x % 2][blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

__global__ void add_one_from(int *x, int first)
{
    x[first + blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

__global__ void add_one_to_some(int *x, const int *count)
{
    for (int i = 0; i < *count; i++) x[i * blockDim.x + threadIdx.x] += 1;
}

static void launch_with_a_size_in_memory(int *x, int *size)
{
    int count = 3;
    cudaMemcpy(size, &count, sizeof count, cudaMemcpyHostToDevice);
    for (int i = 0; i < 2; i++) add_one_to_some<<<1, 32>>>(x, size);
    puts("launched");
}

int main(int argc, char **argv)
{
    std::vector<int> host(COUNT);
    int *x, *other, **table;
    cudaMalloc(&x, BYTES);
    cudaMalloc(&other, BYTES);
    cudaMalloc(&table, 2 * sizeof x);
    int *rows[] = {x, x};
    cudaMemcpy(table, rows, sizeof rows, cudaMemcpyHostToDevice);
    for (int i = 0; i < 2; i++) cudaMemcpy(x, host.data(), BYTES, cudaMemcpyHostToDevice);
    add_one<<<1, 1>>>(other);
    cudaDeviceSynchronize();

    puts("start");
    if (!strcmp(argv[1], "argument")) add_one<<<COUNT / 256, 256>>>(x);
    if (!strcmp(argv[1], "stored")) add_one_through<<<COUNT / 256, 256>>>(table);
    if (!strcmp(argv[1], "outside")) add_one_from<<<COUNT / 256, 256>>>(x - 9999, 9999);
    if (!strcmp(argv[1], "sized")) launch_with_a_size_in_memory(x, other);
    if (!strcmp(argv[2], "elsewhere"))
        cudaMemcpy(other, host.data(), sizeof(int), cudaMemcpyHostToDevice), puts("copied");
    else if (!strcmp(argv[2], "up"))
        cudaMemcpy(x, host.data(), BYTES, cudaMemcpyHostToDevice);
    else
        cudaMemcpy(host.data(), x, BYTES, cudaMemcpyDeviceToHost);
    cudaDeviceSynchronize();
}
