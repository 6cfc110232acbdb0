/* Cooperative groups up to the size of a block. A grid can be counted, but not waited for. */
#pragma once
#pragma GCC system_header

#include "cuda_runtime.h"

namespace cooperative_groups {

struct thread_block {
    __device__ static void sync() { __syncthreads(); }
    __device__ static unsigned thread_rank() { return __troika_rank(); }
    __device__ static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
    __device__ static unsigned num_threads() { return size(); }
    __device__ static dim3 group_index() { return blockIdx; }
    __device__ static dim3 thread_index() { return threadIdx; }
    __device__ static dim3 dim_threads() { return blockDim; }
    __device__ static dim3 group_dim() { return blockDim; }
};
__device__ inline thread_block this_thread_block() { return thread_block(); }

struct grid_group {
    typedef unsigned long long Count;
    void sync() const = delete; /* end the kernel, and launch another */
    __device__ static Count block_rank() { return blockIdx.x + gridDim.x * (blockIdx.y + (Count)gridDim.y * blockIdx.z); }
    __device__ static Count num_blocks() { return (Count)gridDim.x * gridDim.y * gridDim.z; }
    __device__ static Count thread_rank() { return block_rank() * thread_block::size() + __troika_rank(); }
    __device__ static Count size() { return num_blocks() * thread_block::size(); }
    __device__ static Count num_threads() { return size(); }
};
__device__ inline grid_group this_grid() { return grid_group(); }

template <unsigned Size, class Parent = void> struct thread_block_tile {
    static_assert(Size <= 32 && !(Size & (Size - 1)), "a tile is a warp, or a half, a quarter... of one");
    unsigned parent_size;

    __device__ static unsigned __first() { return __troika_lane() & -Size; }
    __device__ static unsigned __mask() { return Size == 32 ? ~0u : ~0u >> (32 - Size) << __first(); }

    __device__ static constexpr unsigned size() { return Size; }
    __device__ static constexpr unsigned num_threads() { return Size; }
    __device__ static unsigned thread_rank() { return __troika_rank() % Size; }
    __device__ unsigned meta_group_rank() const { return __troika_rank() % parent_size / Size; }
    __device__ unsigned meta_group_size() const { return (parent_size + Size - 1) / Size; }
    __device__ static void sync() { __syncwarp(__mask()); }
    __device__ static unsigned ballot(int truth) { return __ballot_sync(__mask(), truth) >> __first(); }
    __device__ static int any(int truth) { return __any_sync(__mask(), truth); }
    __device__ static int all(int truth) { return __all_sync(__mask(), truth); }
    template <class T> __device__ static T shfl(T x, int rank) { return __shfl_sync(__mask(), x, rank, Size); }
    template <class T> __device__ static T shfl_up(T x, unsigned by) { return __shfl_up_sync(__mask(), x, by, Size); }
    template <class T> __device__ static T shfl_down(T x, unsigned by) { return __shfl_down_sync(__mask(), x, by, Size); }
    template <class T> __device__ static T shfl_xor(T x, unsigned flipped) { return __shfl_xor_sync(__mask(), x, flipped, Size); }
};
template <unsigned Size, class Parent> __device__ inline thread_block_tile<Size> tiled_partition(const Parent &parent)
{
    return {parent.size()};
}

struct coalesced_group {
    unsigned lanes;

    __device__ unsigned size() const { return __popc(lanes); }
    __device__ unsigned num_threads() const { return size(); }
    __device__ unsigned thread_rank() const { return __popc(lanes & ((1u << __troika_lane()) - 1)); }
    __device__ void sync() const { __syncwarp(lanes); }
    __device__ int any(int truth) const { return __any_sync(lanes, truth); }
    __device__ int all(int truth) const { return __all_sync(lanes, truth); }
    template <class T> __device__ T shfl(T x, unsigned rank) const
    {
        unsigned rest = lanes;
        for (unsigned i = 0; i < rank % size(); i++) rest &= rest - 1;
        return __shfl_sync(lanes, x, __ffs(rest) - 1);
    }
};
__device__ inline coalesced_group coalesced_threads() { return {__activemask()}; }

template <class Group> __device__ inline void sync(const Group &group) { group.sync(); }

#define TROIKA_COMBINER(name, value) \
    template <class T> struct name { __device__ T operator()(T a, T b) const { return value; } };
TROIKA_COMBINER(plus, a + b)    TROIKA_COMBINER(less, b < a ? b : a) TROIKA_COMBINER(greater, a < b ? b : a)
TROIKA_COMBINER(bit_and, a & b) TROIKA_COMBINER(bit_or, a | b)       TROIKA_COMBINER(bit_xor, a ^ b)

template <unsigned Size, class T, class Combiner>
__device__ inline T reduce(const thread_block_tile<Size> &tile, T x, Combiner combine)
{
#pragma unroll
    for (unsigned flipped = Size / 2; flipped; flipped /= 2) x = combine(x, tile.shfl_xor(x, flipped));
    return x;
}

template <unsigned Size, class T, class Combiner = plus<T>>
__device__ inline T inclusive_scan(const thread_block_tile<Size> &tile, T x, Combiner combine = Combiner())
{
#pragma unroll
    for (unsigned by = 1; by < Size; by *= 2) {
        T earlier = tile.shfl_up(x, by);
        if (tile.thread_rank() >= by) x = combine(earlier, x);
    }
    return x;
}

template <unsigned Size, class T, class Combiner = plus<T>>
__device__ inline T exclusive_scan(const thread_block_tile<Size> &tile, T x, Combiner combine = Combiner())
{
    T earlier = tile.shfl_up(inclusive_scan(tile, x, combine), 1);
    return tile.thread_rank() ? earlier : T();
}

} /* namespace cooperative_groups */
