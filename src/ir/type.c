/* The table of scalar types, and values in their canonical form. */
#include "ir/type.h"

#include <float.h>
#include <math.h>
#include <string.h>

const IrScalarInfo ir_scalars[IR_SCALAR_COUNT] = {
    [IR_VOID] = {"void", 0},
    [IR_BOOL] = {"bool", 1},
    [IR_I8] = {"i8", 1, .is_integer = true, .is_signed = true},
    [IR_I16] = {"i16", 2, .is_integer = true, .is_signed = true},
    [IR_I32] = {"i32", 4, .is_integer = true, .is_signed = true},
    [IR_I64] = {"i64", 8, .is_integer = true, .is_signed = true},
    [IR_U8] = {"u8", 1, .is_integer = true},
    [IR_U16] = {"u16", 2, .is_integer = true},
    [IR_U32] = {"u32", 4, .is_integer = true},
    [IR_U64] = {"u64", 8, .is_integer = true},
    [IR_F16] = {"f16", 2, .is_float = true, 10, -14},
    [IR_BF16] = {"bf16", 2, .is_float = true, 7, -126},
    [IR_F32] = {"f32", 4, .is_float = true, 23, -126},
    [IR_F64] = {"f64", 8, .is_float = true, 52, -1022},
    [IR_LONG_DOUBLE] = {"long_double", 16, .is_float = true, LDBL_MANT_DIG - 1, LDBL_MIN_EXP - 1},
    [IR_PTR] = {"ptr", 8},
};

/* The x87 format fills ten of its sixteen bytes, and the rest may hold anything. */
static size_t used_bytes(IrScalar scalar)
{
    if (scalar == IR_LONG_DOUBLE && LDBL_MANT_DIG == 64) return 10;
    return (size_t)ir_scalars[scalar].size_bytes;
}

static IrValue zero_extended(IrScalar scalar, const void *bytes)
{
    IrValue value;
    memset(&value, 0, sizeof value);
    memcpy(&value, bytes, used_bytes(scalar));
    return value;
}

IrValue ir_integer_value(IrScalar scalar, uint64_t bits)
{
    int spare_bits = scalar == IR_BOOL ? 63 : 64 - 8 * ir_scalars[scalar].size_bytes;
    bits <<= spare_bits;
    bits =
        ir_scalars[scalar].is_signed ? (uint64_t)((int64_t)bits >> spare_bits) : bits >> spare_bits;
    return zero_extended(IR_U64, &bits);
}

enum { NARROW_SIGN = 0x8000, F32_INFINITY = 0x7f800000 };

static unsigned narrow_infinity(const IrScalarInfo *format)
{
    return NARROW_SIGN - (1U << format->fraction_bits);
}

/* The bits of the nearest f16 or bf16. A NaN keeps the upper bits of its payload. */
static unsigned narrowed(const IrScalarInfo *format, long double number)
{
    unsigned sign = signbit(number) ? NARROW_SIGN : 0, infinity = narrow_infinity(format);
    int fraction_bits = format->fraction_bits, least = format->least_exponent;
    if (isnan(number)) {
        uint64_t payload = ir_float_value(IR_F32, number).u >> (FLT_MANT_DIG - 1 - fraction_bits);
        return sign | infinity | (unsigned)(payload & (NARROW_SIGN - 1));
    }
    int exponent = ilogbl(fmaxl(fabsl(number), ldexpl(1, least)));
    if (exponent > 1 - least) return sign | infinity;

    /* The leading 1 carries into the exponent's field, and so does a fraction that rounds up. */
    unsigned steps = (unsigned)rintl(ldexpl(fabsl(number), fraction_bits - exponent));
    return sign | (((unsigned)(exponent - least) << fraction_bits) + steps);
}

static float widened(const IrScalarInfo *format, unsigned bits)
{
    int fraction_bits = format->fraction_bits;
    unsigned size = bits & (NARROW_SIGN - 1), binades = size >> fraction_bits;
    if (binades) binades--; /* subnormal numbers are as far apart as the least normal ones */
    float number;
    if (size >= narrow_infinity(format))
        number = (IrValue){.u = F32_INFINITY | size << (FLT_MANT_DIG - 1 - fraction_bits)}.f32;
    else
        number = ldexpf((float)(size - (binades << fraction_bits)),
                        format->least_exponent + (int)binades - fraction_bits);
    return bits & NARROW_SIGN ? -number : number;
}

IrValue ir_float_value(IrScalar scalar, long double number)
{
    if (ir_is_narrow_float(ir_type(scalar)))
        return ir_integer_value(IR_U16, narrowed(&ir_scalars[scalar], number));
    if (scalar == IR_F32) return zero_extended(scalar, &(float){(float)number});
    if (scalar == IR_F64) return zero_extended(scalar, &(double){(double)number});
    return zero_extended(scalar, &number);
}

long double ir_float_of(IrScalar scalar, IrValue value)
{
    if (ir_is_narrow_float(ir_type(scalar))) return widened(&ir_scalars[scalar], (unsigned)value.u);
    if (scalar == IR_F32) return value.f32;
    return scalar == IR_F64 ? value.f64 : value.long_double;
}

IrValue ir_value_from_bytes(IrScalar scalar, const void *bytes)
{
    IrValue value = zero_extended(scalar, bytes);
    return ir_scalars[scalar].is_float ? value : ir_integer_value(scalar, value.u);
}

bool ir_same_value(IrScalar scalar, IrValue a, IrValue b)
{
    return memcmp((const char *)&a, (const char *)&b, used_bytes(scalar)) == 0;
}
