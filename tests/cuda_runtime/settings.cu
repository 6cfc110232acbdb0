// A flag, an attribute or a bound either has its effect or makes its call fail.
#include "../cuda/expect.h"

#define REFUSED(call, error) EXPECT((call) == (error) && cudaGetLastError() == (error))

template <int Threads> __global__ void __launch_bounds__(2 * Threads, 1) reverse(int *x)
{
    __shared__ int held[2 * Threads];
    held[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = held[blockDim.x - 1 - threadIdx.x];
}

__launch_bounds__(96) __global__ void bounded() {}
__global__ void unbounded() {}

template <class Kernel> int most_threads(Kernel kernel)
{
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, kernel));
    return attributes.maxThreadsPerBlock;
}

void launch_bounds()
{
    EXPECT(most_threads(bounded) == 96 && most_threads(unbounded) == 1024);
    EXPECT(most_threads(reverse<16>) == 32 && most_threads(reverse<32>) == 64);
    REFUSED(cudaFuncGetAttributes(nullptr, bounded), cudaErrorInvalidValue);
    REFUSED(cudaStreamGetFlags(nullptr, nullptr), cudaErrorInvalidValue);
    int blocks, threads;
    OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, reverse<32>));
    EXPECT(threads == 64);
    Array<int> x(counting<int>(65));
    reverse<32><<<1, threads>>>(x.data);
    reverse<32><<<1, threads + 1>>>(x.data);
    EXPECT(cudaGetLastError() == cudaErrorInvalidValue && x.read()[0] == 63);
}

__device__ int first[4], second[4];
__managed__ int shared_with_host;

void memory()
{
    int words[8] = {};
    REFUSED(cudaMemcpyToSymbol(first, words, 4, 1 << 14), cudaErrorInvalidValue);
    REFUSED(cudaMemcpyFromSymbol(words, second, 8, 12), cudaErrorInvalidValue);
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, &shared_with_host));
    EXPECT(attributes.type == cudaMemoryTypeManaged);

    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<uchar4>();
    const unsigned layered = 1;
    REFUSED(cudaMallocArray(&array, &format, 4, 4, layered), cudaErrorInvalidValue);
    OK(cudaMallocArray(&array, &format, 4, 4));
    REFUSED(cudaMemcpy2DToArray(array, 8, 0, words, 16, 16, 2, cudaMemcpyHostToDevice), cudaErrorInvalidValue);

    cudaResourceDesc resource = {};
    resource.res.array.array = array;
    cudaTextureDesc reading = {};
    reading.readMode = cudaReadModeNormalizedFloat;
    reading.sRGB = true;
    cudaTextureObject_t texture;
    REFUSED(cudaCreateTextureObject(&texture, &resource, &reading, nullptr), cudaErrorNotSupported);
    OK(cudaFreeArray(array));
}

void unknown_flags()
{
    const unsigned unknown = 1 << 12;
    void *memory;
    cudaStream_t stream;
    cudaEvent_t event;
    REFUSED(cudaMallocManaged(&memory, 4, unknown), cudaErrorInvalidValue);
    REFUSED(cudaHostAlloc(&memory, 4, unknown), cudaErrorInvalidValue);
    REFUSED(cudaHostRegister(&memory, 4, unknown), cudaErrorInvalidValue);
    REFUSED(cudaStreamCreateWithFlags(&stream, unknown), cudaErrorInvalidValue);
    REFUSED(cudaEventCreateWithFlags(&event, unknown), cudaErrorInvalidValue);
    REFUSED(cudaSetDeviceFlags(unknown), cudaErrorInvalidValue);
    REFUSED(cudaFuncSetAttribute(bounded, cudaFuncAttribute(3), 1), cudaErrorInvalidValue);
    REFUSED(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20), cudaErrorInvalidValue);
}

int main()
{
    launch_bounds();
    memory();
    unknown_flags();
}
