// malloc and new in CUDA kernels, and the limit that sizes the heap.
#include "../cuda/expect.h"

enum { BLOCKS = 3, THREADS = 64, ALL = BLOCKS * THREADS, HEAP_BYTES = 256 << 10 };

__global__ void make(int **rows)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    rows[i] = new int[1 + i % 9];
    for (int k = 0; k <= i % 9; k++) rows[i][k] = i;
}

__global__ void sum_and_delete(int **rows, int *sums)
{
    int i = ALL - 1 - (blockIdx.x * blockDim.x + threadIdx.x);
    for (int k = 0; k <= i % 9; k++) sums[i] += rows[i][k];
    delete[] rows[i];
}

__global__ void reverse_in_block(int *out)
{
    __shared__ int *shared;
    if (threadIdx.x == 0) shared = (int *)malloc(blockDim.x * sizeof(int));
    __syncthreads();
    shared[threadIdx.x] = blockIdx.x + threadIdx.x;
    __syncthreads();
    out[blockIdx.x * blockDim.x + threadIdx.x] = shared[blockDim.x - 1 - threadIdx.x];
    __syncthreads();
    if (threadIdx.x == 0) free(shared);
}

// The blocks are never freed, so only some threads get one.
__global__ void hoard(int *has_block, size_t bytes)
{
    has_block[blockIdx.x * blockDim.x + threadIdx.x] = malloc(bytes) != NULL;
}

static int hoarded(size_t bytes)
{
    Array<int> has_block(ALL);
    hoard<<<BLOCKS, THREADS>>>(has_block.data, bytes);
    int count = 0;
    for (int has : has_block.read()) count += has;
    return count;
}

static void share_blocks()
{
    Array<int *> rows(ALL);
    Array<int> sums(ALL), reversed(ALL);
    make<<<BLOCKS, THREADS>>>(rows.data);
    sum_and_delete<<<BLOCKS, THREADS>>>(rows.data, sums.data);
    reverse_in_block<<<BLOCKS, THREADS>>>(reversed.data);
    std::vector<int> got = sums.read(), turned = reversed.read();
    for (int i = 0; i < ALL; i++) {
        EXPECT(got[i] == i * (1 + i % 9));
        EXPECT(turned[i] == i / THREADS + THREADS - 1 - i % THREADS);
    }
}

int main()
{
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, HEAP_BYTES));
    share_blocks();
    int count = hoarded(HEAP_BYTES / 100);
    EXPECT(count >= 50 && count <= 100);
    EXPECT(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 2 * HEAP_BYTES) == cudaErrorInvalidValue);

    // A reset frees all blocks, and lets the size be chosen again.
    OK(cudaDeviceReset());
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 4 * HEAP_BYTES));
    EXPECT(hoarded(HEAP_BYTES / 100) == ALL);
}
