/* Operations that C leaves undefined for some operands, but that CUDA and OpenCL C define for all.
 * Where their specifications name no value, it is the one that NVIDIA's GPUs give.
 *
 * The tests for those operands are plain comparisons, which the optimiser drops where it knows the
 * operand's range, as it does for sizes. */
#include "front/lower/lower.h"

#include "ir/math.h"

#include <math.h>
#include <string.h>

enum { MOST_REPEATED_NODES = 16 };

/* A small operand is written out at each use, since a loop whose test needs a statement of its own
 * is not seen to count. */
static IrNode *repeatable(Lower *l, const char *name, IrNode *operand)
{
    return ir_node_count(operand) <= MOST_REPEATED_NODES ? operand : lower_pin(l, name, operand);
}

static IrNode *with(Lower *l, IrOp op, const IrNode *operand, int64_t number)
{
    return lower_binary(l, op, lower_again(l, operand), ir_number(l->b, operand->type, number));
}

/* The initialiser of a table must come out as a constant. */
static IrNode *choice(Lower *l, IrNode *condition, IrNode *then, IrNode *otherwise)
{
    if (condition->op == IR_CONST) return condition->value.u ? then : otherwise;
    return ir_select(l->b, condition, then, otherwise);
}

static IrType unsigned_like(IrType integer)
{
    return ir_is_signed(integer) ? ir_type(integer.scalar + (IR_U8 - IR_I8)) : integer;
}

/* It wraps, and uses `x` once. */
static IrNode *negated_if(Lower *l, IrNode *condition, IrNode *x)
{
    IrType bits = unsigned_like(x->type);
    IrNode *sign = choice(l, condition, ir_number(l->b, bits, -1), ir_number(l->b, bits, 1));
    return lower_cast(l, x->type, lower_binary(l, IR_MUL, lower_cast(l, bits, x), sign));
}

/* Dividing by 0 sets all bits, and the least number over -1 is itself. Both divide by 1 instead of
 * branching, so that the work on a divisor that stays the same can leave its loop. */
IrNode *total_division(Lower *l, IrOp div_or_rem, IrNode *dividend, IrNode *divisor)
{
    IrType type = divisor->type;
    int64_t number;
    if (ir_is_number(divisor, &number) && number != 0 && number != -1)
        return lower_binary(l, div_or_rem, dividend, divisor);
    divisor = repeatable(l, "divisor", divisor);
    IrNode *is_unsafe = with(l, IR_EQ, divisor, 0);
    if (ir_is_signed(type))
        is_unsafe = lower_binary(l, IR_OR, is_unsafe, with(l, IR_EQ, divisor, -1));
    IrNode *safe = choice(l, is_unsafe, ir_number(l->b, type, 1), lower_again(l, divisor));
    IrNode *result = lower_binary(l, div_or_rem, dividend, safe);
    if (ir_is_signed(type) && div_or_rem == IR_DIV)
        result = negated_if(l, with(l, IR_EQ, divisor, -1), result);
    return lower_binary(
        l, IR_OR, result,
        choice(l, with(l, IR_EQ, divisor, 0), ir_number(l->b, type, -1), ir_number(l->b, type, 0)));
}

/* OpenCL C takes the count modulo the width (1.2, 6.3 j). NVIDIA's GPUs take its low 32 bits, and
 * from the width on move all bits out. */
IrNode *total_shift(Lower *l, IrOp op, IrNode *bits, IrNode *count)
{
    IrType type = bits->type;
    int width = 8 * ir_size_bytes(type);
    if (l->unit->is_opencl) return lower_binary(l, op, bits, with(l, IR_AND, count, width - 1));
    count = lower_cast(l, ir_type(IR_U32), count);
    if (op == IR_SHR && ir_is_signed(type))
        return lower_binary(l, op, bits, lower_cast(l, type, with(l, IR_MIN, count, width - 1)));
    count = repeatable(l, "count", count);
    IrNode *shifted = lower_binary(l, op, bits, lower_cast(l, type, lower_again(l, count)));
    return choice(l, with(l, IR_LT, count, width), shifted, ir_number(l->b, type, 0));
}

/* The result has at least 32 bits, as that of the instruction has. */
IrNode *total_conversion(Lower *l, IrType integer, IrNode *number)
{
    IrType wide = ir_type(ir_size_bytes(integer) == 8 ? IR_I64 : IR_I32);
    if (!ir_is_signed(integer)) wide = unsigned_like(wide);
    number = repeatable(l, "number", number);
    return lower_fold(l, ir_math(l->b, ir_math_saturating(wide.scalar), &number));
}

/* lrint and lround saturate as a cast does, and Bessel functions have no negative orders. */
IrNode *total_math(Lower *l, const IrMath *math, IrNode **args)
{
    if (math->signature[0] == 'l')
        return total_conversion(l, ir_type(IR_I64),
                                ir_math(l->b, ir_math_named(math->name + strlen("l")), args));
    IrNode *call = ir_math(l->b, math, args);
    if (!starts_with(math->name, "bessel_")) return call;
    IrNode *nan = ir_const(l->b, call->type, ir_float_value(call->type.scalar, NAN));
    return choice(l, with(l, IR_LT, args[1], 0), nan, call);
}
