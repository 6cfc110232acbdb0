// Clamped integers give in a kernel, translated or not, what they give on the host.
#include "clamp_forms.h"
#include <cstdio>

enum { N = 700 };

#define DEFINE(name, ...)                                          \
    __host__ __device__ int name(int x, int top)                   \
    {                                                              \
        int r = 0;                                                 \
        __VA_ARGS__;                                               \
        return r;                                                  \
    }                                                              \
    __global__ void run_##name(int *data)                          \
    {                                                              \
        int i = blockIdx.x * blockDim.x + threadIdx.x;             \
        data[2 * N + i] = name(data[i], data[N + i]);              \
    }
CLAMP_FORMS(DEFINE)

static int host[3 * N], *device;

static int report(const char *name, int (*form)(int, int))
{
    int wrong = 0;
    cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost);
    for (int i = 0; i < N; i++) wrong += host[2 * N + i] != form(host[i], host[N + i]);
    if (wrong) fprintf(stderr, "%s: %d wrong\n", name, wrong);
    return wrong != 0;
}

int main()
{
    int failures = 0;
    for (int i = 0; i < N; i++) host[i] = i - 200, host[N + i] = i * 37 % 400 - 100;
    cudaMalloc(&device, sizeof host);
    cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
#define TRY(name, ...)                    \
    run_##name<<<N / 100, 100>>>(device); \
    failures += report(#name, name);
    CLAMP_FORMS(TRY)
    return failures != 0;
}
