// A kernel sees through one argument what it stored through another, beside a third that overlaps
// neither.
#include <cstdio>

enum { N = 256 };

__global__ void relay(int *stored, const int *loaded, int *out)
{
    int i = threadIdx.x, before = loaded[i];
    stored[i] = before + 7;
    out[i] = before + loaded[i];
}

int main()
{
    int host[N], *shared, *out, wrong = 0;
    for (int i = 0; i < N; i++) host[i] = i;
    cudaMalloc(&shared, sizeof host), cudaMalloc(&out, sizeof host);
    cudaMemcpy(shared, host, sizeof host, cudaMemcpyHostToDevice);
    relay<<<1, N>>>(shared, shared, out);
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    for (int i = 0; i < N; i++) wrong += host[i] != 2 * i + 7;
    if (wrong) fprintf(stderr, "%d wrong\n", wrong);
    return wrong != 0;
}
