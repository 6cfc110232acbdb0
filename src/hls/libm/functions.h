/* The formulas for libm's functions, and the pieces that they share. */
#ifndef TROIKA_HLS_LIBM_FUNCTIONS_H
#define TROIKA_HLS_LIBM_FUNCTIONS_H

#include "hls/libm/formula.h"

#include <math.h>

/* bits.c */

/* A finite number other than zero is +-significand * 2^exponent, with a significand in [1, 2). */
typedef struct Parts {
    Value significand, exponent; /* the exponent is an i32 */
} Parts;

Parts libm_parts(Value x);
Value libm_is_zero(Value x);
Value libm_is_regular(Value x); /* finite and not zero */
Value libm_negated_if(Value condition, Value x);
Value libm_power_of_two(IrScalar scalar, Value exponent); /* the result must be a normal number */

/* x * 2^exponent, rounded once. Requires x * 2^(exponent / 2) to be a normal number. */
Value libm_scale(Value x, Value exponent);

/* x rounded to that many significant bits, so that a product of such numbers is exact. */
Value libm_leading(Value x, int bits);

Value libm_fabs(Value x);
Value libm_copysign(Value x, Value sign);
Value libm_signbit(Value x);
Value libm_isnan(Value x);
Value libm_isinf(Value x);
Value libm_isfinite(Value x);
Value libm_ldexp(Value x, Value exponent);
Value libm_logb(Value x);
Value libm_ilogb(Value x);
Value libm_frexp_fraction(Value x);
Value libm_frexp_exponent(Value x);
Value libm_nextafter(Value x, Value towards);
Value libm_popcount(Value bits);
Value libm_clz(Value bits);
Value libm_ctz(Value bits);

/* exact.c */

/* The number high + low, to more than one float's precision. */
typedef struct Pair {
    Value high, low;
} Pair;

/* `larger` is the one of larger magnitude, or zero. */
Pair libm_exact_sum(Value larger, Value smaller);

Value libm_lrint(Value x);
Value libm_lround(Value x);
Value libm_modf_fraction(Value x);
Value libm_fdim(Value x, Value y);
Value libm_fmod(Value x, Value y);
Value libm_remainder(Value x, Value y);
Value libm_fma(Value a, Value b, Value c);

/* polynomial.c */

enum { LIBM_MAX_TERMS = 32 };

typedef struct Polynomial {
    int count;
    long double coefficients[LIBM_MAX_TERMS]; /* the constant first; zero from `count` on */
} Polynomial;

/* A short polynomial that is within about 2^-bits of `f` over the interval. */
Polynomial libm_fit(long double (*f)(long double), long double from, long double to, int bits);
Value libm_evaluate(Polynomial p, Value x);

/* The sums over n >= 0 of x^n / (first + step * n)! and of x^n / (first + 2 * n). These are the
 * tails of Taylor series, computed without the cancellation that subtracting the first terms would
 * cause. */
long double libm_factorial_series(long double x, int first, int step);
long double libm_odd_series(long double x, int first);

/* exponential.c */

Value libm_exp(Value x);
Value libm_exp2(Value x);
Value libm_exp10(Value x);
Value libm_expm1(Value x);
Value libm_pow(Value x, Value y);
Value libm_cbrt(Value x);
Value libm_sinh(Value x);
Value libm_cosh(Value x);
Value libm_tanh(Value x);
Value libm_erf(Value x);
Value libm_erfc(Value x);

/* logarithm.c */

/* Splits a constant into two plain numbers. The high one has so few bits that its product with any
 * exponent of `x`'s type is exact. */
Pair libm_split_constant(Value x, long double constant);

/* log x for a finite x above zero. The first is accurate to `bits` bits. The second is accurate to
 * 64 bits, of which 26 are in `high`. */
Value libm_log_to_bits(Value x, int bits);
Pair libm_log_extended(Value x);

Value libm_log(Value x);
Value libm_log2(Value x);
Value libm_log10(Value x);
Value libm_log1p(Value x);
Value libm_asinh(Value x);
Value libm_acosh(Value x);
Value libm_atanh(Value x);

/* trigonometry.c */

Value libm_sin(Value x);
Value libm_cos(Value x);
Value libm_tan(Value x);
Value libm_asin(Value x);
Value libm_acos(Value x);
Value libm_atan(Value x);
Value libm_atan2(Value y, Value x);
Value libm_hypot(Value x, Value y);

#endif
