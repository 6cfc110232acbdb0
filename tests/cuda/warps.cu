// Shuffles and votes, and code that counts on a warp's keeping in step.
#include "expect.h"

const unsigned ALL = ~0u;

template <class T> __device__ T warp_sum(T x)
{
    for (int distance = 16; distance; distance /= 2) x += __shfl_down_sync(ALL, x, distance);
    return x;
}

__global__ void sums(const double *in, double *out)
{
    __shared__ double parts[32];
    double sum = warp_sum(in[blockIdx.x * blockDim.x + threadIdx.x]);
    if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x >= 32) return;
    sum = warp_sum(threadIdx.x < blockDim.x / 32 ? parts[threadIdx.x] : 0);
    if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

enum { ANSWERS = 13 };

__global__ void lanes(unsigned *all)
{
    int t = threadIdx.x + 16 * threadIdx.y;
    unsigned *out = all + t * ANSWERS, odd = __ballot_sync(ALL, t % 2);
    out[0] = __shfl_sync(ALL, t, 3, 8);
    out[1] = __shfl_up_sync(ALL, t, 2);
    out[2] = __shfl_xor_sync(ALL, t * 0.5f, 5) * 2;
    out[3] = odd;
    out[4] = __any_sync(ALL, t == 40) + 2 * __all_sync(ALL, t < 40);
    out[5] = t % 2 ? __shfl_xor_sync(odd, t, 2) : 0;
    out[6] = __syncthreads_count(t % 3 == 0);
    out[7] = __match_any_sync(ALL, t / 4);
    out[8] = __match_any_sync(ALL, (unsigned long long)(t / 4) << 32 | t % 2);
    out[9] = t % 2 ? __match_any_sync(odd, t / 8) : 0;
    out[10] = __reduce_add_sync(ALL, t);
    out[11] = __reduce_min_sync(ALL, 40 - t);
    out[12] = t % 2 ? __reduce_add_sync(odd, t) : 0;
}

__global__ void in_step(int *out)
{
    __shared__ int room[64];
    volatile int *s = room;
    int t = threadIdx.x;
    s[t] = t;
    __syncthreads();
    if (t < 32) {
        s[t] += s[t + 32], s[t] += s[t + 16], s[t] += s[t + 8];
        s[t] += s[t + 4], s[t] += s[t + 2], s[t] += s[t + 1];
    }
    if (t == 0) *out = s[0];
}

// No barrier is written in these, as in much code that was only ever run on GPUs.
__global__ void unsaid_steps(int *out)
{
    __shared__ int tile[4][8], order[32];
    int t = threadIdx.x;
    tile[t / 8][t % 8] = t;
    order[t] = tile[t % 4][t / 4];
    __syncthreads();
    int *all = &tile[0][0];
    all[order[t]] = all[t];
    __syncthreads();
    out[t] = all[t];
    if (t == 0) out[32] = out[1] + out[31];
}

int main()
{
    Array<int> moved(33);
    unsaid_steps<<<1, 32>>>(moved.data);
    for (int t = 0; t < 32; t++) EXPECT(moved.read()[t % 4 * 8 + t / 4] == t);
    EXPECT(moved.read()[32] == 4 + 31);

    Array<unsigned> answers(64 * ANSWERS);
    lanes<<<1, dim3(16, 4)>>>(answers.data);
    std::vector<unsigned> all = answers.read();
    for (unsigned t = 0; t < 64; t++) {
        const unsigned *got = &all[t * ANSWERS];
        EXPECT(got[0] == t / 8 * 8 + 3);
        EXPECT(got[1] == (t % 32 < 2 ? t : t - 2));
        EXPECT(got[2] == (t ^ 5));
        EXPECT(got[3] == 0xaaaaaaaa);
        EXPECT(got[4] == (t < 32 ? 2 : 1));
        EXPECT(got[5] == (t % 2 ? t ^ 2 : 0));
        EXPECT(got[6] == 22);
        EXPECT(got[7] == 15u << t % 32 / 4 * 4);
        EXPECT(got[8] == 5u << (t % 32 / 4 * 4 + t % 2));
        EXPECT(got[9] == (t % 2 ? 0xaau << t % 32 / 8 * 8 : 0));
        EXPECT(got[10] == (t < 32 ? 496 : 1520));
        EXPECT((int)got[11] == (t < 32 ? 9 : -23));
        EXPECT(got[12] == (t % 2 == 0 ? 0 : t < 32 ? 256 : 768));
    }

    Array<int> total(1);
    in_step<<<1, 64>>>(total.data);
    EXPECT(total.read()[0] == 63 * 32);
}
