// An argument may have 65,536 bytes, and a kernel more arguments than any device takes at once.
// Each thread has its own copy, and each launch the value of its time.
#include "../cuda/expect.h"

enum { THREADS = 8 };

struct Weights {
    float of[2000];
};

struct Base {
    int *out;
};

struct Largest : Base {
    unsigned char bytes[65536 - sizeof(Base)];
    __device__ int at(int i) const { return bytes[i]; }
};

struct Columns {
    int *of[150];
    double scales[600];
};

struct Places {
    int *of[150];
};

struct Scales {
    double of[450];
};

__global__ void pick(Weights w, float *out) { out[threadIdx.x] += w.of[threadIdx.x * 285]; }

__global__ void change(int step, Weights w, float *out)
{
    float *own = &w.of[step];
    *own += threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = w.of[7] + w.of[1999];
}

__global__ void ends(Largest a, Weights w)
{
    a.out[threadIdx.x] = a.at(sizeof a.bytes - 1 - threadIdx.x) + w.of[threadIdx.x];
}

__global__ void scale(Columns c) { *c.of[threadIdx.x * 21] = c.scales[threadIdx.x * 85]; }

__global__ void add(Places p, Scales s) { *p.of[threadIdx.x * 21] += s.of[threadIdx.x * 64]; }

int main()
{
    static Weights w;
    Array<float> sums(THREADS), changed(THREADS);
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 2000; i++) w.of[i] = i * round;
        pick<<<1, THREADS>>>(w, sums.data);
    }
    change<<<1, THREADS>>>(7, w, changed.data);
    for (int t = 0; t < THREADS; t++)
        EXPECT(sums.read()[t] == 3 * 285 * t && changed.read()[t] == 14 + t + 3998);

    static Columns c;
    Array<int> cells(150);
    for (int i = 0; i < 150; i++) c.of[i] = cells.data + i;
    for (int i = 0; i < 600; i++) c.scales[i] = i;
    scale<<<1, THREADS>>>(c);
    for (int t = 0; t < THREADS; t++) EXPECT(cells.read()[21 * t] == 85 * t);

    static Places p;
    static Scales s;
    for (int i = 0; i < 150; i++) p.of[i] = c.of[i];
    for (int i = 0; i < 450; i++) s.of[i] = i;
    add<<<1, THREADS>>>(p, s);
    for (int t = 0; t < THREADS; t++) EXPECT(cells.read()[21 * t] == (85 + 64) * t);

    static Largest a;
    OK(cudaMallocManaged(&a.out, THREADS * sizeof(int)));
    for (int t = 0; t < THREADS; t++) a.bytes[sizeof a.bytes - 1 - t] = 100 + t;
    ends<<<1, THREADS>>>(a, w);
    OK(cudaDeviceSynchronize());
    for (int t = 0; t < THREADS; t++) EXPECT(a.out[t] == 100 + 3 * t);
}
