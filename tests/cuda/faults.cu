// Kernels that go wrong, chosen by the argument; the program goes on where CUDA would.
#include "expect.h"

#include <assert.h>
#include <string>

__global__ void unguarded(int *x) { x[threadIdx.x] += 1; }
__global__ void positive(int n) { assert(n > 0); }
__global__ void greet(float x) { printf("thread %d has %.1f\n", threadIdx.x, x); }

int main(int argc, char **argv)
{
    std::string fault = argv[1];
    if (fault == "stray") {
        Array<int> x(10), neighbour(10);
        unguarded<<<1, 12>>>(neighbour.data);
        EXPECT(neighbour.read() == std::vector<int>(10, 1) && x.read()[0] == 0);
        fputs("the program went on\n", stderr);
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
