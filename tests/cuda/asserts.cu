// A failed assert is the error of the next call that waits, and stays. The argument names the call.
#include <assert.h>
#include <string.h>

#define BELOW(x, limit) assert((x) < (limit))

__device__ int checked(int x, int limit)
{
    BELOW(x, limit);
    return x;
}

template <class T> __global__ void count(T *out, int limit)
{
    assert(out && "there is room");
    out[threadIdx.x] = checked(threadIdx.x, limit);
}

int main(int, char **argv)
{
#ifdef NDEBUG
    const cudaError_t expected = cudaSuccess;
#else
    const cudaError_t expected = cudaErrorAssert;
#endif
    int *out, host[8];
    cudaMalloc(&out, sizeof host);
    count<<<1, 8>>>(out, 8);
    if (cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost) || host[7] != 7) return 2;
    count<<<1, 8>>>(out, 7);
    cudaError_t error = !strcmp(argv[1], "copy")   ? cudaMemcpy(host, out, 4, cudaMemcpyDeviceToHost)
                        : !strcmp(argv[1], "free") ? cudaFree(out)
                                                   : cudaDeviceSynchronize();
    if (error != expected || cudaGetLastError() != expected) return 3;
    return cudaStreamSynchronize(0) == expected ? 0 : 4;
}
