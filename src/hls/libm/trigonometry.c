/* Sines, tangents and their inverses.
 *
 * An angle is reduced by Payne and Hanek's method, which is right for any size: multiply by 2 / pi
 * in integers, using only those bits of 2 / pi that affect the quadrant and the fraction. */
#include "hls/libm/functions.h"

/* The bits of 2 / pi, from 64 places before the point. */
static const uint32_t two_over_pi[] = {
    0,          0,          0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041,
    0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e,
    0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b,
    0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d,
    0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046};

enum { MAX_LIMBS = 6 };

/* A long number: u64 values that hold 32 bits each, the most significant first. */
typedef struct Limbs {
    int count;
    Value at[MAX_LIMBS];
} Limbs;

static Value joined(Value high, Value low)
{
    return either(shl(high, 32), low);
}

/* Extracts `count` limbs of 2 / pi from bit `position` on. The words are selected as in a barrel
 * shifter: each bit of the word index halves the candidates. */
static Limbs table_bits(Value position, int last_word, int count)
{
    int candidates = last_word + count + 1;
    Value words[COUNT_OF(two_over_pi)] = {0};
    for (int i = 0; i < candidates; i++) words[i] = like(position, two_over_pi[i]);
    for (int skip = 1 << ilogb(last_word); skip > 0; skip /= 2) {
        Value skips = ne(both(position, 32 * skip), 0);
        for (int i = 0; i < count + skip && i + skip < candidates; i++)
            words[i] = choose(skips, words[i + skip], words[i]);
    }
    Limbs limbs = {.count = count};
    Value shift = both(position, 31);
    for (int i = 0; i < count; i++)
        limbs.at[i] = shr(shl(joined(words[i], words[i + 1]), shift), 32);
    return limbs;
}

/* sum += (digit * factor) moved up by `places` limbs, dropping what leaves at the top. */
static void multiply_add(Limbs *sum, const Limbs *factor, Value digit, int places)
{
    Value carry = like(digit, 0);
    for (int i = sum->count - 1 - places; i >= 0; i--) {
        Value column = add(add(mul(digit, factor->at[i + places]), sum->at[i]), carry);
        sum->at[i] = both(column, UINT32_MAX);
        carry = shr(column, 32);
    }
}

/* |x| * 2 / pi modulo 4, with two bits before the point, for |x| of a half or more. */
static Limbs quarter_turns(Value x)
{
    int fraction_bits = precision_of(x) - 1;
    uint64_t hidden = UINT64_C(1) << fraction_bits;
    Value bits = convert(IR_U64, bits_of(libm_fabs(x)));
    Value significand = either(both(bits, hidden - 1), hidden);

    /* The first bit of the table to use when the exponent is zero. */
    int offset = 62 - fraction_bits;
    Value position = sub(shr(bits, fraction_bits), bias_of(x) - offset);
    Limbs factor = table_bits(position, (bias_of(x) + offset) / 32, is_single(x) ? 3 : MAX_LIMBS);

    Limbs product = {.count = factor.count};
    for (int i = 0; i < product.count; i++) product.at[i] = like(bits, 0);
    multiply_add(&product, &factor, both(significand, UINT32_MAX), 0);
    if (!is_single(x)) multiply_add(&product, &factor, shr(significand, 32), 1);
    return product;
}

/* |x| = quadrant * pi / 2 + r, modulo 2 pi, with r at most pi / 4 either way. */
typedef struct Angle {
    Value quadrant; /* u64; its two lowest bits count */
    Value r;
} Angle;

static Angle reduce(Value x)
{
    Limbs turns = quarter_turns(x);
    Value top = joined(turns.at[0], turns.at[1]);
    Value quadrant = shr(add(top, UINT64_C(1) << 61), 62);

    /* Close to a multiple of pi / 2, up to 30 leading bits of the fraction cancel in float32 and
     * 61 in float64. */
    Value is_negative = ne(both(top, UINT64_C(1) << 61), 0);
    Value high = both(choose(is_negative, inverted(top), top), (UINT64_C(1) << 61) - 1);
    Value fraction = convert(scalar_of(x), high);
    if (!is_single(x)) {
        Value low = joined(turns.at[2], turns.at[3]);
        low = choose(is_negative, inverted(low), low);
        fraction = add(fraction, mul(convert(IR_F64, low), 0x1p-64));
    }
    Value r = libm_negated_if(is_negative, mul(fraction, M_PI_2l * 0x1p-62));

    Value a = libm_fabs(x), is_small = lt(a, M_PI_4l);
    r = choose(libm_isfinite(x), choose(is_small, a, r), NAN);
    return (Angle){choose(is_small, 0, quadrant), r};
}

static Value has_bit(Value quadrant, int bit)
{
    return ne(both(quadrant, bit), 0);
}

/* sin r = r + r^3 * sine_tail(r^2), and cos r = 1 + r^2 * cosine_tail(r^2). */
static long double sine_tail(long double z)
{
    return -libm_factorial_series(-z, 3, 2);
}

static long double cosine_tail(long double z)
{
    return -libm_factorial_series(-z, 2, 2);
}

static Polynomial fit_tail(long double (*tail)(long double), Value r)
{
    return libm_fit(tail, 0, M_PI_4l * M_PI_4l, precision_of(r) + 1);
}

/* sin(quadrant * pi / 2 + r). The series of sine and cosine have the same form, so they share their
 * multipliers. */
static Value sine(Value quadrant, Value r)
{
    Polynomial odd = fit_tail(sine_tail, r), even = fit_tail(cosine_tail, r);
    Value is_cosine = has_bit(quadrant, 1), z = mul(r, r), tail = {0};
    for (int i = (odd.count > even.count ? odd.count : even.count) - 1; i >= 0; i--) {
        Value coefficient = choose(is_cosine, like(r, even.coefficients[i]), odd.coefficients[i]);
        tail = tail.var ? add(mul(tail, z), coefficient) : coefficient;
    }
    Value first = choose(is_cosine, 1, r);
    return libm_negated_if(has_bit(quadrant, 2), add(first, mul(mul(first, z), tail)));
}

Value libm_sin(Value x)
{
    Angle angle = reduce(x);
    return libm_negated_if(libm_signbit(x), sine(angle.quadrant, angle.r));
}

Value libm_cos(Value x)
{
    Angle angle = reduce(x);
    return sine(add(angle.quadrant, 1), angle.r);
}

Value libm_tan(Value x)
{
    Angle angle = reduce(x);
    Value r = angle.r, z = mul(r, r), is_odd = has_bit(angle.quadrant, 1);
    Value s = add(r, mul(mul(r, z), libm_evaluate(fit_tail(sine_tail, r), z)));
    Value c = add(1, mul(z, libm_evaluate(fit_tail(cosine_tail, r), z)));
    Value ratio = divide(choose(is_odd, c, s), choose(is_odd, s, c));
    return libm_negated_if(differ(is_odd, libm_signbit(x)), ratio);
}

/* atan t = t + t^3 * arctangent_tail(t^2) */
static long double arctangent_tail(long double z)
{
    return -libm_odd_series(-z, 3);
}

/* For q from 0 to 1: atan q = atan c + atan((q - c) / (1 + c q)), with a c that is close by. */
static Value small_arctangent(Value q)
{
    const long double reach = 0.375L;
    Value is_low = lt(q, reach), is_high = lt(0.75, q);
    Value c = choose(is_low, 0, choose(is_high, like(q, 1), 0.5));
    Value base = choose(is_low, 0, choose(is_high, like(q, M_PI_4l), atanl(0.5L)));
    Value t = divide(sub(q, c), add(mul(c, q), 1)), z = mul(t, t);
    Polynomial tail = libm_fit(arctangent_tail, 0, reach * reach, precision_of(q) - 1);
    return add(base, add(t, mul(mul(t, z), libm_evaluate(tail, z))));
}

Value libm_atan2(Value y, Value x)
{
    Value across = libm_fabs(x), up = libm_fabs(y), is_steep = lt(across, up);
    Value q = divide(choose(is_steep, across, up), choose(is_steep, up, across));
    q = choose(eq(across, up), choose(libm_is_zero(y), up, 1), q); /* 0 / 0 and inf / inf */

    Value is_left = libm_signbit(x);
    Value axis = choose(is_steep, M_PI_2l, choose(is_left, like(x, M_PIl), 0));
    Value angle = add(axis, libm_negated_if(differ(is_steep, is_left), small_arctangent(q)));
    return libm_copysign(angle, y);
}

Value libm_atan(Value x)
{
    return libm_atan2(x, like(x, 1));
}

/* The other side of a right triangle whose hypotenuse is one. */
static Value other_side(Value x)
{
    return formula_unit("sqrt", mul(sub(1, x), add(1, x)));
}

Value libm_asin(Value x)
{
    return libm_atan2(x, other_side(x));
}

Value libm_acos(Value x)
{
    return libm_atan2(other_side(x), x);
}

/* Scaling by a power of two keeps the squares in range, and changes nothing else. */
Value libm_hypot(Value x, Value y)
{
    long double far = ldexpl(1, bias_of(x) * 3 / 8), jump = ldexpl(1, bias_of(x) * 3 / 4);
    Value longer = at_least(libm_fabs(x), libm_fabs(y));
    Value is_large = lt(far, longer), is_small = lt(longer, 1 / far);
    Value scale = choose(is_large, 1 / jump, choose(is_small, jump, like(x, 1)));
    Value unscale = choose(is_large, jump, choose(is_small, 1 / jump, like(x, 1)));
    Value a = mul(x, scale), b = mul(y, scale);
    Value length = mul(formula_unit("sqrt", add(mul(a, a), mul(b, b))), unscale);
    return choose(either(libm_isinf(x), libm_isinf(y)), INFINITY, length);
}
