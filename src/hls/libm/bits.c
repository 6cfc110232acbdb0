/* The functions that look at a number's bits. In hardware most of them are wires. */
#include "hls/libm/functions.h"

static uint64_t sign_mask(Value x)
{
    return UINT64_C(1) << (width_of(x) - 1);
}

static uint64_t fraction_mask(Value x)
{
    return (UINT64_C(1) << (precision_of(x) - 1)) - 1;
}

static uint64_t exponent_mask(Value x)
{
    return sign_mask(x) - 1 - fraction_mask(x);
}

static Value magnitude_bits(Value x)
{
    return both(bits_of(x), sign_mask(x) - 1);
}

Value libm_fabs(Value x)
{
    return from_bits(magnitude_bits(x));
}

Value libm_copysign(Value x, Value sign)
{
    return from_bits(either(magnitude_bits(x), both(bits_of(sign), sign_mask(x))));
}

Value libm_signbit(Value x)
{
    return ne(both(bits_of(x), sign_mask(x)), 0);
}

Value libm_negated_if(Value condition, Value x)
{
    return choose(condition, negated(x), x);
}

Value libm_isnan(Value x)
{
    return lt(exponent_mask(x), magnitude_bits(x));
}

Value libm_isinf(Value x)
{
    return eq(magnitude_bits(x), exponent_mask(x));
}

Value libm_isfinite(Value x)
{
    return ne(both(bits_of(x), exponent_mask(x)), exponent_mask(x));
}

Value libm_is_zero(Value x)
{
    return eq(magnitude_bits(x), 0);
}

Value libm_is_regular(Value x)
{
    return both(libm_isfinite(x), inverted(libm_is_zero(x)));
}

Parts libm_parts(Value x)
{
    /* Read as an integer, a subnormal converts to a normal number with the same digits. */
    int fraction_bits = precision_of(x) - 1, bias = bias_of(x);
    Value magnitude = magnitude_bits(x);
    Value is_subnormal = eq(shr(magnitude, fraction_bits), 0);
    Value bits = choose(is_subnormal, bits_of(convert(scalar_of(x), magnitude)), magnitude);
    Value field = convert(IR_I32, shr(bits, fraction_bits));
    Value offset = choose(is_subnormal, like(field, 2 * bias + fraction_bits - 1), bias);
    Value one = bits_of(like(x, 1));
    return (Parts){from_bits(either(both(bits, fraction_mask(x)), one)), sub(field, offset)};
}

Value libm_power_of_two(IrScalar scalar, Value exponent)
{
    Value one = formula_constant(exponent, scalar, 1);
    Value field = convert(is_single(one) ? IR_U32 : IR_U64, add(exponent, bias_of(one)));
    return from_bits(shl(field, precision_of(one) - 1));
}

Value libm_scale(Value x, Value exponent)
{
    Value half = shr(exponent, 1);
    Value midway = mul(x, libm_power_of_two(scalar_of(x), half));
    return mul(midway, libm_power_of_two(scalar_of(x), sub(exponent, half)));
}

Value libm_leading(Value x, int bits)
{
    uint64_t unit = UINT64_C(1) << (precision_of(x) - bits);
    return from_bits(both(add(bits_of(x), unit >> 1), ~(unit - 1)));
}

Value libm_ldexp(Value x, Value exponent)
{
    /* With a larger exponent, every result overflows or underflows to 0. */
    int beyond = bias_of(x) + precision_of(x) + 1;
    Parts parts = libm_parts(x);
    Value total = add(parts.exponent, clamp(exponent, -2 * beyond, 2 * beyond));
    Value scaled = libm_scale(parts.significand, clamp(total, -beyond, beyond));
    return choose(libm_is_regular(x), libm_copysign(scaled, x), x);
}

Value libm_logb(Value x)
{
    Value otherwise = choose(libm_is_zero(x), -INFINITY, libm_fabs(x));
    return choose(libm_is_regular(x), convert(scalar_of(x), libm_parts(x).exponent), otherwise);
}

Value libm_ilogb(Value x)
{
    Value exponent = choose(libm_is_zero(x), FP_ILOGB0, libm_parts(x).exponent);
    return choose(libm_isnan(x), FP_ILOGBNAN, choose(libm_isinf(x), INT32_MAX, exponent));
}

Value libm_frexp_fraction(Value x)
{
    Value halved = from_bits(sub(bits_of(libm_parts(x).significand), fraction_mask(x) + 1));
    return choose(libm_is_regular(x), libm_copysign(halved, x), x);
}

Value libm_frexp_exponent(Value x)
{
    return choose(libm_is_regular(x), add(libm_parts(x).exponent, 1), 0);
}

Value libm_nextafter(Value x, Value towards)
{
    Value bits = bits_of(x);
    Value outwards = differ(lt(x, towards), libm_signbit(x));
    Value next = from_bits(choose(outwards, add(bits, 1), sub(bits, 1)));
    next = choose(libm_is_zero(x), libm_copysign(from_bits(like(bits, 1)), towards), next);
    next = choose(either(eq(x, towards), libm_isnan(towards)), towards, next);
    return choose(libm_isnan(x), x, next);
}

/* Adds neighbouring fields of 1, 2, 4, ... bits. */
Value libm_popcount(Value bits)
{
    for (int field = 1; field < width_of(bits); field *= 2) {
        uint64_t every_other = UINT64_MAX / ((UINT64_C(1) << field) + 1);
        bits = add(both(bits, every_other), both(shr(bits, field), every_other));
    }
    return bits;
}

Value libm_clz(Value bits)
{
    for (int by = 1; by < width_of(bits); by *= 2) bits = either(bits, shr(bits, by));
    return libm_popcount(inverted(bits));
}

Value libm_ctz(Value bits)
{
    return libm_popcount(both(sub(bits, 1), inverted(bits)));
}
