/* Logarithms, and the inverse hyperbolic functions that are made of them.
 *
 * With x = 2^k * (1 + f) and 1 + f between sqrt(1/2) and sqrt(2), log x = k log 2 + 2 atanh s,
 * where s = f / (2 + f) is small enough for a short series. */
#include "hls/libm/functions.h"

#define MAX_S_SQUARED 0.0295L

typedef struct Reduced {
    Value k, f;
} Reduced;

static Reduced reduce(Value x)
{
    Parts parts = libm_parts(x);
    Value is_high = lt(M_SQRT2l, parts.significand);
    Value k = choose(is_high, add(parts.exponent, 1), parts.exponent);
    Value near_one = choose(is_high, libm_frexp_fraction(parts.significand), parts.significand);
    return (Reduced){convert(scalar_of(x), k), sub(near_one, 1)};
}

/* 2 atanh s = 2s + s^3 * tail_from_cube(s^2) = 2s + 2s^3 / 3 + s^5 * tail_from_fifth(s^2) */
static long double tail_from_cube(long double z)
{
    return 2 * libm_odd_series(z, 3);
}

static long double tail_from_fifth(long double z)
{
    return 2 * libm_odd_series(z, 5);
}

/* log(1 + f). Writing 2s as f - s * f keeps the rounding error of s out of the leading term. */
static Value log_near_one(Value f, int bits)
{
    Value s = divide(f, add(f, 2));
    Value z = mul(s, s);
    Value tail = mul(z, libm_evaluate(libm_fit(tail_from_cube, 0, MAX_S_SQUARED, bits - 4), z));
    return sub(f, mul(s, sub(f, tail)));
}

Pair libm_split_constant(Value x, long double constant)
{
    int kept = precision_of(x) - (is_single(x) ? 9 : 12) - 1 - ilogbl(constant);
    long double high = ldexpl(rintl(ldexpl(constant, kept)), -kept);
    return (Pair){formula_number(high), formula_number(constant - high)};
}

Value libm_log_to_bits(Value x, int bits)
{
    Reduced r = reduce(x);
    return add(mul(r.k, M_LN2l), log_near_one(r.f, bits));
}

/* s is rounded to three times a 15-bit number t, so that 2s + 2s^3 / 3 has exact terms. What that
 * leaves out is a second, tiny atanh: that of (f - s (2 + f)) / (2 + f - s f). */
Pair libm_log_extended(Value x)
{
    Reduced r = reduce(x);
    Value f = r.f, f_high = libm_leading(f, 26), denominator = add(f, 2);
    Value t = libm_leading(divide(f, mul(denominator, 3)), 15);
    Value twice_t = add(t, t), s = add(twice_t, t), twice_s = add(s, s), z = mul(s, s);

    Value shortfall = sub(sub(sub(f, twice_s), mul(s, f_high)), mul(s, sub(f, f_high)));
    Value d = divide(shortfall, sub(denominator, mul(s, f)));
    Value correction = mul(d, add(2, mul(mul(d, d), 2.0L / 3)));
    Value tail = libm_evaluate(libm_fit(tail_from_fifth, 0, MAX_S_SQUARED, 55), z);
    tail = mul(mul(mul(z, z), s), tail);

    Pair ln2 = libm_split_constant(x, M_LN2l);
    Pair series = libm_exact_sum(twice_s, mul(z, twice_t));
    Pair total = libm_exact_sum(mul(r.k, ln2.high), series.high);
    Value errors = add(add(series.low, total.low), mul(r.k, ln2.low));
    Value low = add(add(errors, correction), tail);
    Value high = libm_leading(add(total.high, low), 26);
    return (Pair){high, add(sub(total.high, high), low)};
}

static Value with_special_cases(Value x, Value logarithm)
{
    Value result = choose(libm_isfinite(x), logarithm, x);
    return choose(libm_is_zero(x), -INFINITY, choose(libm_signbit(x), NAN, result));
}

Value libm_log(Value x)
{
    return with_special_cases(x, libm_log_to_bits(x, precision_of(x)));
}

Value libm_log2(Value x)
{
    Reduced r = reduce(x);
    return with_special_cases(x, add(r.k, mul(log_near_one(r.f, precision_of(x)), M_LOG2El)));
}

/* Programs count digits with log10, so a power of ten must give a whole number. */
Value libm_log10(Value x)
{
    Reduced r = reduce(x);
    Pair log_of_two = libm_split_constant(x, M_LN2l / M_LN10l);
    Value low = add(mul(r.k, log_of_two.low), mul(log_near_one(r.f, precision_of(x)), M_LOG10El));
    return with_special_cases(x, add(mul(r.k, log_of_two.high), low));
}

/* The rounding error of 1 + x is added back, multiplied by the logarithm's derivative. */
Value libm_log1p(Value x)
{
    Value u = add(x, 1);
    Value lost = divide(sub(x, sub(u, 1)), u);
    Value result = add(libm_log(u), choose(libm_is_regular(u), lost, 0));
    return choose(libm_is_zero(x), x, result);
}

/* log1p(small), or log(2x) where x is so large that adding one to its square changes nothing. */
static Value log1p_or_log_twice(Value small, Value x)
{
    Value is_large = lt(0x1p28, x);
    Value logarithm = libm_log1p(choose(is_large, sub(x, 1), small));
    return choose(is_large, add(logarithm, M_LN2l), logarithm);
}

Value libm_asinh(Value x)
{
    Value a = libm_fabs(x), square = mul(a, a);
    Value root_less_one = divide(square, add(formula_unit("sqrt", add(square, 1)), 1));
    return libm_copysign(log1p_or_log_twice(add(a, root_less_one), a), x);
}

Value libm_acosh(Value x)
{
    Value t = sub(x, 1);
    Value root = formula_unit("sqrt", add(add(t, t), mul(t, t)));
    return choose(lt(x, 1), NAN, log1p_or_log_twice(add(t, root), x));
}

Value libm_atanh(Value x)
{
    Value a = libm_fabs(x);
    return libm_copysign(mul(libm_log1p(divide(add(a, a), sub(1, a))), 0.5), x);
}
