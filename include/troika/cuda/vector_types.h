/* The vector types, with CUDA's sizes and alignments, and the functions that make them. */
#ifndef TROIKA_CUDA_VECTOR_TYPES_H
#define TROIKA_CUDA_VECTOR_TYPES_H
#pragma GCC system_header

#include "host_defines.h"

#define TROIKA_VECTOR(name, bytes, members, parameters, ...)      \
    typedef struct __align__(bytes) name { members; } name;       \
    static __inline__ __host__ __device__ name make_##name parameters \
    {                                                             \
        name made = {__VA_ARGS__};                                \
        return made;                                              \
    }
#define TROIKA_LIST(...) __VA_ARGS__
#define TROIKA_VECTORS(name, T)                                                             \
    TROIKA_VECTOR(name##1, sizeof(T), T x, (T x), x)                                        \
    TROIKA_VECTOR(name##2, 2 * sizeof(T), TROIKA_LIST(T x, y), (T x, T y), x, y)            \
    TROIKA_VECTOR(name##3, sizeof(T), TROIKA_LIST(T x, y, z), (T x, T y, T z), x, y, z)     \
    TROIKA_VECTOR(name##4, sizeof(T) < 4 ? 4 * sizeof(T) : 16, TROIKA_LIST(T x, y, z, w),   \
                  (T x, T y, T z, T w), x, y, z, w)

TROIKA_VECTORS(char, signed char)
TROIKA_VECTORS(uchar, unsigned char)
TROIKA_VECTORS(short, short)
TROIKA_VECTORS(ushort, unsigned short)
TROIKA_VECTORS(int, int)
TROIKA_VECTORS(uint, unsigned)
TROIKA_VECTORS(long, long)
TROIKA_VECTORS(ulong, unsigned long)
TROIKA_VECTORS(longlong, long long)
TROIKA_VECTORS(ulonglong, unsigned long long)
TROIKA_VECTORS(float, float)
TROIKA_VECTORS(double, double)

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    __host__ __device__ constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;

#endif
