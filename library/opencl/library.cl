/* OpenCL C's built-in functions, which are compiled to bitcode when troika is built.
 *
 * A call of NAME goes to the __troika_NAME whose parameters have its arguments' types, where a
 * pointer without an address space accepts any. Most functions are defined for scalars only, and
 * most not for half; builtins.c derives the rest. */
#include "troika/opencl/prelude.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define FN(Result, name) __attribute__((overloadable)) Result __troika_##name
#define PURE __attribute__((overloadable, const))

#define LIST(...) __VA_ARGS__ /* takes the parentheses off a list */

/* Declares a function of ir/math.c. */
#define IR(Result, name) PURE Result __ir_##name

#define EACH_INTEGER(X) X(char) X(uchar) X(short) X(ushort) X(int) X(uint) X(long) X(ulong)
#define EACH_NUMBER(X) EACH_INTEGER(X) X(half) X(float) X(double)
#define EACH_LENGTH(X, T) X(T, 2) X(T, 3) X(T, 4) X(T, 8) X(T, 16)

/* A list of f(0), f(1) and so on. */
#define LANES2(f) f(0), f(1)
#define LANES3(f) LANES2(f), f(2)
#define LANES4(f) LANES3(f), f(3)
#define LANES8(f) LANES4(f), f(4), f(5), f(6), f(7)
#define LANES16(f) LANES8(f), f(8), f(9), f(10), f(11), f(12), f(13), f(14), f(15)

#include "arithmetic.cl"
#include "atomics.cl"
#include "conversions.cl"
#include "groups.cl"
#include "images.cl"
#include "vectors.cl"
