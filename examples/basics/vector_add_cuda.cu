// c = a + b, in CUDA.
#include "picture.h"

enum { N = 1024 };

__global__ void add(const float *a, const float *b, float *c)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    c[i] = a[i] + b[i];
}

int main(int argc, char **argv)
{
    float a[N], b[N], c[N];
    for (int i = 0; i < N; i++) a[i] = sinf((float)i / 160), b[i] = sinf((float)i / 20) / 2;

    float *on_device[3];
    for (int i = 0; i < 3; i++) cudaMalloc(&on_device[i], sizeof a);
    cudaMemcpy(on_device[0], a, sizeof a, cudaMemcpyHostToDevice);
    cudaMemcpy(on_device[1], b, sizeof b, cudaMemcpyHostToDevice);
    add<<<N / 256, 256>>>(on_device[0], on_device[1], on_device[2]);
    cudaMemcpy(c, on_device[2], sizeof c, cudaMemcpyDeviceToHost);

    int wrong = 0;
    for (int i = 0; i < N; i++) wrong += c[i] != a[i] + b[i];
    printf("%d of %d sums are wrong\n", wrong, N);
    plot(argv[1], N, a, b, c);
    return wrong != 0;
}
