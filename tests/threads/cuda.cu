/* One thread's CUDA calls go on while another's kernel is compiled. With an argument, the memory is
 * managed. */
#include "gate.h"

static bool is_managed;

__global__ void doubled(int *a)
{
    a[threadIdx.x] = 2 * threadIdx.x;
}

__global__ void squared(int *a)
{
    a[threadIdx.x] = threadIdx.x * threadIdx.x;
}

static int last_result(void (*kernel)(int *))
{
    int *a, last = 0;
    EXPECT(!(is_managed ? cudaMallocManaged(&a, 64 * sizeof *a) : cudaMalloc(&a, 64 * sizeof *a)));
    kernel<<<1, 64>>>(a);
    EXPECT(!cudaMemcpy(&last, a + 63, sizeof last, cudaMemcpyDeviceToHost) && !cudaFree(a));
    return last;
}

static void *warm(void *)
{
    EXPECT(last_result(doubled) == 126);
    return nullptr;
}

static void *cold(void *)
{
    EXPECT(last_result(squared) == 63 * 63);
    return nullptr;
}

int main(int argc, char **argv)
{
    is_managed = argc > 1;
    overtake(cold, warm);
}
