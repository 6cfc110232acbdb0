/* The IR's types and values. Structs and arrays are not types: they are bytes in memory. */
#ifndef TROIKA_IR_TYPE_H
#define TROIKA_IR_TYPE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum IrScalar {
    IR_VOID,
    IR_BOOL, /* one byte in memory, holding 0 or 1 */
    IR_I8,
    IR_I16,
    IR_I32,
    IR_I64,
    IR_U8,
    IR_U16,
    IR_U32,
    IR_U64,
    IR_F16,  /* IEEE 754's binary16, or half */
    IR_BF16, /* bfloat16, which is the upper half of an f32 */
    IR_F32,
    IR_F64,
    IR_LONG_DOUBLE, /* the host's, in 16 bytes */
    IR_PTR,         /* a 64-bit device address; it does not know what it points to */
    IR_SCALAR_COUNT
} IrScalar;

typedef enum IrSpace {
    IR_GENERIC, /* may point anywhere: every pointer of C and CUDA */
    IR_GLOBAL,  /* OpenCL's named spaces */
    IR_CONSTANT,
    IR_LOCAL,
    IR_PRIVATE,
    IR_SPACE_COUNT
} IrSpace;

enum { IR_MAX_LANES = 64 };

typedef struct IrType {
    IrScalar scalar;
    uint8_t lanes; /* 1 unless it is a vector; there are no vectors of pointers */
    uint8_t space; /* an IrSpace; IR_GENERIC unless it is a pointer */
} IrType;

/* One scalar. An integer is extended to 64 bits according to its signedness. The bytes that a value
 * does not use are zero. So on a little-endian host, a value's first bytes are its representation
 * in memory. */
typedef union IrValue {
    int64_t i;
    uint64_t u; /* also bool, pointers, and the bits of an f16 or a bf16 */
    float f32;
    double f64;
    long double long_double;
} IrValue;

typedef struct IrScalarInfo {
    const char *name; /* in the text form */
    int size_bytes;
    bool is_integer, is_signed, is_float; /* bool and pointers are none of these */

    /* A float's precision, without the leading 1, and the exponent of its least normal number. */
    int fraction_bits, least_exponent;
} IrScalarInfo;

extern const IrScalarInfo ir_scalars[IR_SCALAR_COUNT];

static inline IrType ir_type(IrScalar scalar)
{
    return (IrType){.scalar = scalar, .lanes = 1};
}

static inline IrType ir_with_lanes(IrType type, int lanes)
{
    type.lanes = (uint8_t)lanes;
    return type;
}

static inline bool ir_same_type(IrType a, IrType b)
{
    return a.scalar == b.scalar && a.lanes == b.lanes && a.space == b.space;
}

static inline int ir_size_bytes(IrType type)
{
    return ir_scalars[type.scalar].size_bytes * type.lanes;
}

static inline bool ir_is_integer(IrType type)
{
    return ir_scalars[type.scalar].is_integer;
}

static inline bool ir_is_signed(IrType type)
{
    return ir_scalars[type.scalar].is_signed;
}

static inline bool ir_is_float(IrType type)
{
    return ir_scalars[type.scalar].is_float;
}

/* Whether it is f16 or bf16. */
static inline bool ir_is_narrow_float(IrType type)
{
    return type.scalar == IR_F16 || type.scalar == IR_BF16;
}

/* `bits`, truncated to the width of an integer, bool or pointer type and extended again. */
IrValue ir_integer_value(IrScalar scalar, uint64_t bits);

/* `number` rounded to a floating type. */
IrValue ir_float_value(IrScalar scalar, long double number);
long double ir_float_of(IrScalar scalar, IrValue value);

/* The value that is stored in memory at `bytes`. */
IrValue ir_value_from_bytes(IrScalar scalar, const void *bytes);

/* Bit for bit: a NaN equals itself, and the two zeroes differ. */
bool ir_same_value(IrScalar scalar, IrValue a, IrValue b);

#endif
