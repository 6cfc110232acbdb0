/* Without -rdc each file has variables of its own, whatever their names. This is built twice. */
#include "../openmp/expect.h"

__constant__ int offset;
__device__ float first[2] = {NUMBER, 2}, second;
float __device__ *pointer;
__device__ __managed__ int managed = NUMBER;
__device__ struct Pair {
    int a, b;
} pair = {NUMBER, 0};
texture<float> image;
namespace inner {
__device__
    int offset = 10 * NUMBER;
}

inline __device__ int next()
{
    static int count;
    return ++count;
}
__device__ int parity(int x) { return NUMBER; }

template <class T> __global__ void read(T *out);
template <class T> __global__ void never_launched(T *out) {}
inline void never_called() { never_launched<<<1, 1>>>((int *)0); }

/* Other files may launch an explicit instance. */
template <class T> __global__ void add_one(T *out);
#if NUMBER == 2
template <class T> __global__ void add_one(T *out) { ++*out; }
template __global__ void add_one<int>(int *out);
template __global__ void never_launched<float>(float *out);
#endif

template <class T> __global__ void __launch_bounds__(32) read(T *out)
{
    *out = offset + (int)first[0] + managed + pair.a + inner::offset + parity(0) + 1000 * next();
}

void set(int value), check();
#if NUMBER == 2
#define set set_other
#define check check_other
#endif

void set(int value) { cudaMemcpyToSymbol(offset, &value, sizeof value); }

void check()
{
    int *out, got;
    cudaMalloc(&out, sizeof got);
    read<<<1, 1>>>(out);
    add_one<<<1, 1>>>(out);
    cudaMemcpy(&got, out, sizeof got, cudaMemcpyDeviceToHost);
    EXPECT(got, 1001 + 114 * NUMBER);
    if (failures) exit(1);
}

#if NUMBER == 1
void set_other(int value), check_other();

int main()
{
    set(100), set_other(200);
    check(), check_other();
}
#endif
