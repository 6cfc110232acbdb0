/* The operators, one lane at a time. Where the IR leaves a result unspecified, it is what x86-64
 * gives, so that sloppy programs behave here as they do on the usual host. */
#include "ir/eval.h"

#include "ir/math.h"

#include <assert.h>
#include <string.h>

static bool is_true(IrOp comparison, bool less, bool equal)
{
    switch (comparison) {
    case IR_EQ: return equal;
    case IR_NE: return !equal;
    case IR_LT: return less;
    default: return less || equal;
    }
}

/* Defines FIELD_arithmetic. Each type needs its own, since computing in a wider type would round
 * twice and could give another result. */
#define DEFINE_ARITHMETIC(Float, scalar, field)                                \
    static IrValue field##_arithmetic(IrOp op, const IrValue *operands)        \
    {                                                                          \
        Float a = operands[0].field, b = op == IR_NEG ? 0 : operands[1].field; \
        Float result;                                                          \
        switch (op) {                                                          \
        case IR_NEG: result = -a; break;                                       \
        case IR_ADD: result = a + b; break;                                    \
        case IR_SUB: result = a - b; break;                                    \
        case IR_MUL: result = a * b; break;                                    \
        case IR_DIV: result = a / b; break;                                    \
        case IR_MIN: return operands[a < b ? 0 : 1];                           \
        case IR_MAX: return operands[a > b ? 0 : 1];                           \
        default: return ir_integer_value(IR_BOOL, is_true(op, a < b, a == b)); \
        }                                                                      \
        return ir_value_from_bytes(scalar, &result);                           \
    }

DEFINE_ARITHMETIC(float, IR_F32, f32)
DEFINE_ARITHMETIC(double, IR_F64, f64)
DEFINE_ARITHMETIC(long double, IR_LONG_DOUBLE, long_double)

/* An f32 has more than twice the precision of an f16 or a bf16, so rounding its result again gives
 * what one rounding would. */
static IrValue narrow_arithmetic(IrOp op, IrScalar scalar, const IrValue *operands)
{
    if (op == IR_NEG) return ir_integer_value(IR_U16, operands[0].u ^ 0x8000);
    IrValue wide[] = {ir_float_value(IR_F32, ir_float_of(scalar, operands[0])),
                      ir_float_value(IR_F32, ir_float_of(scalar, operands[1]))};
    if (op == IR_MIN) return operands[wide[0].f32 < wide[1].f32 ? 0 : 1];
    if (op == IR_MAX) return operands[wide[0].f32 > wide[1].f32 ? 0 : 1];
    IrValue result = f32_arithmetic(op, wide);
    return ir_is_comparison(op) ? result : ir_float_value(scalar, result.f32);
}

static bool divide(IrOp op, IrScalar scalar, const IrValue *operands, uint64_t *bits)
{
    if (operands[1].u == 0) return false;
    if (!ir_scalars[scalar].is_signed) {
        *bits = op == IR_DIV ? operands[0].u / operands[1].u : operands[0].u % operands[1].u;
        return true;
    }
    int64_t a = operands[0].i, b = operands[1].i;
    if (b == -1 && ((scalar == IR_I32 && a == INT32_MIN) || a == INT64_MIN)) return false;
    *bits = (uint64_t)(op == IR_DIV ? a / b : a % b);
    return true;
}

/* This serves bool and pointers too. The caller truncates the result to its width. */
static bool integer_arithmetic(IrOp op, IrScalar scalar, const IrValue *operands, uint64_t *bits)
{
    uint64_t a = operands[0].u, b = ir_is_binary(op) ? operands[1].u : 0;
    bool is_signed = ir_scalars[scalar].is_signed;
    bool less = is_signed ? (int64_t)a < (int64_t)b : a < b;
    uint64_t count = b & (8 * (uint64_t)ir_scalars[scalar].size_bytes - 1);
    switch (op) {
    case IR_NEG: *bits = -a; break;
    case IR_NOT: *bits = ~a; break;
    case IR_ADD: *bits = a + b; break;
    case IR_SUB: *bits = a - b; break;
    case IR_MUL: *bits = a * b; break;
    case IR_DIV:
    case IR_REM: return divide(op, scalar, operands, bits);
    case IR_AND: *bits = a & b; break;
    case IR_OR: *bits = a | b; break;
    case IR_XOR: *bits = a ^ b; break;
    case IR_SHL: *bits = a << count; break;
    case IR_SHR: *bits = is_signed ? (uint64_t)((int64_t)a >> count) : a >> count; break;
    case IR_MIN: *bits = less ? a : b; break;
    case IR_MAX: *bits = less ? b : a; break;
    default: *bits = is_true(op, less, a == b); break;
    }
    return true;
}

static uint64_t truncated(long double number)
{
    if (number >= 0x1p63L && number < 0x1p64L) return (uint64_t)number;
    return (uint64_t)(number >= -0x1p63L && number < 0x1p63L ? (int64_t)number : INT64_MIN);
}

/* A long double holds every value of every type exactly, so a conversion rounds once. */
static IrValue converted(IrScalar to, IrScalar from, IrValue value)
{
    if (!ir_scalars[from].is_float) {
        if (!ir_scalars[to].is_float)
            return ir_integer_value(to, to == IR_BOOL ? value.u != 0 : value.u);
        if (ir_scalars[from].is_signed) return ir_float_value(to, (long double)value.i);
        return ir_float_value(to, (long double)value.u);
    }
    long double number = ir_float_of(from, value);
    if (ir_scalars[to].is_float) return ir_float_value(to, number);
    return ir_integer_value(to, to == IR_BOOL ? number != 0 : truncated(number));
}

static bool arithmetic(const IrNode *node, IrScalar working, const IrValue *operands,
                       IrValue *result)
{
    uint64_t bits;
    switch (working) {
    case IR_F16:
    case IR_BF16: *result = narrow_arithmetic(node->op, working, operands); return true;
    case IR_F32: *result = f32_arithmetic(node->op, operands); return true;
    case IR_F64: *result = f64_arithmetic(node->op, operands); return true;
    case IR_LONG_DOUBLE: *result = long_double_arithmetic(node->op, operands); return true;
    default:
        if (!integer_arithmetic(node->op, working, operands, &bits)) return false;
        *result = ir_integer_value(node->type.scalar, bits);
        return true;
    }
}

bool ir_apply(const IrNode *node, const IrValue *operands, IrValue *result)
{
    IrScalar working = ir_kid(node, 0)->type.scalar;
    switch (node->op) {
    case IR_CAST: *result = converted(node->type.scalar, working, operands[0]); return true;
    case IR_BITCAST: *result = ir_value_from_bytes(node->type.scalar, operands); return true;
    case IR_SELECT: *result = operands[operands[0].u ? 1 : 2]; return true;
    case IR_MATH: *result = ir_math_apply(node->math, working, operands); return true;
    case IR_INDEX:
        *result = ir_integer_value(IR_PTR, operands[0].u + operands[1].u * (uint64_t)node->number);
        return true;
    default: return arithmetic(node, working, operands, result);
    }
}

bool ir_evaluate(const IrNode *expr, IrLeafValue *leaf, void *context, IrValue *result)
{
    if (expr->type.lanes > 1) return false;
    if (expr->op == IR_CONST) {
        *result = expr->value;
        return true;
    }
    if (expr->op == IR_VAR) return leaf && leaf(context, expr, 0, result);
    if (expr->kids.count == 0) return false;

    IrValue operands[IR_MATH_MAX_ARGS] = {0};
    assert(expr->kids.count <= COUNT_OF(operands));
    if (!ir_evaluate(ir_kid(expr, 0), leaf, context, &operands[0])) return false;
    if (expr->op == IR_LOAD) return leaf && leaf(context, expr, operands[0].u, result);
    if (expr->op == IR_SELECT)
        return ir_evaluate(ir_kid(expr, operands[0].u ? 1 : 2), leaf, context, result);
    for (int i = 1; i < expr->kids.count; i++)
        if (!ir_evaluate(ir_kid(expr, i), leaf, context, &operands[i])) return false;
    return ir_apply(expr, operands, result);
}
