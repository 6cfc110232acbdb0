/* The table of math functions. The host's libm defines what each computes. */
#include "ir/math.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The functions that libm lacks. Those on floats give exact results, so they can all work on a
 * long double, which holds any argument exactly. */

static IrValue as_i32(int number)
{
    return ir_integer_value(IR_I32, (uint64_t)number);
}

static IrValue as_bool(bool truth)
{
    return ir_integer_value(IR_BOOL, truth);
}

static IrValue frexp_fraction(IrScalar working, const IrValue *args)
{
    int exponent;
    return ir_float_value(working, frexpl(ir_float_of(working, args[0]), &exponent));
}

static IrValue frexp_exponent(IrScalar working, const IrValue *args)
{
    int exponent = 0;
    frexpl(ir_float_of(working, args[0]), &exponent);
    return as_i32(exponent);
}

static IrValue modf_fraction(IrScalar working, const IrValue *args)
{
    long double whole;
    return ir_float_value(working, modfl(ir_float_of(working, args[0]), &whole));
}

static IrValue remquo_quotient(IrScalar working, const IrValue *args)
{
    int quotient = 0;
    remquol(ir_float_of(working, args[0]), ir_float_of(working, args[1]), &quotient);
    return as_i32(quotient);
}

static IrValue lgamma_sign(IrScalar working, const IrValue *args)
{
    int sign = 1;
    lgammal_r(ir_float_of(working, args[0]), &sign);
    return as_i32(sign);
}

static IrValue is_nan(IrScalar working, const IrValue *args)
{
    return as_bool(isnan(ir_float_of(working, args[0])));
}

static IrValue is_infinite(IrScalar working, const IrValue *args)
{
    return as_bool(isinf(ir_float_of(working, args[0])));
}

static IrValue is_finite(IrScalar working, const IrValue *args)
{
    return as_bool(isfinite(ir_float_of(working, args[0])));
}

static IrValue sign_bit(IrScalar working, const IrValue *args)
{
    return as_bool(signbit(ir_float_of(working, args[0])));
}

static IrValue bessel_j(IrScalar working, const IrValue *args)
{
    int order = (int)args[1].i;
    if (working == IR_F32) return ir_float_value(working, jnf(order, args[0].f32));
    if (working == IR_F64) return ir_float_value(working, jn(order, args[0].f64));
    return ir_float_value(working, jnl(order, args[0].long_double));
}

static IrValue bessel_y(IrScalar working, const IrValue *args)
{
    int order = (int)args[1].i;
    if (working == IR_F32) return ir_float_value(working, ynf(order, args[0].f32));
    if (working == IR_F64) return ir_float_value(working, yn(order, args[0].f64));
    return ir_float_value(working, ynl(order, args[0].long_double));
}

static IrValue quotient(IrScalar working, const IrValue *args)
{
    if (working == IR_F64) return ir_float_value(working, args[0].f64 / args[1].f64);
    return ir_float_value(working, ir_float_of(working, args[0]) / ir_float_of(working, args[1]));
}

static IrValue root(IrScalar working, const IrValue *args)
{
    return ir_math_apply(ir_math_named("sqrt"), working, args);
}

static IrValue reciprocal_root(IrScalar working, const IrValue *args)
{
    return quotient(working, (IrValue[]){ir_float_value(working, 1), root(working, args)});
}

/* A NaN gives 0 if both types have 32 bits, and otherwise a value with only the highest bit set
 * (PTX ISA, cvt). */
IrSaturation ir_math_saturation(IrScalar from, IrScalar integer)
{
    int bits = 8 * ir_scalars[integer].size_bytes, is_signed = ir_scalars[integer].is_signed;
    long double top = ldexpl(1, bits - is_signed);
    uint64_t of_nan = from == IR_F32 && bits == 32 ? 0 : UINT64_C(1) << (bits - 1);
    return (IrSaturation){is_signed ? -top : 0, top,
                          ir_integer_value(integer, UINT64_MAX >> (64 - bits + is_signed)),
                          ir_integer_value(integer, of_nan)};
}

static IrValue saturated(IrScalar working, IrValue value, IrScalar integer)
{
    IrSaturation bounds = ir_math_saturation(working, integer);
    long double x = ir_float_of(working, value);
    if (isnan(x)) return bounds.of_nan;
    if (x >= bounds.top) return bounds.most;
    x = fmaxl(x, bounds.bottom);
    return ir_integer_value(integer, x < 0 ? (uint64_t)(int64_t)x : (uint64_t)x);
}

#define DEFINE_SATURATING(name, integer)                       \
    static IrValue name(IrScalar working, const IrValue *args) \
    {                                                          \
        return saturated(working, args[0], integer);           \
    }

DEFINE_SATURATING(to_i32, IR_I32)
DEFINE_SATURATING(to_u32, IR_U32)
DEFINE_SATURATING(to_i64, IR_I64)
DEFINE_SATURATING(to_u64, IR_U64)

static IrValue fallback_second(IrScalar working, const IrValue *args)
{
    return args[1];
}

static IrValue fallback_third(IrScalar working, const IrValue *args)
{
    return args[2];
}

static IrValue count_ones(IrScalar working, const IrValue *args)
{
    return as_i32(__builtin_popcountll(args[0].u));
}

static IrValue count_leading_zeroes(IrScalar working, const IrValue *args)
{
    int width = 8 * ir_scalars[working].size_bytes;
    return as_i32(args[0].u ? __builtin_clzll(args[0].u) - (64 - width) : width);
}

static IrValue count_trailing_zeroes(IrScalar working, const IrValue *args)
{
    return as_i32(args[0].u ? __builtin_ctzll(args[0].u) : 8 * ir_scalars[working].size_bytes);
}

typedef void (*Function)(void);

// clang-format off
#define LIBM(name, signature) {#name, signature, {(Function)name##f, (Function)(name), (Function)name##l}}
#define QUICK(name, signature) {IR_QUICK #name, signature, {(Function)name##f, (Function)(name), (Function)name##l}}

const IrMath ir_maths[] = {
    LIBM(fabs, "ff"),      LIBM(sqrt, "ff"),       LIBM(cbrt, "ff"),       LIBM(hypot, "fff"),
    LIBM(fma, "ffff"),     LIBM(fmin, "fff"),      LIBM(fmax, "fff"),      LIBM(fdim, "fff"),
    LIBM(floor, "ff"),     LIBM(ceil, "ff"),       LIBM(trunc, "ff"),      LIBM(round, "ff"),
    LIBM(rint, "ff"),      LIBM(nearbyint, "ff"),  LIBM(lrint, "lf"),      LIBM(lround, "lf"),
    LIBM(fmod, "fff"),     LIBM(remainder, "fff"), LIBM(copysign, "fff"),  LIBM(nextafter, "fff"),
    LIBM(ldexp, "ffi"),    LIBM(logb, "ff"),       LIBM(ilogb, "if"),      LIBM(pow, "fff"),
    LIBM(exp, "ff"),       LIBM(exp2, "ff"),       LIBM(exp10, "ff"),      LIBM(expm1, "ff"),
    LIBM(log, "ff"),       LIBM(log2, "ff"),       LIBM(log10, "ff"),      LIBM(log1p, "ff"),
    LIBM(sin, "ff"),       LIBM(cos, "ff"),        LIBM(tan, "ff"),        LIBM(atan2, "fff"),
    LIBM(asin, "ff"),      LIBM(acos, "ff"),       LIBM(atan, "ff"),
    LIBM(sinh, "ff"),      LIBM(cosh, "ff"),       LIBM(tanh, "ff"),
    LIBM(asinh, "ff"),     LIBM(acosh, "ff"),      LIBM(atanh, "ff"),
    LIBM(erf, "ff"),       LIBM(erfc, "ff"),       LIBM(tgamma, "ff"),     LIBM(lgamma, "ff"),
    LIBM(j0, "ff"),        LIBM(j1, "ff"),         LIBM(y0, "ff"),         LIBM(y1, "ff"),

    {"frexp_fraction",  "ff",  .otherwise = frexp_fraction},
    {"frexp_exponent",  "if",  .otherwise = frexp_exponent},
    {"modf_fraction",   "ff",  .otherwise = modf_fraction},
    {"remquo_quotient", "iff", .otherwise = remquo_quotient},
    {"lgamma_sign",     "if",  .otherwise = lgamma_sign},
    {"bessel_j",        "ffi", .otherwise = bessel_j},
    {"bessel_y",        "ffi", .otherwise = bessel_y},
    {"isnan",           "bf",  .otherwise = is_nan},
    {"isinf",           "bf",  .otherwise = is_infinite},
    {"isfinite",        "bf",  .otherwise = is_finite},
    {"signbit",         "bf",  .otherwise = sign_bit},
    {"popcount",        "iu",  .otherwise = count_ones},
    {"clz",             "iu",  .otherwise = count_leading_zeroes},
    {"ctz",             "iu",  .otherwise = count_trailing_zeroes},

    QUICK(exp, "ff"), QUICK(exp10, "ff"), QUICK(log, "ff"), QUICK(log2, "ff"), QUICK(log10, "ff"),
    QUICK(sin, "ff"), QUICK(cos, "ff"),   QUICK(tan, "ff"), QUICK(pow, "fff"),
    {IR_QUICK "rsqrt",  "ff",  .otherwise = reciprocal_root},
    {IR_QUICK "divide", "fff", .otherwise = quotient},
    {IR_QUICK "divide_rn", "fff", .otherwise = quotient},
    {IR_QUICK "sqrt_rn",   "ff",  .otherwise = root},
    {IR_QUICK "to_i32", "if", .otherwise = to_i32}, {IR_QUICK "to_u32", "If", .otherwise = to_u32},
    {IR_QUICK "to_i64", "lf", .otherwise = to_i64}, {IR_QUICK "to_u64", "Lf", .otherwise = to_u64},
    {IR_QUICK "to_half",   "uuu", .otherwise = fallback_second},
    {IR_QUICK "from_half", "uuu", .otherwise = fallback_second},
    {IR_QUICK "fma_half",     "uuuu", .otherwise = fallback_third},
    {IR_QUICK "fma_bfloat16", "uuuu", .otherwise = fallback_third},
    {NULL},
};
// clang-format on

const IrMath *ir_math_named(const char *name)
{
    for (const IrMath *math = ir_maths; math->name; math++)
        if (strcmp(math->name, name) == 0) return math;
    return NULL;
}

const char *ir_math_quick_form_of(const IrMath *math)
{
    return strncmp(math->name, IR_QUICK, strlen(IR_QUICK)) ? NULL : math->name + strlen(IR_QUICK);
}

const IrMath *ir_math_saturating(IrScalar integer)
{
    char name[16];
    snprintf(name, sizeof name, IR_QUICK "to_%s", ir_scalars[integer].name);
    return ir_math_named(name);
}

bool ir_math_saturates(const IrNode *call)
{
    return ir_math_quick_form_of(call->math) && ir_is_integer(call->type) &&
           ir_is_float(ir_kid(call, 0)->type);
}

int ir_math_arg_count(const IrMath *math)
{
    return (int)strlen(math->signature) - 1;
}

IrType ir_math_type(char letter, IrType working)
{
    switch (letter) {
    case 'i': return ir_with_lanes(ir_type(IR_I32), working.lanes);
    case 'l': return ir_with_lanes(ir_type(IR_I64), working.lanes);
    case 'I': return ir_with_lanes(ir_type(IR_U32), working.lanes);
    case 'L': return ir_with_lanes(ir_type(IR_U64), working.lanes);
    case 'b': return ir_with_lanes(ir_type(IR_BOOL), working.lanes);
    default: return working;
    }
}

IrNode *ir_math(IrBuilder *b, const IrMath *math, IrNode *const *args)
{
    IrType result = ir_math_type(math->signature[0], args[0]->type);
    IrNode *call = ir_node(b, IR_MATH, result, args, ir_math_arg_count(math));
    call->math = math;
    return call;
}

/* Defines call_FIELD, which casts `f` back to the type that the signature describes, and calls
 * it. */
#define DEFINE_CALL(Float, scalar, field)                                                 \
    static IrValue call_##field(Function f, const char *signature, const IrValue *args)   \
    {                                                                                     \
        Float x = args[0].field, result;                                                  \
        if (signature[0] == 'i') return as_i32(((int (*)(Float))f)(x));                   \
        if (signature[0] == 'l')                                                          \
            return ir_integer_value(IR_I64, (uint64_t)((long (*)(Float))f)(x));           \
        if (!signature[2])                                                                \
            result = ((Float(*)(Float))f)(x);                                             \
        else if (signature[2] == 'i')                                                     \
            result = ((Float(*)(Float, int))f)(x, (int)args[1].i);                        \
        else if (!signature[3])                                                           \
            result = ((Float(*)(Float, Float))f)(x, args[1].field);                       \
        else                                                                              \
            result = ((Float(*)(Float, Float, Float))f)(x, args[1].field, args[2].field); \
        return ir_value_from_bytes(scalar, &result);                                      \
    }

DEFINE_CALL(float, IR_F32, f32)
DEFINE_CALL(double, IR_F64, f64)
DEFINE_CALL(long double, IR_LONG_DOUBLE, long_double)

/* a * b + c for 16-bit floats, whose product a double holds exactly. An inexact sum is rounded to
 * the neighbour whose last bit is 1, so that rounding it again gives what one rounding would. */
static double fma_rounded_to_odd(double a, double b, double c)
{
    double product = a * b, sum = product + c;
    double lost = fabs(product) < fabs(c) ? product - (sum - c) : c - (sum - product);
    if (!isfinite(sum) || lost == 0 || (ir_float_value(IR_F64, sum).u & 1)) return sum;
    return nextafter(sum, copysign(INFINITY, lost));
}

static IrValue apply_to_narrow_floats(const IrMath *math, IrScalar working, const IrValue *args)
{
    IrValue wide[IR_MATH_MAX_ARGS] = {0};
    for (int i = 0; i < ir_math_arg_count(math); i++)
        wide[i] = math->signature[i + 1] == 'f'
                      ? ir_float_value(IR_F32, ir_float_of(working, args[i]))
                      : args[i];
    if (strcmp(math->name, "fma") == 0)
        return ir_float_value(working, fma_rounded_to_odd(wide[0].f32, wide[1].f32, wide[2].f32));
    IrValue result = ir_math_apply(math, IR_F32, wide);
    return math->signature[0] == 'f' ? ir_float_value(working, result.f32) : result;
}

IrValue ir_math_apply(const IrMath *math, IrScalar working, const IrValue *args)
{
    if (ir_is_narrow_float(ir_type(working))) return apply_to_narrow_floats(math, working, args);
    if (math->otherwise) return math->otherwise(working, args);
    if (working == IR_F32) return call_f32(math->in_libm[0], math->signature, args);
    if (working == IR_F64) return call_f64(math->in_libm[1], math->signature, args);
    return call_long_double(math->in_libm[2], math->signature, args);
}
