// Threads meet at shuffles, votes, matches and barriers wherever each of them calls one, as they do
// from compute capability 7.0 on. A lane that takes no part in a shuffle gives 0.
#include "expect.h"

const unsigned ALL = ~0u;
enum { THREADS = 72, BLOCKS = 2 }; // the third warp has 8 lanes

// Each thread runs the statements with its number as t, and must come to `expected`.
#define CASE(name, expected, ...)                                            \
    __device__ long long name##_result(int t, int *room) { __VA_ARGS__; }    \
    __global__ void name##_kernel(long long *out)                            \
    {                                                                        \
        __shared__ int room[THREADS];                                        \
        out[blockIdx.x * THREADS + threadIdx.x] = name##_result(threadIdx.x, room); \
    }                                                                        \
    void name()                                                              \
    {                                                                        \
        Array<long long> out(BLOCKS * THREADS);                              \
        name##_kernel<<<BLOCKS, THREADS>>>(out.data);                        \
        std::vector<long long> got = out.read();                             \
        for (int i = 0; i < BLOCKS * THREADS; i++) {                         \
            int t = i % THREADS, lane = t % 32, lanes = t < 64 ? 32 : 8;     \
            (void)lane, (void)lanes;                                         \
            EXPECT(got[i] == (expected));                                    \
        }                                                                    \
    }

__device__ __noinline__ long long from_neighbour(long long x)
{
    return __shfl_xor_sync(ALL, x, 1);
}

CASE(calls_in_branches, t % 2 ? -(t - 1LL) * (1LL << 33) : t + 8,
     if (t % 2) return from_neighbour(t + 7);
     return from_neighbour(-t * (1LL << 33)))

CASE(three_ways, (t % 3 + 1) * (long long)(0x49249249u << (3 - (t - lane) % 3) % 3 & ALL >> (32 - lanes)),
     switch (t % 3) {
     case 0: return __ballot_sync(ALL, 1);
     case 1: return 2LL * __ballot_sync(ALL, 0);
     default: return 3LL * __ballot_sync(ALL, 0);
     })

CASE(matches_and_sums, (t % 2 ? 1 : -1) * ((3LL << lane / 2 * 2) + lanes / 2 * 3),
     if (t % 2) {
         long long same = __match_any_sync(ALL, t / 2);
         return same + __reduce_add_sync(ALL, 1);
     }
     long long same = __match_any_sync(ALL, t >> 1);
     return -same - __reduce_add_sync(ALL, 2))

// Each lane makes three shuffles, and leaves the first loop for the second at its own time.
CASE(two_loops, 3 * (t ^ 1) + 300,
     int sum = 0, i = 0;
     for (; i < t % 4; i++) sum += __shfl_xor_sync(ALL, t + 100 * i, 1);
     for (; i < 3; i++) sum += __shfl_xor_sync(ALL, 100 * i + t, 1);
     return sum)

// Odd lanes come to the one shuffle an iteration before even ones.
CASE(one_loop, t % 2 ? 100 + t - 1 : t + 1,
     int got = 0;
     for (int i = 0; i < 2; i++)
         if (i != t % 2) got = __shfl_xor_sync(ALL, 100 * i + t, 1);
     return got)

CASE(warp_barriers, t % 2 ? t - 1 : -t - 1,
     int own[2] = {t, -t}, got;
     if (t % 2) {
         room[t] = own[t % 2];
         __syncwarp();
         got = room[t - 1];
     } else {
         room[t] = own[t % 2];
         __syncwarp();
         got = room[t + 1];
     }
     __syncthreads();
     return got)

// The first warp produces, and the others consume.
CASE(block_barriers, t < 32 ? 32 : 3 * lane + 3 + 32,
     int sum = 0;
     if (t < 32) {
         for (int i = 0; i < 3; i++) {
             room[t] = t + i;
             __syncthreads();
             __syncthreads();
         }
         return __syncthreads_count(1);
     }
     for (int i = 0; i < 3; i++) {
         __syncthreads();
         sum += room[t % 32];
         __syncthreads();
     }
     return sum + __syncthreads_count(0))

// Masks tell two meetings apart, and nobody waits for a lane that has ended.
CASE(masks, lane % 4 == 3 ? -1LL : lane % 4 == 1 ? 0x22222222 & ALL >> (32 - lanes) : t ^ 2,
     if (t % 4 == 3) return -1;
     if (t % 4 == 0) return __shfl_xor_sync(0x55555555, t, 2);
     if (t % 4 == 1) return __ballot_sync(0xaaaaaaaa, 1);
     return __shfl_xor_sync(0x55555555, t, 2))

// The last step of NVIDIA's reduction sample, after a shuffle of all lanes.
CASE(absent_lanes, lane == 0 ? 4 * t + 10 : 0,
     int sum = __shfl_xor_sync(ALL, t + 1, 1);
     unsigned few = __ballot_sync(ALL, t % 32 < 4);
     if (t % 32 < 4)
         for (int by = 16; by; by /= 2) sum += __shfl_down_sync(few, sum, by);
     return t % 32 ? 0 : sum)

CASE(ended_lanes, lane < 2 ? t + 3 : 0,
     int x = __shfl_sync(ALL, t + 1, t);
     if (t % 32 >= 4) return 0;
     return __shfl_down_sync(ALL, x, 2))

CASE(missing_lanes, t < 64 ? t - lane + 21 : 0, return __shfl_sync(ALL, t + 1, 20))

int main()
{
    calls_in_branches();
    three_ways();
    matches_and_sums();
    two_loops();
    one_loop();
    warp_barriers();
    block_barriers();
    masks();
    absent_lanes();
    ended_lanes();
    missing_lanes();
}
