/* One thread's CUDA calls go on while another's kernel is compiled. The arguments are nothing,
 * `managed`, or `reload` and a library. */
#include "gate.h"

#include <dlfcn.h>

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

static int call(void *library, const char *name)
{
    return ((int (*)(void))dlsym(library, name))();
}

/* The first copy's kernels cannot be closed during the compile. When they are, the second copy, which
 * is likely to have the same address, must be left alone. */
static void reload(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    EXPECT(library && call(library, "prepare") == 0);
    gate_close();
    pthread_t thread = in_thread(cold);
    gate_await_compilers(1);
    dlclose(library);
    library = dlopen(path, RTLD_NOW);
    EXPECT(library && call(library, "prepare") == 0);
    gate_open();
    pthread_join(thread, nullptr);
    EXPECT(call(library, "run") == 7);
}

int main(int argc, char **argv)
{
    is_managed = argc == 2;
    if (argc == 3)
        reload(argv[2]);
    else
        overtake(cold, warm);
}
