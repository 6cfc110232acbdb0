// What OpenCL C does in another way than CUDA. Threads that have returned hold up no barrier, and
// conversions, divisions and shifts have a value for every operand.
#include "expect.h"

#include <limits.h>
#include <math.h>

#define SYNC __syncthreads()
#define LEAVE_IF(condition) if (condition) return

__global__ void reverse(int *x, int n)
{
    __shared__ int room[16];
    int t = threadIdx.x;
    LEAVE_IF(t >= n);
    int *own = x + t;
    room[t] = *own;
    SYNC;
    if (t == 3) return;
    else *own = room[n - 1 - t];
}

template <int Size> __global__ void sum(int *x, int n)
{
    __shared__ int room[Size];
    int t = threadIdx.x;
    if (blockIdx.x * Size + t >= n) {
        return;
    }
    room[t] = x[t];
    int half = blockDim.x / 2;
#pragma unroll
    for (int by = half; by > 0; by >>= 1) {
        __syncthreads();
        if (t >= by) return;
        if (t + by < n) room[t] += room[t + by];
    }
    *x = room[0];
}

#define OVER(a, b) a / b
__device__ unsigned char pixel(float level) { return level; }

__global__ void edges(long long *out, int zero, float huge, float nan)
{
    int cells[2] = {9, 9}, i = 0, grown = 5;
    unsigned bits = 8;
    cells[i++] %= zero;
    grown += huge;
    bits >>= 33 + zero;
    long long all[] = {cells[0], i, grown, bits, OVER(7, zero), (INT_MIN + zero) / (zero - 1),
                       1 << (32 + zero), -8 >> (40 + zero), (int)nan, (unsigned)-huge,
                       (long long)nan, int(-huge), pixel(300.7f + zero), __mul24(0x1000002 + zero, 3),
                       __ffs((1LL << 40) + zero), __ffsll((1LL << 40) + zero)};
    for (int k = 0; k < sizeof all / sizeof *all; k++) out[k] = all[k];
}

// The block that finishes last sees what all the others have written.
__global__ void total(volatile int *parts, int *finished)
{
    parts[1 + blockIdx.x] = blockIdx.x;
    __threadfence();
    if (atomicAdd(finished, 1) != gridDim.x - 1) return;
    for (int block = 0; block < gridDim.x; block++) parts[0] += parts[1 + block];
}

// Macros may give a part of a type's name, or paste one.
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define REAL float
#define PAIR JOIN(REAL, 2)
#define PLAIN unsigned
#define WIDE long long
__device__ float twice_float(float x) { return 2 * x; }

__global__ void spelled(long const int *in, unsigned volatile long *out)
{
    PAIR pair;
    pair.x = *in;
    PLAIN int most = -1;
    unsigned WIDE wide = most;
    *out = wide + (int)JOIN(twice_, REAL)(pair.x);
}

int main()
{
    Array<long> three(std::vector<long>(1, 3));
    Array<unsigned long> spelled_sum(1);
    spelled<<<1, 1>>>(three.data, spelled_sum.data);
    EXPECT(spelled_sum.read()[0] == UINT_MAX + 6UL);

    Array<int> parts(std::vector<int>(1 + 500)), finished(std::vector<int>(1));
    total<<<500, 1>>>(parts.data, finished.data);
    EXPECT(parts.read()[0] == 500 * 499 / 2);

    Array<int> x(counting<int>(16)), y(counting<int>(16));
    reverse<<<1, 16>>>(x.data, 10);
    std::vector<int> got = x.read();
    for (int t = 0; t < 16; t++) EXPECT(got[t] == (t < 10 && t != 3 ? 9 - t : t));
    sum<16><<<2, 16>>>(y.data, 11);
    EXPECT(y.read()[0] == 55);

    std::vector<long long> wanted = {-1, 1, INT_MAX, 0, -1, INT_MIN, 0, -1, 0, 0, LLONG_MIN, INT_MIN, 44, 6, 0, 41};
    Array<long long> out(wanted.size());
    edges<<<1, 1>>>(out.data, 0, 1e20f, NAN);
    EXPECT(out.read() == wanted);
    edges<<<1, 2000>>>(out.data, 0, 0, 0);
    EXPECT(cudaGetLastError() != cudaSuccess);
}
