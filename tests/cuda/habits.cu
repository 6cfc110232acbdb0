// What authors do for a GPU's speed, and what the optimiser must not undo.
#include "expect.h"

#include <math.h>

enum { ROWS = 8, ROW = 9, MANY = 1 << 17, BLOCKS = 80 };

// Only some rows start where a float4 may.
__global__ void double_rows(const float *in, float *out, const int *starts)
{
    int start = starts[threadIdx.x];
    if (start < 0) return;
    in += start, out += start;
    if ((size_t)in % sizeof(float4) == 0) {
        float4 v = *(const float4 *)in;
        *(float4 *)out = make_float4(2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w);
    } else {
        for (int i = 0; i < 4; i++) out[i] = 2 * in[i];
    }
}

__global__ void turn(float *x)
{
    float sine, cosine;
    sincosf(x[threadIdx.x], &sine, &cosine);
    x[threadIdx.x] = sine * cosine + 2 * sine;
}

__global__ void count_ones(int *counts, unsigned n)
{
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        counts[i] = __popc(i);
}

__global__ void count_halvings(int *x)
{
    int *own = &x[threadIdx.y * ROW + threadIdx.x], steps = 0;
    while (*own >> steps) steps++;
    *own = steps;
}

int main()
{
    std::vector<int> starts = {-1};
    for (int row = 1; row < ROWS; row++) starts.push_back(row * ROW);
    Array<float> in(counting<float>(ROWS * ROW)), out(ROWS * ROW);
    double_rows<<<1, ROWS>>>(in.data, out.data, Array<int>(starts).data);
    std::vector<float> got = out.read();
    for (int i = 0; i < ROWS * ROW; i++) EXPECT(got[i] == (i >= ROW && i % ROW < 4 ? 2 * i : 0));

    turn<<<1, ROWS>>>(in.data);
    got = in.read();
    for (int i = 0; i < ROWS; i++) EXPECT(fabs(got[i] - sin(i) * (cos(i) + 2)) < 1e-5);

    Array<int> counts(MANY), halved(counting<int>(ROWS * ROW));
    count_ones<<<BLOCKS, 255>>>(counts.data, MANY);
    std::vector<int> found = counts.read();
    for (int i = 0; i < MANY; i++) EXPECT(found[i] == __builtin_popcount(i));

    count_halvings<<<1, dim3(ROW, ROWS)>>>(halved.data);
    found = halved.read();
    for (int i = 1; i < ROWS * ROW; i++) EXPECT(found[i] == 32 - __builtin_clz(i));
}
