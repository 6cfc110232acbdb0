// What kernels may be written with.
#include "expect.h"

#include <map>
#include <string>

// ---- Grids, and launches in macros ----

#define LAUNCH(kernel, blocks, threads, ...) kernel<<<blocks, threads>>>(__VA_ARGS__)
#define RANK(index, size) (index.x + size.x * (index.y + size.y * index.z))

__global__ void number(unsigned *out)
{
    unsigned block = RANK(blockIdx, gridDim), thread = RANK(threadIdx, blockDim);
    out[block * (blockDim.x * blockDim.y * blockDim.z) + thread] = block << 8 | thread; // both
}

static void grids()
{
    Array<unsigned> out(12 * 30);
    LAUNCH(number, dim3(2, 3, 2), dim3(5, 2, 3), out.data);
    std::vector<unsigned> got = out.read();
    for (unsigned i = 0; i < got.size(); i++) EXPECT(got[i] == (i / 30 << 8 | i % 30));
}

// ---- Shared and constant memory ----

__constant__ int weights[3];
__constant__ float half = 0.5f;
__device__ int launches;

__device__ int weighed(const int *row) { return row[0] * weights[0] + row[1] * weights[1] + row[2] * weights[2]; }

__device__ int from_the_other_end(int x)
{
    __shared__ int all[16];
    all[threadIdx.x] = x;
    __syncthreads();
    return all[15 - threadIdx.x];
}

__global__ void blur(const int *in, float *out)
{
    extern __shared__ int tile[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (int k = threadIdx.x; k < blockDim.x + 2; k += blockDim.x) tile[k] = in[i - threadIdx.x + k];
    __syncthreads();
    out[i] = from_the_other_end(weighed(tile + threadIdx.x) + weighed(in + i)) * half;
    if (i == 0) launches++;
}

static void memories()
{
    int given[] = {1, 10, 100}, counted;
    OK(cudaMemcpyToSymbol(weights, given, sizeof given));
    Array<int> in(counting<int>(34));
    Array<float> out(32);
    for (int i = 0; i < 2; i++) blur<<<2, 16, 18 * sizeof(int)>>>(in.data, out.data);
    std::vector<float> got = out.read();
    for (int i = 0; i < 32; i++) EXPECT(got[i] == 111 * (i ^ 15) + 210);
    OK(cudaMemcpyFromSymbol(&counted, launches, sizeof counted));
    EXPECT(counted == 2);
}

// ---- Templates and structs ----

struct Point {
    float x, y;

    __host__ __device__ Point(float x = 0, float y = 0) : x(x), y(y) {}
    __host__ __device__ Point operator+(const Point &other) const { return Point(x + other.x, y + other.y); }
    __device__ Point &operator*=(float scale)
    {
        x *= scale;
        y *= scale;
        return *this;
    }
    __device__ float size() const { return fabsf(x) + fabsf(y); }
};

template <class T> __device__ void exchange(T &a, T &b)
{
    T was = a;
    a = b;
    b = was;
}

namespace shapes {
__global__ void move(Point *points, Point by, float *sizes)
{
    Point p = points[threadIdx.x] + by;
    p *= 2;
    exchange(p.x, points[threadIdx.x].y);
    sizes[threadIdx.x] = p.size() + points[threadIdx.x].size();
}
}

template <class T, int Step> __global__ void advance(T *x) { x[threadIdx.x] += Step; }
template <class T> void advance_twice(T *x)
{
    advance<T, 1><<<1, 4>>>(x);
    advance<T, 10><<<1, 2>>>(x);
}

static __global__ void fill(int *x) { *x = 1; }
static __global__ void fill(double *x) { *x = 2; }

static void types()
{
    Array<Point> points({Point(1, 2), Point(-3, 4)});
    Array<float> sizes(2);
    shapes::move<<<1, 2>>>(points.data, Point(1, 1), sizes.data);
    EXPECT(sizes.read() == std::vector<float>({2 + 6 + 1 + 4, 4 + 10 + 3 + 4}));
    EXPECT(points.read()[1].y == -4);

    Array<int> whole(4);
    Array<double> real(4);
    fill<<<1, 1>>>(whole.data);
    fill<<<1, 1>>>(real.data);
    advance_twice(whole.data);
    advance_twice(real.data);
    EXPECT(whole.read() == std::vector<int>({12, 11, 1, 1}));
    EXPECT(real.read() == std::vector<double>({13, 11, 1, 1}));
}

// ---- Vectors, mathematics, bits and atomics ----

__device__ float3 operator*(float3 a, float s) { return make_float3(a.x * s, a.y * s, a.z * s); }

__global__ void widen(const float3 *in, float4 *out, uchar4 *colours)
{
    float3 v = in[threadIdx.x] * 2;
    out[threadIdx.x] = make_float4(v.x, sqrtf(v.y), max(v.z, 7.0f), __expf(0) + rsqrtf(4) + pow(v.x, 2));
    uchar4 colour = {1, 2, 3, (unsigned char)threadIdx.x};
    colours[threadIdx.x] = colour;
}

__global__ void bits(unsigned x, int *out)
{
    out[0] = __popc(x), out[1] = __clz(x), out[2] = __ffs(x), out[3] = __brev(x);
    out[4] = __umulhi(x, 1u << 30), out[5] = __float_as_int(1.0f), out[6] = __mul24(-3, 5);
    out[7] = min(-1, (int)x) + abs(-4) + __float2int_rn(2.5f);
    out[8] = x << (32 - threadIdx.x); // a count of the whole width leaves nothing
}

__global__ void tally(int *counts, float *sum, double *fine, unsigned long long *wide, unsigned *ring)
{
    __shared__ int here;
    __shared__ float halves;
    __shared__ double quarters;
    if (threadIdx.x == 0) here = 0, halves = 0, quarters = 0;
    __syncthreads();
    atomicAdd(&here, 1);
    atomicAdd(&halves, 0.5f);
    atomicAdd(&quarters, 0.25);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(counts, here + (int)halves - (int)(2 * quarters) + (halves != 20));
    atomicMax(&counts[1], (int)threadIdx.x);
    atomicOr(counts + 2, 1 << blockIdx.x);
    atomicCAS(&counts[3], 0, 7);
    atomicAdd(sum, 0.5f);
    atomicAdd(fine, 1 + 1.0 / (1 << 30));
    atomicAdd(wide, 1ull << 32);
    atomicInc(ring, 6);
}

// The first guess is a plain load, which is no race.
__global__ void multiply(int *product)
{
    for (int guess = *product, seen;; guess = seen)
        if ((seen = atomicCAS(product, guess, guess * (int)(threadIdx.x + 1))) == guess) break;
}

static void functions()
{
    Array<int> product(std::vector<int>(1, 1));
    multiply<<<1, 5>>>(product.data);
    EXPECT(product.read()[0] == 120);

    Array<float3> in({make_float3(1, 2, 3), make_float3(4, 8, 6)});
    Array<float4> out(2);
    Array<uchar4> colours(2);
    widen<<<1, 2>>>(in.data, out.data, colours.data);
    float4 v = out.read()[1];
    EXPECT(v.x == 8 && v.y == 4 && v.z == 12 && fabs(v.w - 65.5) < 1e-4 && out.read()[0].z == 7);
    EXPECT(colours.read()[1].z == 3 && colours.read()[1].w == 1);

    Array<int> found(9);
    bits<<<1, 1>>>(0xb0, found.data);
    EXPECT(found.read() == std::vector<int>({3, 24, 5, 0x0d000000, 0x2c, 0x3f800000, -15, 5, 0}));

    Array<int> counts(4);
    Array<float> sum(1);
    Array<double> fine(1);
    Array<unsigned long long> wide(1);
    Array<unsigned> ring(1);
    tally<<<3, 40>>>(counts.data, sum.data, fine.data, wide.data, ring.data);
    EXPECT(fine.read()[0] == 120 + 120.0 / (1 << 30));
    EXPECT(counts.read() == std::vector<int>({120, 39, 7, 7}));
    EXPECT(sum.read()[0] == 60 && wide.read()[0] == 120ull << 32 && ring.read()[0] == 120 % 7);
}

int main()
{
    std::map<std::string, void (*)()> parts = {
        {"grids", grids}, {"memories", memories}, {"types", types}, {"functions", functions}};
    for (auto &[name, part] : parts) part();
}
