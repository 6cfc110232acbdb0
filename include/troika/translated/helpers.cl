/* What CUDA's device code has and OpenCL C lacks. The translator copies the parts that a program
 * needs; src/translate/device/helpers.c says how they are marked. */

//: double
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

//: atom_add atom_sub atom_xchg atom_cmpxchg
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

//: atom_min atom_max atom_and atom_or atom_xor
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

//: NULL
#ifndef NULL
#define NULL 0
#endif

//: assert
/* The host reads the flag when it waits. There is none under NDEBUG. */
#define assert(truth)                \
    (!ocl_assert_failed || (truth)   \
         ? 0                         \
         : (atomic_xchg(ocl_assert_failed, 1), printf("assertion failed: %s\n", #truth)))

//: RAND_MAX INT32_MAX INT32_MIN UINT32_MAX INT64_MAX INT64_MIN UINT64_MAX LLONG_MAX LLONG_MIN ULLONG_MAX SIZE_MAX
#define RAND_MAX INT_MAX
#define INT32_MAX INT_MAX
#define INT32_MIN INT_MIN
#define UINT32_MAX UINT_MAX
#define INT64_MAX LONG_MAX
#define INT64_MIN LONG_MIN
#define UINT64_MAX ULONG_MAX
#define LLONG_MAX LONG_MAX
#define LLONG_MIN LONG_MIN
#define ULLONG_MAX ULONG_MAX
#define SIZE_MAX ULONG_MAX

//: INT8_MAX INT8_MIN UINT8_MAX INT16_MAX INT16_MIN UINT16_MAX
#define INT8_MAX SCHAR_MAX
#define INT8_MIN SCHAR_MIN
#define UINT8_MAX UCHAR_MAX
#define INT16_MAX SHRT_MAX
#define INT16_MIN SHRT_MIN
#define UINT16_MAX USHRT_MAX

//: UINT64_C INT64_C UINT32_C
#define UINT64_C(digits) digits##UL
#define INT64_C(digits) digits##L
#define UINT32_C(digits) digits##U

//: TYPE1_t make_TYPE1
typedef struct { TYPE x; } TYPE1_t;
static TYPE1_t make_TYPE1(TYPE x) { return (TYPE1_t){x}; }

//: TYPE3_t make_TYPE3
/* OpenCL's own TYPE3 takes the room of four. */
typedef struct { TYPE x, y, z; } TYPE3_t;
static TYPE3_t make_TYPE3(TYPE x, TYPE y, TYPE z) { return (TYPE3_t){x, y, z}; }

//: TYPE4_t make_TYPE4
/* OpenCL's own TYPE4 is aligned more strictly than the host's. */
typedef struct __attribute__((aligned(16))) { TYPE x, y, z, w; } TYPE4_t;
static TYPE4_t make_TYPE4(TYPE x, TYPE y, TYPE z, TYPE w) { return (TYPE4_t){x, y, z, w}; }

//: local_ids
#define local_ids() make_uint3(get_local_id(0), get_local_id(1), get_local_id(2))

//: group_ids
#define group_ids() make_uint3(get_group_id(0), get_group_id(1), get_group_id(2))

//: local_sizes
#define local_sizes() make_uint3(get_local_size(0), get_local_size(1), get_local_size(2))

//: group_counts
#define group_counts() make_uint3(get_num_groups(0), get_num_groups(1), get_num_groups(2))

//: memcpy_SPACE_FROM
static void memcpy_SPACE_FROM(__SPACE void *to, __FROM const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++) ((__SPACE char *)to)[i] = ((__FROM const char *)from)[i];
}

//: memset_SPACE
static void memset_SPACE(__SPACE void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++) ((__SPACE char *)to)[i] = byte;
}

//: add_by_swaps_float_SPACE
static float add_by_swaps_float_SPACE(volatile __SPACE float *sum, float x)
{
    for (uint old = as_uint(*sum), seen;; old = seen) {
        seen = atomic_cmpxchg((volatile __SPACE uint *)sum, old, as_uint(as_float(old) + x));
        if (seen == old) return as_float(old);
    }
}

//: add_by_swaps_double_SPACE
static double add_by_swaps_double_SPACE(volatile __SPACE double *sum, double x)
{
    for (ulong old = as_ulong(*sum), seen;; old = seen) {
        seen = atom_cmpxchg((volatile __SPACE ulong *)sum, old, as_ulong(as_double(old) + x));
        if (seen == old) return as_double(old);
    }
}

//: atomic_add_float_global
#ifdef __NV_CL_C_VERSION /* whose hardware has it, and is far quicker so */
static float atomic_add_float_global(volatile __global float *sum, float x)
{
    float old;
    asm volatile("atom.global.add.f32 %0, [%1], %2;" : "=f"(old) : "l"(sum), "f"(x) : "memory");
    return old;
}
#else
#define atomic_add_float_global add_by_swaps_float_global
#endif

//: atomic_add_double_global
#ifdef OCL_NVIDIA_ADDS_DOUBLES /* where a loop would take thousands of turns on a busy sum */
static double atomic_add_double_global(volatile __global double *sum, double x)
{
    double old;
    asm volatile("atom.global.add.f64 %0, [%1], %2;" : "=d"(old) : "l"(sum), "d"(x) : "memory");
    return old;
}
#else
#define atomic_add_double_global add_by_swaps_double_global
#endif

//: atomic_add_float_local
#ifdef __NV_CL_C_VERSION /* whose own loop lets fewer threads try at once */
static float atomic_add_float_local(volatile __local float *sum, float x)
{
    float old;
    asm volatile("atom.shared.add.f32 %0, [%1], %2;" : "=f"(old) : "l"((ulong)sum), "f"(x) : "memory");
    return old;
}
#else
#define atomic_add_float_local add_by_swaps_float_local
#endif

//: atomic_add_double_local
#ifdef OCL_NVIDIA_ADDS_DOUBLES
static double atomic_add_double_local(volatile __local double *sum, double x)
{
    double old;
    asm volatile("atom.shared.add.f64 %0, [%1], %2;" : "=d"(old) : "l"((ulong)sum), "d"(x) : "memory");
    return old;
}
#else
#define atomic_add_double_local add_by_swaps_double_local
#endif

//: atomic_add_float_SPACE
#define atomic_add_float_SPACE add_by_swaps_float_SPACE

//: atomic_add_double_SPACE
#define atomic_add_double_SPACE add_by_swaps_double_SPACE

//: atomic_wrap_inc_uint_SPACE
static uint atomic_wrap_inc_uint_SPACE(volatile __SPACE uint *count, uint most)
{
    for (uint old = *count, seen;; old = seen) {
        seen = atomic_cmpxchg(count, old, old >= most ? 0 : old + 1);
        if (seen == old) return old;
    }
}

//: atomic_wrap_dec_uint_SPACE
static uint atomic_wrap_dec_uint_SPACE(volatile __SPACE uint *count, uint most)
{
    for (uint old = *count, seen;; old = seen) {
        seen = atomic_cmpxchg(count, old, old == 0 || old > most ? most : old - 1);
        if (seen == old) return old;
    }
}

//: WORD_of_REAL
/* It saturates. A NaN gives the top bit alone, unless both types have 32 bits. */
static WORD WORD_of_REAL(REAL x)
{
    if (isnan(x)) return sizeof(WORD) + sizeof(REAL) > 8 ? (WORD)1 << (8 * sizeof(WORD) - 1) : 0;
    return convert_WORD_sat(x);
}

//: WORD_of_REAL_rte WORD_of_REAL_rtz WORD_of_REAL_rtp WORD_of_REAL_rtn
static WORD WORD_of_REAL_rte(REAL x) { return WORD_of_REAL(rint(x)); }
static WORD WORD_of_REAL_rtz(REAL x) { return WORD_of_REAL(x); }
static WORD WORD_of_REAL_rtp(REAL x) { return WORD_of_REAL(ceil(x)); }
static WORD WORD_of_REAL_rtn(REAL x) { return WORD_of_REAL(floor(x)); }

//: quotient_WORD modulo_WORD
#ifdef __NV_CL_C_VERSION
static WORD quotient_WORD(WORD x, WORD y) { return x / y; }
static WORD modulo_WORD(WORD x, WORD y) { return x % y; }
#else
/* As on NVIDIA's hardware, dividing by 0 sets all bits, and the least number over -1 is itself. */
static WORD quotient_WORD(WORD x, WORD y) { return !y ? -1 : y < 0 && y == -1 ? -(ulong)x : x / y; }
static WORD modulo_WORD(WORD x, WORD y) { return !y ? -1 : y < 0 && y == -1 ? 0 : x % y; }
#endif

//: shift_left_WORD shift_right_WORD
/* A count of the width or more moves all bits out, where OpenCL's would wrap. */
static WORD shift_left_WORD(WORD x, uint by) { return by < 8 * sizeof x ? x << by : 0; }
static WORD shift_right_WORD(WORD x, uint by) { return by < 8 * sizeof x ? x >> by : x < 0 ? -1L : 0; }

//: multiply_WORD24
/* Only the low 24 bits count. */
static WORD multiply_WORD24(WORD x, WORD y) { return mul24(x << 8 >> 8, y << 8 >> 8); }

//: count_ones
static int count_ones(ulong x) { return popcount(x); }

//: count_ones32
static int count_ones32(uint x) { return popcount(x); }

//: leading_zeros64
static int leading_zeros64(long x) { return clz(x); }

//: first_one
/* The place of the lowest bit that is set, from 1; or 0. */
static int first_one(long x) { return 64 - clz((ulong)x & -(ulong)x); }

//: reverse_bits
static uint reverse_bits(uint x)
{
    x = (x >> 1 & 0x55555555) | (x & 0x55555555) << 1;
    x = (x >> 2 & 0x33333333) | (x & 0x33333333) << 2;
    x = (x >> 4 & 0x0f0f0f0f) | (x & 0x0f0f0f0f) << 4;
    return as_uint(as_uchar4(x).wzyx);
}

//: reverse_bits64
static ulong reverse_bits64(ulong x) { return upsample(reverse_bits(x), reverse_bits(x >> 32)); }

//: pick_bytes
static uint pick_bytes(uint low, uint high, uint picks)
{
    uchar4 which = (uchar4)(picks, picks >> 4, picks >> 8, picks >> 12);
    return as_uint(shuffle2(as_uchar4(low), as_uchar4(high), which));
}

//: funnel_left
static uint funnel_left(uint low, uint high, uint by) { return upsample(high, low) << by % 32 >> 32; }

//: funnel_right
static uint funnel_right(uint low, uint high, uint by) { return upsample(high, low) >> by % 32; }

//: saturate_float
static float saturate_float(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }

//: fence_for_all_groups
#ifdef __NV_CL_C_VERSION /* whose mem_fence orders accesses only within a group */
#define fence_for_all_groups() asm volatile("membar.gl;" ::: "memory")
#else
#define fence_for_all_groups() mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

//: ALONE_float ALONE_double
/* The result is rounded by itself, and the operation never fused with another. */
#ifdef __NV_CL_C_VERSION /* whose assembler fuses whatever names no rounding */
#define ALONE_float(name, op) float z; asm(name ".rn.f32 %0, %1, %2;" : "=f"(z) : "f"(x), "f"(y)); return z
#define ALONE_double(name, op) double z; asm(name ".rn.f64 %0, %1, %2;" : "=d"(z) : "d"(x), "d"(y)); return z
#else
#define ALONE_float(name, op) volatile float a = x, b = y, z = a op b; return z
#define ALONE_double(name, op) volatile double a = x, b = y, z = a op b; return z
#endif

//: add_TYPE_alone sub_TYPE_alone mul_TYPE_alone div_TYPE_alone rcp_TYPE_alone
static TYPE add_TYPE_alone(TYPE x, TYPE y) { ALONE_TYPE("add", +); }
static TYPE sub_TYPE_alone(TYPE x, TYPE y) { ALONE_TYPE("sub", -); }
static TYPE mul_TYPE_alone(TYPE x, TYPE y) { ALONE_TYPE("mul", *); }
static TYPE div_TYPE_alone(TYPE x, TYPE y) { return x / y; }
static TYPE rcp_TYPE_alone(TYPE x) { return 1 / x; }

//: rsqrt_rounded
static float rsqrt_rounded(float x) { return 1 / sqrt((double)x); }

//: texture_t
/* A texture, as oclCreateTextureObject describes it. */
typedef struct {
    __global const uchar *data;
    long row_bytes;
    int size[2], address_mode[2];
    int channels, channel_bytes, kind;
    int is_filtered, has_unit_coordinates, has_unit_values;
    float border[4];
} texture_t;

/* NULL outside the texture. */
static __global const uchar *texel_at(__global const texture_t *t, int x, int y)
{
    if ((uint)x >= t->size[0] || (uint)y >= t->size[1]) return 0;
    return t->data + y * t->row_bytes + (long)x * t->channels * t->channel_bytes;
}

static int texel_index(__global const texture_t *t, int d, float position)
{
    enum { WRAP, CLAMP, MIRROR, BORDER };
    int size = t->size[d], mode = t->address_mode[d], i = clamp(floor(position), -1e9f, 1e9f);
    if (mode == BORDER) return i;
    if (mode == CLAMP) return clamp(i, 0, size - 1);
    int period = mode == MIRROR ? 2 * size : size;
    i = (i % period + period) % period;
    return i < size ? i : period - 1 - i;
}

static float texel_scale(__global const texture_t *t, int d)
{
    return t->has_unit_coordinates ? t->size[d] : 1;
}

//: texel_channel
static float texel_channel(__global const texture_t *t, int x, int y, int c)
{
    __global const uchar *at = texel_at(t, x, y);
    if (!at || c >= t->channels) return t->border[c];
    if (t->channel_bytes == 4) return ((__global const float *)at)[c];
    bool is_signed = t->kind == 0;
    float number = t->channel_bytes == 1 ? (is_signed ? (char)at[c] : at[c])
                   : is_signed           ? ((__global const short *)at)[c]
                                         : ((__global const ushort *)at)[c];
    return t->has_unit_values ? fmax(number / ((1 << (8 * t->channel_bytes - is_signed)) - 1), -1) : number;
}

//: texel_filtered
/* As on NVIDIA's hardware, the weights have eight bits. */
static float texel_filtered(__global const texture_t *t, float x, float y, int c)
{
    x *= texel_scale(t, 0);
    y *= texel_scale(t, 1);
    if (!t->is_filtered) return texel_channel(t, texel_index(t, 0, x), texel_index(t, 1, y), c);
    float left = floor(x - 0.5f), top = floor(y - 0.5f), sum = 0;
    float across = rint((x - 0.5f - left) * 256) / 256, down = rint((y - 0.5f - top) * 256) / 256;
    for (int corner = 0; corner < 4; corner++) {
        float weight = (corner % 2 ? across : 1 - across) * (corner / 2 ? down : 1 - down);
        int column = texel_index(t, 0, left + corner % 2), row = texel_index(t, 1, top + corner / 2);
        if (weight != 0) sum += weight * texel_channel(t, column, row, c);
    }
    return sum;
}

//: tex1Dfetch_float tex1D_float tex2D_float
static float tex1Dfetch_float(__global const texture_t *t, int x) { return texel_channel(t, x, 0, 0); }
static float tex1D_float(__global const texture_t *t, float x) { return texel_filtered(t, x, 0.5f, 0); }
static float tex2D_float(__global const texture_t *t, float x, float y) { return texel_filtered(t, x, y, 0); }

//: tex1Dfetch_floatLANES tex1D_floatLANES tex2D_floatLANES
static floatLANES tex1Dfetch_floatLANES(__global const texture_t *t, int x)
{
    float lanes[LANES];
    for (int c = 0; c < LANES; c++) lanes[c] = texel_channel(t, x, 0, c);
    return vloadLANES(0, lanes);
}
static floatLANES tex2D_floatLANES(__global const texture_t *t, float x, float y)
{
    float lanes[LANES];
    for (int c = 0; c < LANES; c++) lanes[c] = texel_filtered(t, x, y, c);
    return vloadLANES(0, lanes);
}
static floatLANES tex1D_floatLANES(__global const texture_t *t, float x) { return tex2D_floatLANES(t, x, 0.5f); }

//: tex1Dfetch_TEXEL tex1D_TEXEL tex2D_TEXEL
static TEXEL texel_TEXEL(__global const texture_t *t, int x, int y)
{
    __global const uchar *at = texel_at(t, x, y);
    return at ? *(__global const TEXEL *)at : (TEXEL)0;
}
static TEXEL tex1Dfetch_TEXEL(__global const texture_t *t, int x) { return texel_TEXEL(t, x, 0); }
static TEXEL tex2D_TEXEL(__global const texture_t *t, float x, float y)
{
    return texel_TEXEL(t, texel_index(t, 0, x * texel_scale(t, 0)), texel_index(t, 1, y * texel_scale(t, 1)));
}
static TEXEL tex1D_TEXEL(__global const texture_t *t, float x) { return tex2D_TEXEL(t, x, 0.5f); }
