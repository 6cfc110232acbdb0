/* The arithmetic functions that IEEE 754 defines to the last bit. */
#include "hls/libm/functions.h"

Value libm_lrint(Value x)
{
    return convert(IR_I64, formula_unit("rint", x));
}

Value libm_lround(Value x)
{
    return convert(IR_I64, formula_unit("round", x));
}

Value libm_modf_fraction(Value x)
{
    return libm_copysign(choose(libm_isinf(x), 0, sub(x, formula_unit("trunc", x))), x);
}

Value libm_fdim(Value x, Value y)
{
    return choose(le(x, y), 0, sub(x, y));
}

/* Remainders. Let X and Y be the significands as integers, and `gap` the difference of the
 * exponents. Then x mod y is (X * 2^gap) mod Y, scaled. Computing the power modulo Y takes a few
 * squarings, where long division would take `gap` steps. */

typedef struct Modulus {
    Value value, half; /* i64, below 2^53 */
    Value reciprocal;  /* f64 */
} Modulus;

/* Adds or subtracts the modulus once, if that brings the residue closer to zero. */
static Value fold(Value r, const Modulus *m)
{
    Value raised = choose(lt(r, negated(m->half)), add(r, m->value), r);
    return choose(lt(m->half, r), sub(r, m->value), raised);
}

/* a * b modulo m, for residues of at most half the modulus. The quotient estimated in floating
 * point is then off by less than 1.5. The two integer products may wrap, but their difference is
 * right. */
static Value multiply_modulo(Value a, Value b, const Modulus *m)
{
    Value estimate = mul(mul(convert(IR_F64, a), convert(IR_F64, b)), m->reciprocal);
    Value quotient = convert(IR_U64, libm_lrint(estimate));
    Value product = mul(convert(IR_U64, a), convert(IR_U64, b));
    return fold(convert(IR_I64, sub(product, mul(quotient, convert(IR_U64, m->value)))), m);
}

static Value whole_significand(Parts parts)
{
    uint64_t hidden = UINT64_C(1) << (precision_of(parts.significand) - 1);
    return convert(IR_I64, either(both(bits_of(parts.significand), hidden - 1), hidden));
}

Value libm_fmod(Value x, Value y)
{
    Parts dividend = libm_parts(x), divisor = libm_parts(y);
    Modulus m = {.value = whole_significand(divisor)};
    m.half = shr(m.value, 1);
    m.reciprocal = divide(1, convert(IR_F64, m.value));

    /* Start with 2 to the power of the gap's leading bits, which is still below half the modulus,
     * and square once for each remaining bit. */
    int squarings = is_single(x) ? 4 : 6;
    Value gap = convert(IR_I64, at_least(0, sub(dividend.exponent, divisor.exponent)));
    Value power = shl(1, shr(gap, squarings));
    for (int bit = squarings - 1; bit >= 0; bit--) {
        power = multiply_modulo(power, power, &m);
        power = choose(ne(both(gap, 1 << bit), 0), fold(shl(power, 1), &m), power);
    }
    Value r = multiply_modulo(fold(fold(whole_significand(dividend), &m), &m), power, &m);
    r = choose(lt(r, 0), add(r, m.value), r);

    Value rest = libm_scale(convert(scalar_of(x), r), sub(divisor.exponent, precision_of(x) - 1));
    Value result = choose(lt(libm_fabs(x), libm_fabs(y)), x, libm_copysign(rest, x));
    return choose(both(libm_isfinite(x), lt(0, libm_fabs(y))), result, NAN);
}

/* Reducing by 2y keeps the parity of the quotient, which decides a tie. r is compared with y - r
 * instead of y / 2, which may not be representable. */
Value libm_remainder(Value x, Value y)
{
    Value step = libm_fabs(y);
    Value r = libm_fabs(libm_fmod(x, add(step, step)));
    Value is_odd = le(step, r);
    r = choose(is_odd, sub(r, step), r);
    Value beyond = sub(step, r);
    Value round_up = either(lt(beyond, r), both(is_odd, eq(beyond, r)));
    return libm_negated_if(libm_signbit(x), choose(round_up, negated(beyond), r));
}

/* Fused multiply-add, by Boldo and Melquiond's method: keep the rounding errors of the product and
 * of the sum, and add those two with rounding to odd, so that the final rounding still sees
 * whatever was lost. */

Pair libm_exact_sum(Value larger, Value smaller)
{
    Value sum = add(larger, smaller);
    return (Pair){sum, sub(smaller, sub(sum, larger))};
}

static Pair unordered_sum(Value a, Value b)
{
    Value swap = lt(libm_fabs(a), libm_fabs(b));
    return libm_exact_sum(choose(swap, b, a), choose(swap, a, b));
}

/* Dekker's product, from halves whose products are exact. */
static Pair exact_product(Value a, Value b)
{
    Value a_high = libm_leading(a, precision_of(a) / 2), a_low = sub(a, a_high);
    Value b_high = libm_leading(b, precision_of(b) / 2), b_low = sub(b, b_high);
    Value product = mul(a, b);
    Value error = sub(mul(a_high, b_high), product);
    error = add(error, mul(a_high, b_low));
    error = add(error, mul(a_low, b_high));
    return (Pair){product, add(error, mul(a_low, b_low))};
}

/* The high part. If `when` holds and the low part is not zero, it is moved one ulp towards the
 * exact value. */
static Value nudged(Pair x, Value when)
{
    Value bits = bits_of(x.high);
    Value inwards = differ(libm_signbit(x.high), libm_signbit(x.low));
    Value moved = from_bits(choose(inwards, sub(bits, 1), add(bits, 1)));
    return choose(both(when, inverted(libm_is_zero(x.low))), moved, x.high);
}

static Value is_even(Value x)
{
    return eq(both(bits_of(x), 1), 0);
}

/* x * 2^exponent. A subnormal result is rounded a second time, so an inexact value must not look
 * like a tie. A tie has an odd significand if one bit is to be dropped, and an even one if more
 * are. */
static Value scale_pair(Pair x, Value exponent)
{
    Value bits_to_go = sub(1 - bias_of(x.high), add(libm_parts(x.high).exponent, exponent));
    Value may_tie = both(lt(0, bits_to_go), differ(is_even(x.high), eq(bits_to_go, 1)));
    return libm_ldexp(nudged(x, may_tie), exponent);
}

Value libm_fma(Value a, Value b, Value c)
{
    /* Scale the product to near one, where nothing overflows. If c is far smaller than the product,
     * only its sign matters. */
    int precision = precision_of(a);
    Parts left = libm_parts(a), right = libm_parts(b), addend = libm_parts(c);
    Value exponent = add(left.exponent, right.exponent);
    Value gap = sub(addend.exponent, exponent);
    Value weight = libm_power_of_two(scalar_of(c), clamp(gap, -2 * precision - 4, precision + 3));

    Pair product =
        exact_product(libm_copysign(left.significand, a), libm_copysign(right.significand, b));
    Pair sum = unordered_sum(libm_copysign(mul(addend.significand, weight), c), product.high);
    Pair errors = unordered_sum(sum.low, product.low);
    Pair total = unordered_sum(sum.high, nudged(errors, is_even(errors.high)));

    Value plain_product = mul(a, b);
    Value c_prevails = either(inverted(libm_isfinite(c)), lt(precision + 3, gap));
    Value result = choose(c_prevails, c, scale_pair(total, exponent));
    result = choose(libm_is_zero(c), plain_product, result);
    return choose(both(libm_is_regular(a), libm_is_regular(b)), result, add(plain_product, c));
}
