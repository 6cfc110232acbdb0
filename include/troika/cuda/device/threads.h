/* A thread's place, barriers, and the functions of a warp.
 *
 * The functions named __troika_cuda_... have no bodies: src/front/cuda/dialect.c lowers them. Most
 * others are templates, so that a program's own definition of one is preferred. */
#pragma GCC system_header

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define TROIKA_DEVICE template <int = 0> __device__ inline
#define TROIKA_GENERIC template <class T> __device__ inline

template <class T> struct TroikaSame { typedef T Type; };
#define TROIKA_LIKE(T) typename TroikaSame<T>::Type

/* The body of a kernel's stand-in on the host. */
struct TroikaUnnamed {};
template <class T> const void *__troika_cuda_argument(const T &given) { return (const void *)__builtin_addressof(given); }
inline const void *__troika_cuda_argument(const TroikaUnnamed &) { return 0; }
template <class... T> void __troika_cuda_stand_in(void **tag, const char *name, const T &...given)
{
    const void *arguments[] = {__troika_cuda_argument(given)..., 0};
    troika_cuda_launch(tag, name, arguments, sizeof...(given));
}

/* A digest of the arguments' sizes, which the stand-in compares with the device's. */
template <class... T> struct TroikaSizes { static const unsigned long digest = 0; };
template <class T, class... Rest> struct TroikaSizes<T, Rest...> {
    static const unsigned long digest = TroikaSizes<Rest...>::digest * 65599 + sizeof(T);
};
template <class... T> TroikaSizes<T...> __troika_cuda_sizes(const T &...);

extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
static const int warpSize = 32;

void __troika_cuda_inline_ptx();
void __troika_cuda_barrier(long among);
void __troika_cuda_fence();
unsigned __troika_cuda_exchange(long among, bool truth);
unsigned __troika_cuda_exchange(long among, unsigned word);
unsigned __troika_cuda_exchange(long among, unsigned word, int lane);
template <class T> T __troika_cuda_atomic(const char *operation, bool is_signed, T *address, TROIKA_LIKE(T) operand);
template <class T> T __troika_cuda_atomic(const char *operation, bool is_signed, T *address, TROIKA_LIKE(T) expected, TROIKA_LIKE(T) operand);

__device__ inline unsigned __troika_rank() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
__device__ inline int __troika_lane() { return __troika_rank() % 32; }

__device__ inline void __syncthreads() { __troika_cuda_barrier(-1); }
TROIKA_DEVICE void __syncwarp(unsigned mask = ~0u) { __troika_cuda_barrier(mask); }
TROIKA_DEVICE void __threadfence() { __troika_cuda_fence(); }
TROIKA_DEVICE void __threadfence_block() { __troika_cuda_fence(); }
TROIKA_DEVICE void __threadfence_system() { __troika_cuda_fence(); }
TROIKA_DEVICE void __nanosleep(unsigned) {}
TROIKA_DEVICE void __trap() { __builtin_trap(); }

TROIKA_DEVICE int __syncthreads_count(int truth)
{
    __shared__ int count;
    count = 0;
    __syncthreads();
    if (truth) __troika_cuda_atomic("add", true, &count, 1);
    __syncthreads();
    int all = count;
    __syncthreads();
    return all;
}
TROIKA_DEVICE int __syncthreads_or(int truth) { return __syncthreads_count(truth) != 0; }
TROIKA_DEVICE int __syncthreads_and(int truth) { return __syncthreads_count(!truth) == 0; }

/* ---- Votes. A mask of 0 stands for the lanes that have come the same way. ---- */

TROIKA_DEVICE unsigned __troika_ballot(unsigned mask, int truth) { return __troika_cuda_exchange(mask, truth != 0); }
TROIKA_DEVICE unsigned __ballot_sync(unsigned mask, int truth) { return __troika_ballot(mask, truth) & mask; }
TROIKA_DEVICE int __any_sync(unsigned mask, int truth) { return __troika_ballot(mask, truth) != 0; }
TROIKA_DEVICE int __all_sync(unsigned mask, int truth) { return __troika_ballot(mask, !truth) == 0; }
TROIKA_DEVICE int __uni_sync(unsigned mask, int truth) { return __all_sync(mask, truth) | __all_sync(mask, !truth); }
TROIKA_DEVICE unsigned __activemask() { return __troika_ballot(0, 1); }
TROIKA_DEVICE unsigned __ballot(int truth) { return __troika_ballot(0, truth); }
TROIKA_DEVICE int __any(int truth) { return __any_sync(0, truth); }
TROIKA_DEVICE int __all(int truth) { return __all_sync(0, truth); }

/* ---- Shuffles ---- */

template <class To, class From> __device__ inline To __troika_bits(From from)
{
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

__device__ inline unsigned __troika_from_lane(unsigned mask, unsigned x, int lane) { return __troika_cuda_exchange(mask, x, lane); }
__device__ inline unsigned long __troika_from_lane(unsigned mask, unsigned long x, int lane)
{
    unsigned long low = __troika_from_lane(mask, (unsigned)x, lane);
    return low | (unsigned long)__troika_from_lane(mask, (unsigned)(x >> 32), lane) << 32;
}

/* A number is promoted first; anything else goes as its bytes. */
template <class T, bool = std::is_arithmetic<T>::value> struct TroikaShuffled { typedef T Type; };
template <class T> struct TroikaShuffled<T, true> { typedef decltype(+T()) Type; };
#define TROIKA_SHUFFLED template <class T> __device__ inline typename TroikaShuffled<T>::Type

TROIKA_SHUFFLED __troika_shuffle(unsigned mask, T x, int lane)
{
    typedef typename TroikaShuffled<T>::Type Value;
    typedef typename std::conditional<sizeof(Value) == 8, unsigned long, unsigned>::type Word;
    static_assert(sizeof(Value) <= 8, "a shuffle moves 8 bytes at most");
    Value value = x;
    Word word = 0;
    __builtin_memcpy(&word, &value, sizeof value);
    word = __troika_from_lane(mask, word, lane);
    __builtin_memcpy(&value, &word, sizeof value);
    return value;
}

TROIKA_SHUFFLED __shfl_sync(unsigned mask, T x, int lane, int width = 32)
{
    return __troika_shuffle(mask, x, (__troika_lane() & -width) + (lane & (width - 1)));
}
TROIKA_SHUFFLED __shfl_up_sync(unsigned mask, T x, unsigned distance, int width = 32)
{
    int lane = __troika_lane(), step = distance % 32;
    return __troika_shuffle(mask, x, (lane & (width - 1)) >= step ? lane - step : lane);
}
TROIKA_SHUFFLED __shfl_down_sync(unsigned mask, T x, unsigned distance, int width = 32)
{
    int lane = __troika_lane(), step = distance % 32;
    return __troika_shuffle(mask, x, (lane & (width - 1)) + step < width ? lane + step : lane);
}
TROIKA_SHUFFLED __shfl_xor_sync(unsigned mask, T x, int flipped, int width = 32)
{
    int lane = __troika_lane(), other = lane ^ (flipped & 31);
    return __troika_shuffle(mask, x, other <= (lane | (width - 1)) ? other : lane);
}
TROIKA_SHUFFLED __shfl(T x, int lane, int width = 32) { return __shfl_sync(0, x, lane, width); }
TROIKA_SHUFFLED __shfl_up(T x, unsigned distance, int width = 32) { return __shfl_up_sync(0, x, distance, width); }
TROIKA_SHUFFLED __shfl_down(T x, unsigned distance, int width = 32) { return __shfl_down_sync(0, x, distance, width); }
TROIKA_SHUFFLED __shfl_xor(T x, int flipped, int width = 32) { return __shfl_xor_sync(0, x, flipped, width); }

/* ---- Functions of all lanes ---- */

TROIKA_GENERIC unsigned __match_any_sync(unsigned mask, T x)
{
    auto own = +x;
    unsigned words[2] = {};
    __builtin_memcpy(words, &own, sizeof own);
    unsigned peers = __troika_cuda_exchange(mask, words[0]);
    return sizeof own == 8 ? peers & __troika_cuda_exchange(mask, words[1]) : peers;
}
TROIKA_GENERIC unsigned __match_all_sync(unsigned mask, T x, int *agree)
{
    unsigned peers = __match_any_sync(mask, x);
    *agree = peers == __troika_ballot(mask, 1);
    return *agree ? peers : 0;
}

/* Runs of lanes double in each step. All who are present in a run hold its total, so any one of them
 * can give it to the neighbouring run. */
#define TROIKA_REDUCE(name, combined) \
    TROIKA_GENERIC T __reduce_##name##_sync(unsigned mask, T x) \
    { \
        T all = x; \
        unsigned present = __troika_ballot(mask, 1); \
        for (int step = 0; step < 5; step++) { \
            int run = 1 << step, first = (__troika_lane() ^ run) & -run; \
            unsigned neighbours = present >> first & ((1u << run) - 1); \
            auto other = __troika_shuffle(mask, all, first + __builtin_ctz(neighbours | 1u << (run - 1))); \
            if (neighbours) all = combined; \
        } \
        return all; \
    }
TROIKA_REDUCE(add, (unsigned)all + other)
TROIKA_REDUCE(min, other < all ? other : all)
TROIKA_REDUCE(max, other > all ? other : all)
TROIKA_REDUCE(and, all & other)
TROIKA_REDUCE(or, all | other)
TROIKA_REDUCE(xor, all ^ other)

/* ---- Loads and stores with hints for caches ---- */

#define TROIKA_LOAD(name) TROIKA_GENERIC T name(const T *address) { return *address; }
#define TROIKA_STORE(name) TROIKA_GENERIC void name(T *address, TROIKA_LIKE(T) x) { *address = x; }
TROIKA_LOAD(__ldg) TROIKA_LOAD(__ldca) TROIKA_LOAD(__ldcg) TROIKA_LOAD(__ldcs) TROIKA_LOAD(__ldlu)
TROIKA_STORE(__stwb) TROIKA_STORE(__stcg) TROIKA_STORE(__stcs) TROIKA_STORE(__stwt)
