// Half floats, packed integers, complex numbers and cooperative groups, against values worked out
// by hand.
#include <assert.h>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace cg = cooperative_groups;

__managed__ float got[8];

__global__ void narrow(float one)
{
    __half big = __float2half(2048 * one);
    got[0] = __half2float(__hadd(big, __float2half(3 * one))); // a tie, which goes to even
    __half2 pair = __floats2half2_rn(1.5f * one, -2 * one);
    got[1] = __high2float(__hfma2(pair, pair, pair));
    got[2] = __bfloat162float(__float2bfloat16(257 * one));
    got[3] = isinf(__half2float(__float2half(65520 * one)));
    cuFloatComplex z = make_cuFloatComplex(3 * one, 4 * one);
    got[4] = cuCimagf(cuCmulf(z, z)) + cuCabsf(z);
    __half tie = __float2half(-2.5f * one);
    assert(__half2int_rn(tie) == -2 && __half2int_rd(tie) == -3 && __half2uint_rz(tie) == 0);
    assert(__bfloat162int_ru(__float2bfloat16(2.25f * one)) == 3);
    assert(__half2short_rz(__float2half(40000 * one)) == 32767);
}

enum { FINITE_HALVES = 0x7c00, SIGN = 0x8000 };

__managed__ int misrounded;

// A finite half comes back as it was, and the middle between it and the next goes to the even one.
__global__ void every_half()
{
    unsigned size = blockIdx.x * blockDim.x + threadIdx.x, bits = size | blockIdx.y * SIGN;
    float step = ldexpf(blockIdx.y ? -1 : 1, max((int)size >> 10, 1) - 25);
    float exact = step * (size < 1024 ? size : size % 1024 + 1024);
    if (__half2float(__ushort_as_half(bits)) != exact ||
        __half_as_ushort(__float2half(exact)) != bits ||
        __half_as_ushort(__float2half(exact + step / 2)) != bits + bits % 2)
        atomicAdd(&misrounded, 1);
}

// Between a sixteenth and 16 in size, so that a double holds the exact result of each operation.
template <class T> __device__ T scrambled(unsigned n)
{
    n *= 2654435761u;
    return T(ldexpf(1 + (n >> 20) / 4096.0f, (int)(n >> 8 & 7) - 4) * (n & 128 ? -1 : 1));
}

template <class T> __device__ bool is_rounded(T found, double exact)
{
    return (float)found == (float)T(exact) && signbit((float)found) == signbit(exact);
}

template <class T, class Pair> __global__ void arithmetic()
{
    unsigned n = 3 * (blockIdx.x * blockDim.x + threadIdx.x);
    T a = scrambled<T>(n), b = n % 5 ? scrambled<T>(n + 1) : T(0.0f), c = scrambled<T>(n + 2);
    double x = (float)a, y = (float)b, z = (float)c;
    Pair ab(a, b), bc(b, c), ca(c, a), fused = __hfma2(ab, bc, ca);
    if (!is_rounded(a + b, x + y) || !is_rounded(a - b, x - y) || !is_rounded(a * b, x * y) ||
        !is_rounded(__hfma(a, b, c), x * y + z) || !is_rounded((ab + bc).y, y + z) ||
        !is_rounded((ab - bc).y, y - z) || !is_rounded((ab * bc).y, y * z) ||
        !is_rounded(fused.x, x * y + z) || !is_rounded(fused.y, y * z + x))
        atomicAdd(&misrounded, 1);
}

__global__ void packed(unsigned a, unsigned b)
{
    assert(__vadd4(a, b) == 0x8000007f && __vaddss4(a, b) == 0x7f00807f);
    bool is_a, is_low_a;
    assert(__vimax3_s32(a, b, -1) == (int)a && __vimin3_u16x2(a, b, 0x0200ffff) == 0x01018005);
    assert(__viaddmax_s32(a, b, -5) == -5 && __viaddmin_s16x2_relu(a, b, 0x00030900) == 0x007f);
    assert(__vibmax_s16x2(a, b, &is_a, &is_low_a) == 0x7fff807a && is_a && !is_low_a);
    assert(__vaddus4(a, b) == 0x80ffff7f && __vsubus2(a, b) == 0x7efe0000);
    assert(__vmaxs4(a, b) == 0x7f01807a && __vcmpgtu4(a, b) == 0xffff0000);
    assert(__vsadu4(a, b) == 126 + 254 + 117 && __vabsss4(a) == 0x7f017f05);
}

__global__ void groups()
{
    cg::thread_block block = cg::this_thread_block();
    auto tile = cg::tiled_partition<16>(block);
    int sum = cg::reduce(tile, (int)block.thread_rank(), cg::plus<int>());
    int next = tile.shfl_down((int)block.thread_rank(), 1);
    block.sync();
    if (block.thread_rank() == 47) got[5] = sum, got[6] = next, got[7] = tile.thread_rank();
}

int main()
{
    narrow<<<1, 1>>>(1);
    packed<<<1, 1>>>(0x7fff8005, 0x0101807a);
    groups<<<1, 64>>>();
    every_half<<<dim3(FINITE_HALVES / 256, 2), 256>>>();
    arithmetic<__half, __half2><<<16, 256>>>();
    arithmetic<__nv_bfloat16, __nv_bfloat162><<<16, 256>>>();
    assert(cudaDeviceSynchronize() == cudaSuccess);
    assert(misrounded == 0);
    const float expected[] = {2052, 2, 256, 1, 29, 632, 47, 15};
    for (int i = 0; i < 8; i++) assert(got[i] == expected[i]);
}
