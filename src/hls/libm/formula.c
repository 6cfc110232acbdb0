/* Turns each operation of a formula into an IR let statement. */
#include "hls/libm/formula.h"

#include "ir/math.h"

#include <assert.h>

static Value let(Formula *formula, IrNode *expr)
{
    IrBuilder *b = &formula->builder;
    IrVar *var = ir_var_new(b, formula->name, IR_VAR_FIXED, expr->type);
    ir_append(b, formula->body, ir_statement(b, IR_LET, var, expr));
    return (Value){formula, var};
}

static IrNode *number_node(Formula *formula, IrScalar scalar, long double number)
{
    IrBuilder *b = &formula->builder;
    if (ir_scalars[scalar].is_float)
        return ir_const(b, ir_type(scalar), ir_float_value(scalar, number));
    return ir_number(b, ir_type(scalar), number < 0 ? (int64_t)number : (int64_t)(uint64_t)number);
}

/* The IR for `x`. A plain number gets the type of `other`. */
static IrNode *operand(Value x, Value other)
{
    if (!x.var) {
        assert(other.var);
        return number_node(other.formula, scalar_of(other), x.number);
    }
    assert(!other.var || scalar_of(x) == scalar_of(other));
    return ir_use(&x.formula->builder, x.var);
}

Value formula_unary(IrOp op, Value x)
{
    return let(x.formula, ir_unary(&x.formula->builder, op, operand(x, x)));
}

Value formula_binary(IrOp op, Value a, Value b)
{
    Formula *formula = a.var ? a.formula : b.formula;
    return let(formula, ir_binary(&formula->builder, op, operand(a, b), operand(b, a)));
}

Value formula_select(Value condition, Value then, Value otherwise)
{
    Formula *formula = condition.formula;
    return let(formula, ir_select(&formula->builder, operand(condition, condition),
                                  operand(then, otherwise), operand(otherwise, then)));
}

Value formula_constant(Value beside, IrScalar scalar, long double number)
{
    return let(beside.formula, number_node(beside.formula, scalar, number));
}

Value formula_cast(IrOp cast_or_bitcast, IrScalar scalar, Value x)
{
    if (scalar_of(x) == scalar) return x;
    IrBuilder *b = &x.formula->builder;
    return let(x.formula, IR_NODE(b, cast_or_bitcast, ir_type(scalar), operand(x, x)));
}

Value formula_unit(const char *math, Value x)
{
    IrNode *argument = operand(x, x);
    return let(x.formula, ir_math(&x.formula->builder, ir_math_named(math), &argument));
}
