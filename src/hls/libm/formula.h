/* Writes straight-line IR the way one writes a formula: add(mul(x, x), 1).
 *
 * Each operation becomes a let, so a Value may be used any number of times. An operand may be a
 * plain C number, which takes the type of the other one. The same formula serves float32 and
 * float64. The names are short because only this folder sees them. */
#ifndef TROIKA_HLS_LIBM_FORMULA_H
#define TROIKA_HLS_LIBM_FORMULA_H

#include "ir/build.h"

typedef struct Formula {
    IrBuilder builder;
    IrNode *body;
    const char *name; /* given to every variable */
} Formula;

typedef struct Value {
    Formula *formula;
    IrVar *var; /* NULL for a plain number */
    long double number;
} Value;

static inline Value formula_same(Value value)
{
    return value;
}

static inline Value formula_number(long double number)
{
    return (Value){.number = number};
}

#define VALUE(x) _Generic((x), Value: formula_same, default: formula_number)(x)

Value formula_unary(IrOp op, Value x);
Value formula_binary(IrOp op, Value a, Value b);
Value formula_select(Value condition, Value then, Value otherwise);
Value formula_constant(Value beside, IrScalar scalar, long double number);
Value formula_cast(IrOp cast_or_bitcast, IrScalar scalar, Value x);
Value formula_unit(const char *math, Value x);

#define negated(x) formula_unary(IR_NEG, x)
#define inverted(x) formula_unary(IR_NOT, x)
#define add(a, b) formula_binary(IR_ADD, VALUE(a), VALUE(b))
#define sub(a, b) formula_binary(IR_SUB, VALUE(a), VALUE(b))
#define mul(a, b) formula_binary(IR_MUL, VALUE(a), VALUE(b))
#define divide(a, b) formula_binary(IR_DIV, VALUE(a), VALUE(b))
#define both(a, b) formula_binary(IR_AND, VALUE(a), VALUE(b))
#define either(a, b) formula_binary(IR_OR, VALUE(a), VALUE(b))
#define differ(a, b) formula_binary(IR_XOR, VALUE(a), VALUE(b))
#define shl(a, b) formula_binary(IR_SHL, VALUE(a), VALUE(b))
#define shr(a, b) formula_binary(IR_SHR, VALUE(a), VALUE(b))
#define eq(a, b) formula_binary(IR_EQ, VALUE(a), VALUE(b))
#define ne(a, b) formula_binary(IR_NE, VALUE(a), VALUE(b))
#define lt(a, b) formula_binary(IR_LT, VALUE(a), VALUE(b))
#define le(a, b) formula_binary(IR_LE, VALUE(a), VALUE(b))
#define choose(condition, a, b) formula_select(condition, VALUE(a), VALUE(b))
#define convert(scalar, x) formula_cast(IR_CAST, scalar, x)
#define like(x, number) formula_constant(x, scalar_of(x), number)

/* If x is a NaN, so is the result. */
#define at_most(limit, x) formula_binary(IR_MIN, VALUE(limit), x)
#define at_least(limit, x) formula_binary(IR_MAX, VALUE(limit), x)
#define clamp(x, least, most) at_least(least, at_most(most, x))

static inline IrScalar scalar_of(Value x)
{
    return x.var->type.scalar;
}

static inline bool is_single(Value x)
{
    return scalar_of(x) == IR_F32;
}

static inline int width_of(Value x)
{
    return 8 * ir_size_bytes(x.var->type);
}

/* The number of bits in a float's significand, the hidden bit included. bias_of() gives the bias of
 * its exponent. */
static inline int precision_of(Value x)
{
    return is_single(x) ? 24 : 53;
}

static inline int bias_of(Value x)
{
    return is_single(x) ? 127 : 1023;
}

/* A float as the unsigned integer of its size, and back. */
static inline Value bits_of(Value x)
{
    return formula_cast(IR_BITCAST, is_single(x) ? IR_U32 : IR_U64, x);
}

static inline Value from_bits(Value bits)
{
    return formula_cast(IR_BITCAST, width_of(bits) == 32 ? IR_F32 : IR_F64, bits);
}

#endif
