/* Exponentials, and the functions that are made of them.
 *
 * With x = k log 2 + r for the nearest whole k, e^x = 2^k * e^r, and r is small enough for a short
 * series. */
#include "hls/libm/functions.h"

#define MAX_R 0.35L

typedef struct Reduced {
    Value k; /* i32 */
    Pair r;
} Reduced;

/* 2 to a power beyond this limit overflows, or underflows to zero. */
static int exponent_limit(Value x)
{
    return bias_of(x) + precision_of(x) + 8;
}

static Reduced reduce(Value x)
{
    x = clamp(x, -exponent_limit(x) * M_LN2l, exponent_limit(x) * M_LN2l);
    Pair ln2 = libm_split_constant(x, M_LN2l);
    Value k = formula_unit("rint", mul(x, M_LOG2El));
    Pair r = {sub(x, mul(k, ln2.high)), negated(mul(k, ln2.low))};
    return (Reduced){convert(IR_I32, k), r};
}

static long double tail_from_square(long double r)
{
    return libm_factorial_series(r, 2, 1);
}

/* e^r - 1 - r */
static Value series_tail(Value r, int bits)
{
    return mul(mul(r, r), libm_evaluate(libm_fit(tail_from_square, -MAX_R, MAX_R, bits - 1), r));
}

static Value small_expm1(Pair parts, int bits)
{
    Value r = add(parts.high, parts.low);
    return add(r, series_tail(r, bits));
}

static Value exp_to_bits(Value x, int bits)
{
    Reduced reduced = reduce(x);
    return libm_scale(add(small_expm1(reduced.r, bits), 1), reduced.k);
}

/* e^(high + low), where low is less than 0.001. Only the last addition has a significant rounding
 * error, so a result that is representable comes out exactly. */
static Value exp_extended(Pair x)
{
    Reduced reduced = reduce(x.high);
    Value low = add(reduced.r.low, x.low);
    Value tail = series_tail(add(reduced.r.high, low), precision_of(low) + 2);
    Pair head = libm_exact_sum(like(low, 1), reduced.r.high);
    return libm_scale(add(head.high, add(add(head.low, low), tail)), reduced.k);
}

Value libm_exp(Value x)
{
    return exp_to_bits(x, precision_of(x));
}

Value libm_exp2(Value x)
{
    x = clamp(x, -exponent_limit(x), exponent_limit(x));
    Value k = formula_unit("rint", x);
    Value r = mul(sub(x, k), M_LN2l);
    return libm_scale(add(add(r, series_tail(r, precision_of(x))), 1), convert(IR_I32, k));
}

Value libm_exp10(Value x)
{
    x = clamp(x, -exponent_limit(x) / 3.0L, exponent_limit(x) / 3.0L);
    int half = precision_of(x) / 2;
    long double ln10_high = ldexpl(rintl(ldexpl(M_LN10l, half - 2)), 2 - half);
    Value x_high = libm_leading(x, half);
    Value low = add(mul(sub(x, x_high), ln10_high), mul(x, M_LN10l - ln10_high));
    return exp_extended(libm_exact_sum(mul(x_high, ln10_high), low));
}

/* e^x - 1 and e^x / 2, from one series. The second overflows later than e^x does. */
typedef struct Exponential {
    Value less_one, halved;
} Exponential;

static Exponential exponential(Value x)
{
    Reduced reduced = reduce(x);
    Value small = small_expm1(reduced.r, precision_of(x) + 1);
    Value halved = libm_scale(add(small, 1), sub(reduced.k, 1));

    /* While 2^k - 1 is exact, adding it last avoids cancellation. */
    int limit = precision_of(x) + 2;
    Value power = libm_power_of_two(scalar_of(x), clamp(reduced.k, -limit, limit));
    Value moderate = add(mul(small, power), sub(power, 1));
    return (Exponential){choose(lt(limit, reduced.k), add(halved, halved), moderate), halved};
}

Value libm_expm1(Value x)
{
    return libm_copysign(exponential(x).less_one, x);
}

Value libm_sinh(Value x)
{
    Value a = libm_fabs(x);
    Exponential e = exponential(a);
    Value moderate = mul(add(e.less_one, divide(e.less_one, add(e.less_one, 1))), 0.5);
    return libm_copysign(choose(lt(a, 20), moderate, e.halved), x);
}

Value libm_cosh(Value x)
{
    Value halved = exponential(libm_fabs(x)).halved;
    return add(halved, divide(0.25, halved));
}

Value libm_tanh(Value x)
{
    Value a = at_most(20, libm_fabs(x)); /* from there on it rounds to one */
    Value t = exponential(add(a, a)).less_one;
    return libm_copysign(divide(t, add(t, 2)), x);
}

/* x^y for a finite x above zero. y log x may be in the hundreds, and only its bits after the binary
 * point give the result's precision. So the logarithm needs about ten bits more than the result. */
static Value positive_power(Value x, Value y)
{
    y = clamp(y, -0x1p70, 0x1p70);
    if (is_single(x)) {
        Value product = mul(convert(IR_F64, y), libm_log_to_bits(convert(IR_F64, x), 36));
        return convert(IR_F32, exp_to_bits(product, 30));
    }
    Pair logarithm = libm_log_extended(x);
    Value y_high = libm_leading(y, 26);
    Value low = add(mul(sub(y, y_high), logarithm.high), mul(y, logarithm.low));

    /* The low part is large only if the result is out of range anyway, so it can be clamped. */
    return exp_extended((Pair){mul(y_high, logarithm.high), clamp(low, -0x1p-10, 0x1p-10)});
}

static Value is_whole(Value x)
{
    return eq(formula_unit("trunc", x), x);
}

/* The special cases are those of C11 F.10.4.4. */
Value libm_pow(Value x, Value y)
{
    Value extreme = choose(differ(libm_is_zero(x), libm_signbit(y)), like(x, 0), INFINITY);
    Value magnitude = choose(libm_is_regular(x), positive_power(libm_fabs(x), y), extreme);

    Value y_is_whole = is_whole(y);
    Value y_is_odd = both(y_is_whole, inverted(is_whole(mul(y, 0.5))));
    Value result = libm_negated_if(both(libm_signbit(x), y_is_odd), magnitude);

    Value is_complex = both(both(libm_signbit(x), libm_is_regular(x)), inverted(y_is_whole));
    result = choose(either(is_complex, either(libm_isnan(x), libm_isnan(y))), NAN, result);
    return choose(either(libm_is_zero(y), eq(x, 1)), 1, result);
}

/* A rough root with few enough bits to have an exact square, and then Halley's step. */
Value libm_cbrt(Value x)
{
    int half = precision_of(x) / 2;
    Value a = libm_fabs(x);
    Value root = libm_leading(exp_to_bits(mul(libm_log_to_bits(a, half), 1.0L / 3), half), half);
    Value quotient = divide(a, mul(root, root));
    Value step = divide(sub(quotient, root), add(add(root, root), quotient));
    return choose(libm_is_regular(x), libm_copysign(add(root, mul(root, step)), x), x);
}

/* The error function. For x >= 0, erfc x = e^(-x^2) * g / (1 + 2x) with a g that stays near one
 * and is smooth in t = (x - 3) / (x + 3). */

static long double erfc_shape(long double t)
{
    long double x = 3 * (1 + t) / (1 - t), square = x * x;
    return erfcl(x) * expl(square) * (1 + fmal(x, x, -square)) * (1 + 2 * x);
}

static Value positive_erfc(Value x, long double from, long double to)
{
    x = at_most(to, x);
    Polynomial fitted =
        libm_fit(erfc_shape, (from - 3) / (from + 3), (to - 3) / (to + 3), precision_of(x));
    Value shape = libm_evaluate(fitted, sub(divide(add(x, x), add(x, 3)), 1));

    Value high = libm_leading(x, precision_of(x) / 2);
    Pair square = libm_exact_sum(mul(high, high), mul(sub(x, high), add(x, high)));
    Value gaussian = exp_extended((Pair){negated(square.high), negated(square.low)});
    return mul(gaussian, divide(shape, add(add(x, x), 1)));
}

Value libm_erfc(Value x)
{
    Value vanishing = positive_erfc(libm_fabs(x), 0, is_single(x) ? 10.25 : 27.5);
    return choose(libm_signbit(x), sub(2, vanishing), vanishing);
}

static long double erf_over_x(long double square)
{
    return erfl(sqrtl(square)) / sqrtl(square);
}

Value libm_erf(Value x)
{
    Value a = libm_fabs(x);
    Value small = mul(a, libm_evaluate(libm_fit(erf_over_x, 0, 1, precision_of(x)), mul(a, a)));
    Value large = sub(1, positive_erfc(a, 1, is_single(x) ? 4 : 6)); /* beyond, it rounds to one */
    return libm_copysign(choose(lt(a, 1), small, large), x);
}
