// Kernels that go wrong, chosen by the argument; the program goes on where CUDA would.
#include "expect.h"

#include <assert.h>
#include <string>

__global__ void unguarded(int *x) { x[threadIdx.x] += 1; }
__global__ void positive(int n) { assert(n > 0); }
__global__ void greet(float x) { printf("thread %d has %.1f\n", threadIdx.x, x); }

// The sums of columns read what other threads have added, and no barrier stands between.
__global__ void column_sums(int *const *grids, int n)
{
    int *grid = grids[blockIdx.x];
    for (int i = threadIdx.x; i < n * n; i += blockDim.x) grid[i] = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < n * n; i += blockDim.x) grid[i] += 1;
    for (int x = threadIdx.x; x < n; x += blockDim.x)
        for (int y = 1; y < n; y++) grid[y * n + x] += grid[(y - 1) * n + x];
}

__global__ void shift(int *x) { x[threadIdx.x] = x[threadIdx.x + 1]; }

int main(int argc, char **argv)
{
    std::string fault = argv[1];
    if (fault == "stray") {
        Array<int> x(10), neighbour(10);
        unguarded<<<1, 12>>>(neighbour.data);
        EXPECT(neighbour.read() == std::vector<int>(10, 1) && x.read()[0] == 0);
        fputs("the program went on\n", stderr);
    } else if (fault == "barrier") {
        const int n = 41;
        Array<int> grid(n * n);
        Array<int *> grids(1);
        cudaMemcpy(grids.data, &grid.data, sizeof grid.data, cudaMemcpyHostToDevice);
        column_sums<<<1, 64>>>(grids.data, n);
        std::vector<int> sums = grid.read();
        for (int i = 0; i < n * n; i++) EXPECT(sums[i] == i / n + 1);
    } else if (fault == "race") {
        Array<int> zeros(65);
        for (int i = 0; i < 2; i++) shift<<<1, 64>>>(zeros.data);
        EXPECT(zeros.read() == std::vector<int>(65, 0));
    } else if (fault == "assert") {
        positive<<<1, 1>>>(0);
        EXPECT(cudaDeviceSynchronize() == cudaErrorAssert);
        void *p;
        EXPECT(cudaMalloc(&p, 1) == cudaErrorAssert);
    } else {
        freopen("/dev/stderr", "a", stdout);
        greet<<<1, 1>>>(2.5f);
    }
}
