/* What cuda_fp16.h and cuda_bf16.h share. A number of 16 bits is held as its bits and worked on as a
 * float, which has enough digits for the second rounding to do no harm. */
#ifndef TROIKA_CUDA_NARROW_FLOATS_H
#define TROIKA_CUDA_NARROW_FLOATS_H
#pragma GCC system_header

#include "cuda_runtime.h"

#include <math.h>

#define TROIKA_BOTH __host__ __device__ inline

TROIKA_BOTH unsigned __troika_word(float x) { unsigned word; __builtin_memcpy(&word, &x, 4); return word; }
TROIKA_BOTH float __troika_float(unsigned word) { float x; __builtin_memcpy(&x, &word, 4); return x; }

/* Rounded to odd, after which rounding further gives what one rounding would. */
TROIKA_BOTH float __troika_to_odd(double x)
{
    float near = x;
    if (near == x || x != x) return near;
    return __troika_float((__troika_word(near) - (fabs(near) > fabs(x))) | 1);
}
TROIKA_BOTH float __troika_to_odd(int x) { return x > -(1 << 24) && x < 1 << 24 ? (float)x : __troika_to_odd((double)x); }
template <class Number> TROIKA_BOTH float __troika_to_odd(Number x) { return __troika_to_odd((double)x); }

TROIKA_BOTH unsigned __troika_round_off(unsigned word, int bits) { return (word + (1u << (bits - 1)) - 1 + (word >> bits & 1)) >> bits; }

TROIKA_BOTH unsigned short __troika_to_bfloat16(float x) { return x != x ? 0x7fff : __troika_round_off(__troika_word(x), 16); }
TROIKA_BOTH float __troika_from_bfloat16(unsigned short bits) { return __troika_float((unsigned)bits << 16); }

#ifdef __CUDA_ARCH__
#define TROIKA_OR_INSTRUCTION(name, bits, result) __troika_cuda_quick<unsigned>(name, bits, result)
#define TROIKA_OR_FMA(name, a, b, c, result) (unsigned)__troika_cuda_quick<unsigned long>(name, (unsigned long)b << 32 | a, c, result)
#else
#define TROIKA_OR_FMA(name, a, b, c, result) (result)
#define TROIKA_OR_INSTRUCTION(name, bits, result) (result)
#endif

TROIKA_BOTH unsigned short __troika_to_half(float x)
{
    float size = fabsf(x);
    unsigned subnormal = __troika_word(size + 0.5f) - __troika_word(0.5f);
    unsigned normal = __troika_round_off(__troika_word(size) - (112u << 23), 13);
    unsigned bits = size < 6.103515625e-5f ? subnormal : size < 65520 ? normal : 0x7c00;
    return TROIKA_OR_INSTRUCTION("to_half", __troika_word(x), x != x ? 0x7fff : bits | (__troika_word(x) >> 16 & 0x8000));
}
TROIKA_BOTH float __troika_from_half(unsigned short bits)
{
    unsigned size = bits & 0x7fff;
    unsigned word = size < 0x400 ? __troika_word((int)size * 5.9604644775390625e-8f)
                                 : (size << 13) + (size < 0x7c00 ? 112u << 23 : 224u << 23);
    return __troika_float(TROIKA_OR_INSTRUCTION("from_half", bits, size > 0x7c00 ? 0x7fffffff : word | (unsigned)(bits & 0x8000) << 16));
}

/* The product is exact. A bfloat16 can be too small to change it in a double, and yet break its tie. */
TROIKA_BOTH double __troika_narrow_fma(double a, double b, double c, bool is_bfloat16)
{
    double product = a * b, sum = product + c;
    if (!is_bfloat16 || sum != product || c == 0) return sum;
    return product * ((c > 0) == (product > 0) ? 1 + 1e-12 : 1 - 1e-12);
}

/* Unlike a float, such a number saturates in integers of 8 and 16 bits too. */
template <class Integer> TROIKA_BOTH Integer __troika_to_small_integer(float x)
{
    const int mask = (1 << 8 * sizeof(Integer)) - 1, most = (Integer)-1 < 0 ? mask >> 1 : mask, least = most - mask;
    return x >= most ? most : x <= least ? least : x == x ? (int)x : 0;
}

/* T is the type, T2 a pair of them, and `name` what functions call it. */
#define TROIKA_NARROW_TYPES(T, T2, name) \
    struct __align__(2) T##_raw { unsigned short x; }; \
    struct __align__(4) T2##_raw { unsigned short x, y; }; \
    struct __align__(2) T { \
        unsigned short __x; \
        T() = default; \
        __host__ __device__ T(T##_raw raw) : __x(raw.x) {} \
        __host__ __device__ T(float x) : __x(__troika_to_##name(x)) {} \
        template <class Number, class = typename std::enable_if<std::is_arithmetic<Number>::value>::type> \
        __host__ __device__ T(Number x) : __x(__troika_to_##name(__troika_to_odd(x))) {} \
        __host__ __device__ operator float() const { return __troika_from_##name(__x); } \
        template <class Integer, class = typename std::enable_if<std::is_integral<Integer>::value && sizeof(Integer) <= 2 && !std::is_same<Integer, bool>::value>::type> \
        __host__ __device__ operator Integer() const { return __troika_to_small_integer<Integer>(__troika_from_##name(__x)); } \
        __host__ __device__ operator T##_raw() const { return T##_raw{__x}; } \
    }; \
    struct __align__(4) T2 { \
        T x, y; \
        T2() = default; \
        __host__ __device__ T2(const T &x, const T &y) : x(x), y(y) {} \
    };

/* `result` is a * b + c on the numbers in these words, for which a GPU has an instruction. */
#define TROIKA_NARROW_FUSING(T, T2, name) \
    TROIKA_BOTH unsigned __troika_bits(T a) { return a.__x; } \
    TROIKA_BOTH unsigned __troika_bits(T2 a) { return a.x.__x | (unsigned)a.y.__x << 16; } \
    TROIKA_BOTH T __troika_fused(unsigned a, unsigned b, unsigned c, T result) \
    { \
        result.__x = TROIKA_OR_FMA("fma_" #name, a, b, c, result.__x); \
        return result; \
    } \
    TROIKA_BOTH T2 __troika_fused(unsigned a, unsigned b, unsigned c, T2 result) \
    { \
        unsigned word = TROIKA_OR_FMA("fma_" #name, a, b, c, __troika_bits(result)); \
        result.x.__x = word, result.y.__x = word >> 16; \
        return result; \
    }

#define TROIKA_SIGNS 0x80008000u
#define TROIKA_AS_add(ones, a, b, result) __troika_fused(__troika_bits(a), ones, __troika_bits(b), result)
#define TROIKA_AS_sub(ones, a, b, result) __troika_fused(__troika_bits(b), ones | TROIKA_SIGNS, __troika_bits(a), result)
#define TROIKA_AS_mul(ones, a, b, result) __troika_fused(__troika_bits(a), __troika_bits(b), TROIKA_SIGNS, result)
#define TROIKA_AS_div(ones, a, b, result) result

/* `ones` is the bits of a pair of ones. */
#define TROIKA_NARROW_OPERATION(T, T2, ones, name, op) \
    TROIKA_BOTH T operator op(const T &a, const T &b) { return TROIKA_AS_##name(ones, a, b, T((float)a op (float)b)); } \
    TROIKA_BOTH T2 operator op(const T2 &a, const T2 &b) { return TROIKA_AS_##name(ones, a, b, T2((float)a.x op (float)b.x, (float)a.y op (float)b.y)); } \
    TROIKA_BOTH T &operator op##=(T &a, const T &b) { return a = a op b; } \
    TROIKA_BOTH T2 &operator op##=(T2 &a, const T2 &b) { return a = a op b; } \
    TROIKA_BOTH T __h##name(T a, T b) { return a op b; } \
    TROIKA_BOTH T2 __h##name##2(T2 a, T2 b) { return a op b; }

#define TROIKA_NARROW_COMPARISON(T, T2, name, op) \
    TROIKA_BOTH bool __h##name(T a, T b) { return a op b && a == a && b == b; } \
    TROIKA_BOTH T2 __h##name##2(T2 a, T2 b) { return T2((float)__h##name(a.x, b.x), (float)__h##name(a.y, b.y)); } \
    TROIKA_BOTH bool __hb##name##2(T2 a, T2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }

#define TROIKA_NARROW_FUNCTION(T, T2, one, two, value) \
    TROIKA_BOTH T one(T given) { float x = given; return value; } \
    TROIKA_BOTH T2 two(T2 a) { return T2(one(a.x), one(a.y)); }
#define TROIKA_NARROW_MATH(T, T2, name) TROIKA_NARROW_FUNCTION(T, T2, h##name, h2##name, name##f(x))

#define TROIKA_NARROW_ARITHMETIC(T, T2, ones) \
    TROIKA_NARROW_OPERATION(T, T2, ones, add, +) TROIKA_NARROW_OPERATION(T, T2, ones, sub, -) \
    TROIKA_NARROW_OPERATION(T, T2, ones, mul, *) TROIKA_NARROW_OPERATION(T, T2, ones, div, /) \
    TROIKA_NARROW_COMPARISON(T, T2, eq, ==) TROIKA_NARROW_COMPARISON(T, T2, ne, !=) \
    TROIKA_NARROW_COMPARISON(T, T2, lt, <)  TROIKA_NARROW_COMPARISON(T, T2, le, <=) \
    TROIKA_NARROW_COMPARISON(T, T2, gt, >)  TROIKA_NARROW_COMPARISON(T, T2, ge, >=) \
    TROIKA_NARROW_MATH(T, T2, sqrt) TROIKA_NARROW_MATH(T, T2, exp)   TROIKA_NARROW_MATH(T, T2, exp2) \
    TROIKA_NARROW_MATH(T, T2, log)  TROIKA_NARROW_MATH(T, T2, log2)  TROIKA_NARROW_MATH(T, T2, log10) \
    TROIKA_NARROW_MATH(T, T2, sin)  TROIKA_NARROW_MATH(T, T2, cos)   TROIKA_NARROW_MATH(T, T2, tanh) \
    TROIKA_NARROW_MATH(T, T2, ceil) TROIKA_NARROW_MATH(T, T2, floor) TROIKA_NARROW_MATH(T, T2, rint) \
    TROIKA_NARROW_MATH(T, T2, trunc) \
    TROIKA_NARROW_FUNCTION(T, T2, hrcp, h2rcp, 1 / x) \
    TROIKA_NARROW_FUNCTION(T, T2, hrsqrt, h2rsqrt, 1 / sqrtf(x)) \
    TROIKA_NARROW_FUNCTION(T, T2, __habs, __habs2, fabsf(x)) \
    TROIKA_NARROW_FUNCTION(T, T2, __hneg, __hneg2, -x) \
    TROIKA_BOTH T operator-(const T &a) { return __hneg(a); } \
    TROIKA_BOTH T2 operator-(const T2 &a) { return __hneg2(a); } \
    TROIKA_BOTH T2 __h2div(T2 a, T2 b) { return a / b; } \
    TROIKA_BOTH T __troika_fma(T a, T b, T c) { return __troika_narrow_fma(a, b, c, ones == 0x3f803f80); } \
    TROIKA_BOTH T2 __troika_fma(T2 a, T2 b, T2 c) { return T2(__troika_fma(a.x, b.x, c.x), __troika_fma(a.y, b.y, c.y)); } \
    TROIKA_BOTH T __hfma(T a, T b, T c) { return __troika_fused(a.__x, b.__x, c.__x, __troika_fma(a, b, c)); } \
    TROIKA_BOTH T2 __hfma2(T2 a, T2 b, T2 c) { return __troika_fused(__troika_bits(a), __troika_bits(b), __troika_bits(c), __troika_fma(a, b, c)); } \
    TROIKA_BOTH T __hmax(T a, T b) { return a == b ? T(T##_raw{(unsigned short)(a.__x & b.__x)}) : T(fmaxf(a, b)); } /* +0 > -0 */ \
    TROIKA_BOTH T __hmin(T a, T b) { return a == b ? T(T##_raw{(unsigned short)(a.__x | b.__x)}) : T(fminf(a, b)); } \
    TROIKA_BOTH T2 __hmax2(T2 a, T2 b) { return T2(__hmax(a.x, b.x), __hmax(a.y, b.y)); } \
    TROIKA_BOTH T2 __hmin2(T2 a, T2 b) { return T2(__hmin(a.x, b.x), __hmin(a.y, b.y)); } \
    TROIKA_BOTH bool __hisnan(T a) { return a != a; } \
    TROIKA_BOTH int __hisinf(T a) { return ((float)a == INFINITY) - ((float)a == -INFINITY); }

#define TROIKA_NARROW_CONVERSIONS(T, T2, name) \
    TROIKA_BOTH T __float2##name(float x) { return x; } \
    TROIKA_BOTH T __float2##name##_rn(float x) { return x; } \
    TROIKA_BOTH T __double2##name(double x) { return x; } \
    TROIKA_BOTH T __int2##name##_rn(int x) { return x; } \
    TROIKA_BOTH T __uint2##name##_rn(unsigned x) { return x; } \
    TROIKA_BOTH float __##name##2float(T x) { return x; } \
    TROIKA_BOTH T __ushort_as_##name(unsigned short bits) { return T##_raw{bits}; } \
    TROIKA_BOTH T __short_as_##name(short bits) { return __ushort_as_##name(bits); } \
    TROIKA_BOTH unsigned short __##name##_as_ushort(T x) { return x.__x; } \
    TROIKA_BOTH short __##name##_as_short(T x) { return x.__x; } \
    TROIKA_BOTH T2 make_##name##2(T x, T y) { return T2(x, y); } \
    TROIKA_BOTH T2 __halves2##name##2(T x, T y) { return T2(x, y); } \
    TROIKA_BOTH T2 __##name##2##name##2(T x) { return T2(x, x); } \
    TROIKA_BOTH T2 __float2##name##2_rn(float x) { return T2(x, x); } \
    TROIKA_BOTH T2 __floats2##name##2_rn(float x, float y) { return T2(x, y); } \
    TROIKA_BOTH T2 __float22##name##2_rn(float2 a) { return T2(a.x, a.y); } \
    TROIKA_BOTH float2 __##name##22float2(T2 a) { return make_float2(a.x, a.y); } \
    TROIKA_BOTH T __low2##name(T2 a) { return a.x; } \
    TROIKA_BOTH T __high2##name(T2 a) { return a.y; } \
    TROIKA_BOTH float __low2float(T2 a) { return a.x; } \
    TROIKA_BOTH float __high2float(T2 a) { return a.y; } \
    TROIKA_BOTH T2 __lowhigh2highlow(T2 a) { return T2(a.y, a.x); }

#ifdef __CUDACC__
/* Swaps the word that holds the number until nothing has come between. */
template <class T> __device__ inline T __troika_narrow_add(T *address, T x)
{
    int skipped = (unsigned long)address / 2 % 2;
    unsigned *word = (unsigned *)(address - skipped), shift = 16 * skipped, seen = 0;
    for (;;) {
        T old;
        old.__x = seen >> shift;
        unsigned found = atomicCAS(word, seen, (seen & ~(0xffffu << shift)) | (unsigned)(old + x).__x << shift);
        if (found == seen) return old;
        seen = found;
    }
}
#define TROIKA_NARROW_ATOMICS(T, T2) \
    __device__ inline T atomicAdd(T *address, T x) { return __troika_narrow_add(address, x); } \
    __device__ inline T2 atomicAdd(T2 *address, T2 a) { return T2(atomicAdd(&address->x, a.x), atomicAdd(&address->y, a.y)); }
#define TROIKA_NARROW_ROUNDING(T, name, mode) \
    __device__ inline int __##name##2int_##mode(T x) { return __float2int_##mode(x); } \
    __device__ inline unsigned __##name##2uint_##mode(T x) { return __float2uint_##mode(x); } \
    __device__ inline short __##name##2short_##mode(T x) { return max(min(__float2int_##mode(x), 32767), -32768); } \
    __device__ inline unsigned short __##name##2ushort_##mode(T x) { return min(__float2uint_##mode(x), 65535u); }
#else
#define TROIKA_NARROW_ATOMICS(T, T2)
#define TROIKA_NARROW_ROUNDING(T, name, mode)
#endif

#define TROIKA_NARROW(T, T2, name, ones) \
    TROIKA_NARROW_TYPES(T, T2, name) TROIKA_NARROW_FUSING(T, T2, name) TROIKA_NARROW_ARITHMETIC(T, T2, ones) \
    TROIKA_NARROW_CONVERSIONS(T, T2, name) TROIKA_NARROW_ATOMICS(T, T2) \
    TROIKA_NARROW_ROUNDING(T, name, rn) TROIKA_NARROW_ROUNDING(T, name, rz) \
    TROIKA_NARROW_ROUNDING(T, name, ru) TROIKA_NARROW_ROUNDING(T, name, rd)

#endif
