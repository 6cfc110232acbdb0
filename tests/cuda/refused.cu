// Each is refused by name and line.
#ifdef LIBRARY
#include <thrust/sort.h>
#endif

int on_host;
int host_function(int);

__global__ void assembly(int *x) { asm("mov.u32 %0, %%laneid;" : "=r"(*x)); }
__global__ void variable(int *x) { *x = on_host; }
__global__ void function(int *x) { *x = host_function(1); }
__global__ void parent(int *x) { variable<<<1, 1>>>(x); }

int main() {}
