/* The pure functions of IR_MATH: those of libm, bit counts, and instructions that some devices
 * have.
 *
 * A libm function that also returns a result through a pointer is split into pure parts:
 *     frexp     frexp_fraction and frexp_exponent
 *     modf      modf_fraction and trunc
 *     remquo    remainder and remquo_quotient
 *     lgamma_r  lgamma and lgamma_sign
 *     sincos    sin and cos
 * jn(n, x) and yn(n, x) are bessel_j(x, n) and bessel_y(x, n). clz and ctz of 0 are the width.
 *
 * On f16 and bf16, fma rounds once, and neither nextafter nor the quick functions are defined. Any
 * other function is that of f32, with its result rounded.
 *
 * quick.to_half and quick.from_half convert between the bits of an f32 and those of a binary16.
 * quick.fma_half(b << 32 | a, c) and quick.fma_bfloat16 give a * b + c, where each of a, b and c is
 * a word that holds two 16-bit floats. These four take one more argument, an expression that
 * computes the same result, for devices that have no such instruction.
 *
 * quick.divide_rn and quick.sqrt_rn round correctly even where the module allows approximations.
 * quick.to_i32, to_u32, to_i64 and to_u64 are PTX's cvt.rzi: they round towards zero and
 * saturate. */
#ifndef TROIKA_IR_MATH_H
#define TROIKA_IR_MATH_H

#include "ir/build.h"

enum { IR_MATH_MAX_ARGS = 3 };

/* A function with this prefix may be replaced by a device's own instruction, which may be less
 * accurate. */
#define IR_QUICK "quick."

struct IrMath {
    const char *name; /* libm's name for the double version, where there is one */

    /* A letter for the result, then one for each argument: `f` is the floating type that the call
     * works in, `u` likewise u32 or u64, `i` is i32, `l` is i64, `I` is u32, `L` is u64
     * and `b` is bool. The first argument is always `f` or `u`. ldexp is "ffi". */
    const char *signature;

    /* libm's float, double and long double versions. They are NULL where libm has no function of
     * this name and signature, and a back end needs a spelling of its own. */
    void (*in_libm[3])(void);

    /* Computes the function where `in_libm` is NULL. `working` is the type of the first
     * argument. */
    IrValue (*otherwise)(IrScalar working, const IrValue *args);
};

/* All of them, ended by a NULL name. */
extern const IrMath ir_maths[];

/* By the name in the table: "sqrt", not "sqrtf". NULL if there is none. */
const IrMath *ir_math_named(const char *name);
int ir_math_arg_count(const IrMath *math);
const char *ir_math_quick_form_of(const IrMath *math); /* "exp" for quick.exp; otherwise NULL */

/* The saturating conversion from a float to this integer type, which has 32 or 64 bits. */
const IrMath *ir_math_saturating(IrScalar integer);
bool ir_math_saturates(const IrNode *call);

/* Such a conversion truncates the numbers from `bottom` up to, but without, `top`. Larger ones give
 * `most`. */
typedef struct IrSaturation {
    long double bottom, top;
    IrValue most, of_nan;
} IrSaturation;

IrSaturation ir_math_saturation(IrScalar from, IrScalar integer);

/* The type that a letter of a signature stands for, when the first argument is of `working`. */
IrType ir_math_type(char letter, IrType working);

/* A call; the type of its first argument says which version is meant. */
IrNode *ir_math(IrBuilder *b, const IrMath *math, IrNode *const *args);

IrValue ir_math_apply(const IrMath *math, IrScalar working, const IrValue *args);

#endif
