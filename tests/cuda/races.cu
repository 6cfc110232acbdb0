// Kernels whose races a GPU wins give the GPU's result, with one note of the race however often they
// run. Those that only look like them get no note. The argument chooses the kernel.
#include "expect.h"

#include <string>

enum { N = 32 };

__global__ void neighbours(int *x, int distance)
{
    __shared__ int room[N];
    room[threadIdx.x] = x[threadIdx.x];
    x[threadIdx.x] = room[(threadIdx.x + distance) % N];
}

__global__ void rows(int *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) assert(x[i] >= 0), x[i] = x[i] + 1;
}

__global__ void first_collects(int *x)
{
    x[threadIdx.x] *= 2;
    if (threadIdx.x == 0) x[0] = x[1] + x[N - 1];
}

__global__ void two_loops(int *x, int n)
{
    __shared__ int room[8 * N];
    __syncthreads();
    for (int i = threadIdx.x; i < 8 * n; i += blockDim.x) room[i] = x[i / 8];
    int sum = 0;
    for (int i = 0; i < 8; i++) sum += room[threadIdx.x * 8 + i];
    __syncthreads();
    x[threadIdx.x] = sum;
}

// ---- Without a race ----

__global__ void own_slices(int *x, int n)
{
    __shared__ int room[4 * N];
    int t = threadIdx.x, sum = 0;
    __syncthreads();
    for (int i = 0; i < n; i++) room[4 * t + i] = x[t];
    for (int i = n - 1; i >= 0; i--) sum += room[4 * t + i];
    x[t] = sum;
}

__global__ void with_syncwarp(int *x)
{
    __shared__ int room[N];
    int t = threadIdx.x;
    room[t] = x[t];
    if (t % 2) __syncwarp();
    else __syncwarp();
    x[t] = room[t ^ 1];
}

__global__ void by_the_data(int *x, const int *own)
{
    __shared__ int room[N];
    room[threadIdx.x] = x[threadIdx.x];
    x[threadIdx.x] = room[own[threadIdx.x]] + 1;
}

__global__ void only_if_asked(int *x, int races)
{
    __shared__ int room[N];
    room[threadIdx.x] = x[threadIdx.x];
    if (races) x[threadIdx.x] = room[N - 1 - threadIdx.x];
}

__global__ void rows_that_agree(int *x) { x[threadIdx.x] = 7; }
__global__ void rows_that_count(int *x) { atomicAdd(&x[threadIdx.x], 1); }

// Runs it three times on 0, 1, 2...; the element t must then be `expected`.
#define TRY(name, launch, expected)                                       \
    for (int run = 0; run < 3 && chosen == name; run++) {                 \
        Array<int> array(counting<int>(N));                               \
        int *x = array.data;                                              \
        launch;                                                           \
        std::vector<int> got = array.read();                              \
        for (int t = 0; t < N; t++) EXPECT(got[t] == (expected));         \
    }

int main(int argc, char **argv)
{
    std::string chosen = argv[1];
    Array<int> own(counting<int>(N));
    TRY("neighbours", (neighbours<<<1, N>>>(x, 1 + run)), (t + 1 + run) % N)
    TRY("rows", (rows<<<1, dim3(N / 4, 4)>>>(x, N / 4 - run)), t + (t < N / 4 - run))
    TRY("first", (first_collects<<<1, N>>>(x)), t ? 2 * t : 2 * N)
    TRY("loops", (two_loops<<<1, N>>>(x, N)), 8 * t)
    TRY("asked", (only_if_asked<<<1, N>>>(x, 1)), N - 1 - t)

    TRY("none", (neighbours<<<1, N>>>(x, 0)), t)
    TRY("none", (rows<<<2, N / 2>>>(x, N)), t + 1)
    TRY("none", (own_slices<<<1, N>>>(x, 2 + run)), (2 + run) * t)
    TRY("none", (with_syncwarp<<<1, N>>>(x)), (t ^ 1))
    TRY("none", (by_the_data<<<1, N>>>(x, own.data)), t + 1)
    TRY("none", (only_if_asked<<<1, N>>>(x, 0)), t)
    TRY("none", (rows_that_agree<<<1, dim3(N, 4)>>>(x)), 7)
    TRY("none", (rows_that_count<<<1, dim3(N, 4)>>>(x)), t + 4)
}
