// The runtime's calls, and the errors that they return.
#include "expect.h"

#include <string.h>

__global__ void add(int *x, int n, int amount)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] += amount;
}

static void errors()
{
    int *x, on_host[8];
    OK(cudaMalloc(&x, 4 * sizeof *x));
    EXPECT(cudaSetDevice(99) == cudaErrorInvalidDevice);
    OK(cudaDeviceSynchronize());
    EXPECT(cudaPeekAtLastError() == cudaErrorInvalidDevice);
    EXPECT(cudaGetLastError() == cudaErrorInvalidDevice);
    OK(cudaGetLastError());
    EXPECT(!strcmp(cudaGetErrorName(cudaErrorInvalidValue), "cudaErrorInvalidValue"));
    EXPECT(!strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"));

    add<<<1, 1025>>>(x, 4, 1);
    EXPECT(cudaGetLastError() != cudaSuccess);
    EXPECT(cudaMemcpy(on_host, x, sizeof on_host, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
    void *huge;
    EXPECT(cudaMalloc(&huge, (size_t)1 << 50) == cudaErrorMemoryAllocation);
    OK(cudaFree(x));
    OK(cudaFree(NULL));
    EXPECT(cudaFree(x) == cudaErrorInvalidValue);
    cudaGetLastError();
}

static void properties()
{
    int count, device, warp;
    size_t left, all;
    cudaDeviceProp p;
    OK(cudaGetDeviceCount(&count));
    OK(cudaGetDevice(&device));
    OK(cudaGetDeviceProperties(&p, device));
    OK(cudaDeviceGetAttribute(&warp, cudaDevAttrWarpSize, device));
    OK(cudaMemGetInfo(&left, &all));
    EXPECT(count >= 1 && *p.name && p.maxThreadsPerBlock >= 256 && p.multiProcessorCount >= 1);
    EXPECT(warp == 32 && left <= all && all == p.totalGlobalMem);
}

__global__ void number_rows(char *rows, size_t pitch)
{
    ((short *)(rows + threadIdx.y * pitch))[threadIdx.x] += 100 * threadIdx.y;
}

static void copies()
{
    Array<int> a(counting<int>(6)), b(6);
    OK(cudaMemset(b.data + 4, 0xff, 2 * sizeof(int)));
    OK(cudaMemcpy(b.data + 1, a.data + 3, 2 * sizeof(int), cudaMemcpyDeviceToDevice));
    add<<<1, 32>>>(b.data + 2, 3, 10);
    EXPECT(b.read() == std::vector<int>({0, 3, 14, 10, 9, -1}));

    short table[3][2] = {{1, 2}, {3, 4}, {5, 6}};
    char *rows;
    size_t pitch;
    OK(cudaMallocPitch(&rows, &pitch, sizeof *table, 3));
    OK(cudaMemcpy2D(rows, pitch, table, sizeof *table, sizeof *table, 3, cudaMemcpyHostToDevice));
    OK(cudaMemset2D(rows + pitch, pitch, 0, sizeof(short), 2));
    number_rows<<<1, dim3(2, 3)>>>(rows, pitch);
    OK(cudaMemcpy2D(table, sizeof *table, rows, pitch, sizeof *table, 3, cudaMemcpyDefault));
    EXPECT(table[0][0] == 1 && table[1][0] == 100 && table[1][1] == 104 && table[2][1] == 206);
    OK(cudaFree(rows));
}

struct List {
    int value;
    List *next;
};

__global__ void walk(const List *first, int *sum)
{
    for (const List *at = first; at; at = at->next) *sum += at->value;
}

static void shared_with_the_host()
{
    List *nodes[2];
    int *sum, *mapped;
    for (List *&node : nodes) OK(cudaMallocManaged(&node, sizeof *node));
    OK(cudaHostAlloc(&sum, sizeof *sum, cudaHostAllocMapped));
    OK(cudaHostGetDevicePointer(&mapped, sum, 0));
    *nodes[0] = {3, nodes[1]}, *nodes[1] = {4, NULL}, *sum = 10;
    walk<<<1, 1>>>(nodes[0], mapped);
    add<<<1, 1>>>(&nodes[1]->value, 1, 5);
    OK(cudaDeviceSynchronize());
    EXPECT(*sum == 17 && nodes[1]->value == 9 && nodes[0]->next == nodes[1]);
    for (List *node : nodes) OK(cudaFree(node));
    OK(cudaFreeHost(sum));
}

static void streams()
{
    cudaStream_t first, second;
    cudaEvent_t start, done;
    int *pinned;
    float milliseconds = -1;
    Array<int> x(4);
    OK(cudaMallocHost(&pinned, 4 * sizeof(int)));
    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&done));
    OK(cudaEventRecord(start, first));
    add<<<1, 4, 0, first>>>(x.data, 4, 2);
    OK(cudaEventRecord(done, first));
    OK(cudaStreamWaitEvent(second, done, 0));
    add<<<1, 4, 0, second>>>(x.data, 2, 3);
    OK(cudaMemcpyAsync(pinned, x.data, 4 * sizeof(int), cudaMemcpyDeviceToHost, second));
    OK(cudaStreamSynchronize(second));
    OK(cudaEventQuery(done));
    OK(cudaEventElapsedTime(&milliseconds, start, done));
    EXPECT(pinned[1] == 5 && pinned[2] == 2 && milliseconds >= 0);
    OK(cudaEventDestroy(start));
    OK(cudaStreamDestroy(first));
    OK(cudaFreeHost(pinned));
}

// Each block reverses its part by way of shared memory.
__global__ void reverse(int *x, int n)
{
    __shared__ int last;
    extern __shared__ int part[];
    if (threadIdx.x == 0) last = n - 1;
    for (int i = threadIdx.x; i < n; i += blockDim.x) part[i] = x[blockIdx.x * n + i];
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) x[blockIdx.x * n + i] = part[last - i];
}

static void shared_memory_of_any_size()
{
    int most_bytes;
    OK(cudaDeviceGetAttribute(&most_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
    int most = most_bytes / sizeof(int) - 16;
    OK(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, most * sizeof(int)));
    for (int n : {most - 1, 5, 700, 12288, most, 1}) {
        Array<int> x(counting<int>(2 * n));
        reverse<<<2, 64, n * sizeof(int)>>>(x.data, n);
        std::vector<int> got = x.read();
        for (int i = 0; i < 2 * n; i++) EXPECT(got[i] == i / n * n + n - 1 - i % n);
    }
}

int main()
{
    errors();
    properties();
    copies();
    shared_with_the_host();
    streams();
    shared_memory_of_any_size();
    OK(cudaDeviceReset());
}
