/* What OpenCL C predefines. Every program is preprocessed with this first; clang itself declares
 * the built-in functions. */
#pragma GCC system_header

#define __OPENCL_VERSION__ 300
#ifndef __OPENCL_C_VERSION__
#define __OPENCL_C_VERSION__ 120
#endif
#define CL_VERSION_1_0 100
#define CL_VERSION_1_1 110
#define CL_VERSION_1_2 120
#define CL_VERSION_2_0 200
#define CL_VERSION_3_0 300
#define __ENDIAN_LITTLE__ 1
#define __IMAGE_SUPPORT__ 1
#define __TROIKA__ 1
#define cl_khr_fp16 1
#define cl_khr_fp64 1
#define cl_khr_byte_addressable_store 1
#define cl_khr_global_int32_base_atomics 1
#define cl_khr_global_int32_extended_atomics 1
#define cl_khr_local_int32_base_atomics 1
#define cl_khr_local_int32_extended_atomics 1
#define cl_khr_int64_base_atomics 1
#define cl_khr_int64_extended_atomics 1
#define cl_khr_3d_image_writes 1

#if __OPENCL_C_VERSION__ >= 200
#define __opencl_c_3d_image_writes 1
#define __opencl_c_atomic_order_acq_rel 1
#define __opencl_c_atomic_order_seq_cst 1
#define __opencl_c_atomic_scope_device 1
#define __opencl_c_fp64 1
#define __opencl_c_generic_address_space 1
#define __opencl_c_images 1
#define __opencl_c_int64 1
#define __opencl_c_program_scope_global_variables 1
#define __opencl_c_read_write_images 1
#define __opencl_c_work_group_collective_functions 1
#endif

#define __kernel_exec(X, typen) __kernel __attribute__((vec_type_hint(typen)))
#define kernel_exec __kernel_exec

/* ---- Types ---- */

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef ulong size_t, uintptr_t;
typedef long ptrdiff_t, intptr_t;
typedef uint cl_mem_fence_flags;

#define __VECTOR(T, n) typedef T T##n __attribute__((ext_vector_type(n)));
#define __VECTORS(T) __VECTOR(T, 2) __VECTOR(T, 3) __VECTOR(T, 4) __VECTOR(T, 8) __VECTOR(T, 16)
__VECTORS(char) __VECTORS(uchar) __VECTORS(short) __VECTORS(ushort) __VECTORS(int) __VECTORS(uint)
__VECTORS(long) __VECTORS(ulong) __VECTORS(float) __VECTORS(double)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__VECTORS(half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable

#if __OPENCL_C_VERSION__ >= 200
typedef enum memory_order {
    memory_order_relaxed,
    memory_order_acquire = 2,
    memory_order_release,
    memory_order_acq_rel,
    memory_order_seq_cst
} memory_order;

typedef enum memory_scope {
    memory_scope_work_item,
    memory_scope_work_group,
    memory_scope_device,
    memory_scope_all_svm_devices
} memory_scope;

#define ATOMIC_VAR_INIT(value) (value)
#define ATOMIC_FLAG_INIT 0
#define CLK_IMAGE_MEM_FENCE 4
#endif

#include "reinterpret.h"

int printf(__constant const char *, ...);

/* ---- Constants ---- */

#define NULL ((void *)0)
#define CHAR_BIT 8
#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define UCHAR_MAX 255
#define CHAR_MAX 127
#define CHAR_MIN (-128)
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-2147483647 - 1)
#define UINT_MAX 0xffffffff
#define LONG_MAX 0x7fffffffffffffffL
#define LONG_MIN (-0x7fffffffffffffffL - 1)
#define ULONG_MAX 0xffffffffffffffffUL
#define FLT_DIG 6
#define FLT_MANT_DIG 24
#define FLT_MAX_10_EXP 38
#define FLT_MAX_EXP 128
#define FLT_MIN_10_EXP (-37)
#define FLT_MIN_EXP (-125)
#define FLT_RADIX 2
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_DIG 15
#define DBL_MANT_DIG 53
#define DBL_MAX_10_EXP 308
#define DBL_MAX_EXP 1024
#define DBL_MIN_10_EXP (-307)
#define DBL_MIN_EXP (-1021)
#define DBL_RADIX 2
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#define HALF_DIG 3
#define HALF_MANT_DIG 11
#define HALF_MAX_10_EXP 4
#define HALF_MAX_EXP 16
#define HALF_MIN_10_EXP (-4)
#define HALF_MIN_EXP (-13)
#define HALF_RADIX 2
#define HALF_MAX 0x1.ffcp15h
#define HALF_MIN 0x1p-14h
#define HALF_EPSILON 0x1p-10h
#define MAXFLOAT FLT_MAX
#define HUGE_VALF (1.0f / 0.0f)
#define HUGE_VAL (1.0 / 0.0)
#define INFINITY HUGE_VALF
#define NAN __builtin_nanf("")
#define FP_ILOGB0 INT_MIN
#define FP_ILOGBNAN INT_MAX

#define M_E 2.718281828459045
#define M_E_F 2.718281828459045f
#define M_E_H 2.718281828459045h
#define M_LOG2E 1.4426950408889634
#define M_LOG2E_F 1.4426950408889634f
#define M_LOG2E_H 1.4426950408889634h
#define M_LOG10E 0.4342944819032518
#define M_LOG10E_F 0.4342944819032518f
#define M_LOG10E_H 0.4342944819032518h
#define M_LN2 0.6931471805599453
#define M_LN2_F 0.6931471805599453f
#define M_LN2_H 0.6931471805599453h
#define M_LN10 2.302585092994046
#define M_LN10_F 2.302585092994046f
#define M_LN10_H 2.302585092994046h
#define M_PI 3.141592653589793
#define M_PI_F 3.141592653589793f
#define M_PI_H 3.141592653589793h
#define M_PI_2 1.5707963267948966
#define M_PI_2_F 1.5707963267948966f
#define M_PI_2_H 1.5707963267948966h
#define M_PI_4 0.7853981633974483
#define M_PI_4_F 0.7853981633974483f
#define M_PI_4_H 0.7853981633974483h
#define M_1_PI 0.3183098861837907
#define M_1_PI_F 0.3183098861837907f
#define M_1_PI_H 0.3183098861837907h
#define M_2_PI 0.6366197723675814
#define M_2_PI_F 0.6366197723675814f
#define M_2_PI_H 0.6366197723675814h
#define M_2_SQRTPI 1.1283791670955126
#define M_2_SQRTPI_F 1.1283791670955126f
#define M_2_SQRTPI_H 1.1283791670955126h
#define M_SQRT2 1.4142135623730951
#define M_SQRT2_F 1.4142135623730951f
#define M_SQRT2_H 1.4142135623730951h
#define M_SQRT1_2 0.7071067811865476
#define M_SQRT1_2_F 0.7071067811865476f
#define M_SQRT1_2_H 0.7071067811865476h

#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2
#define CLK_NORMALIZED_COORDS_FALSE 0
#define CLK_NORMALIZED_COORDS_TRUE 1
#define CLK_ADDRESS_NONE 0
#define CLK_ADDRESS_CLAMP_TO_EDGE 2
#define CLK_ADDRESS_CLAMP 4
#define CLK_ADDRESS_REPEAT 6
#define CLK_ADDRESS_MIRRORED_REPEAT 8
#define CLK_FILTER_NEAREST 0x10
#define CLK_FILTER_LINEAR 0x20

#define CLK_R 0x10b0
#define CLK_A 0x10b1
#define CLK_RG 0x10b2
#define CLK_RA 0x10b3
#define CLK_RGB 0x10b4
#define CLK_RGBA 0x10b5
#define CLK_BGRA 0x10b6
#define CLK_ARGB 0x10b7
#define CLK_INTENSITY 0x10b8
#define CLK_LUMINANCE 0x10b9
#define CLK_Rx 0x10ba
#define CLK_RGx 0x10bb
#define CLK_RGBx 0x10bc
#define CLK_SNORM_INT8 0x10d0
#define CLK_SNORM_INT16 0x10d1
#define CLK_UNORM_INT8 0x10d2
#define CLK_UNORM_INT16 0x10d3
#define CLK_UNORM_SHORT_565 0x10d4
#define CLK_UNORM_SHORT_555 0x10d5
#define CLK_UNORM_INT_101010 0x10d6
#define CLK_SIGNED_INT8 0x10d7
#define CLK_SIGNED_INT16 0x10d8
#define CLK_SIGNED_INT32 0x10d9
#define CLK_UNSIGNED_INT8 0x10da
#define CLK_UNSIGNED_INT16 0x10db
#define CLK_UNSIGNED_INT32 0x10dc
#define CLK_HALF_FLOAT 0x10dd
#define CLK_FLOAT 0x10de

/* ---- The channels of the FPGA SDK ---- */

#define cl_altera_channels 1
#define cl_intel_channels 1
#define CLK_CHANNEL_MEM_FENCE 4

bool __channel_read(volatile __constant void *, __private void *);
bool __channel_try_read(volatile __constant void *, __private void *);
bool __channel_write(volatile __constant void *, __private void *);
bool __channel_try_write(volatile __constant void *, __private void *);
#define __ELEMENT(c) __typeof__(((void)0, (c))) __element
#define read_channel_intel(c) ({ __ELEMENT(c); __channel_read(&(c), &__element); __element; })
#define read_channel_nb_intel(c, ok) ({ __ELEMENT(c) = {}; *(ok) = __channel_try_read(&(c), &__element); __element; })
#define write_channel_intel(c, ...) ({ __ELEMENT(c) = __VA_ARGS__; (void)__channel_write(&(c), &__element); })
#define write_channel_nb_intel(c, ...) ({ __ELEMENT(c) = __VA_ARGS__; __channel_try_write(&(c), &__element); })
#define read_channel_altera read_channel_intel
#define read_channel_nb_altera read_channel_nb_intel
#define write_channel_altera write_channel_intel
#define write_channel_nb_altera write_channel_nb_intel
