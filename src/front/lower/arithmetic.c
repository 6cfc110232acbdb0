/* C's binary operators on values that are already lowered. */
#include "front/lower/lower.h"

typedef struct Operator {
    IrOp op;
    bool swaps; /* a > b is b < a */
} Operator;

static const Operator operators[] = {
    [CXBinaryOperator_Mul] = {IR_MUL},     [CXBinaryOperator_Div] = {IR_DIV},
    [CXBinaryOperator_Rem] = {IR_REM},     [CXBinaryOperator_Add] = {IR_ADD},
    [CXBinaryOperator_Sub] = {IR_SUB},     [CXBinaryOperator_Shl] = {IR_SHL},
    [CXBinaryOperator_Shr] = {IR_SHR},     [CXBinaryOperator_LT] = {IR_LT},
    [CXBinaryOperator_GT] = {IR_LT, true}, [CXBinaryOperator_LE] = {IR_LE},
    [CXBinaryOperator_GE] = {IR_LE, true}, [CXBinaryOperator_EQ] = {IR_EQ},
    [CXBinaryOperator_NE] = {IR_NE},       [CXBinaryOperator_And] = {IR_AND},
    [CXBinaryOperator_Xor] = {IR_XOR},     [CXBinaryOperator_Or] = {IR_OR},
};

/* The type to compute in: overflow of the IR's i32 and i64 is undefined, and -fwrapv defines it. */
static IrType working_type(const Lower *l, IrOp op, IrType type)
{
    bool may_overflow = op == IR_ADD || op == IR_SUB || op == IR_MUL || op == IR_NEG;
    if (!l->wraps || !may_overflow) return type;
    return type.scalar == IR_I32 ? ir_type(IR_U32) : type.scalar == IR_I64 ? ir_type(IR_U64) : type;
}

static Value pointer_difference(Lower *l, Value left, Value right, CType *result)
{
    IrNode *bytes =
        ir_binary(l->b, IR_SUB, lower_read_as(l, left, IR_U64), lower_read_as(l, right, IR_U64));
    IrNode *size = lower_size_bytes(l, left.type->element);
    return value_scalar(result, ir_binary(l->b, IR_DIV, ir_cast(l->b, size->type, bytes), size));
}

static Value pointer_step(Lower *l, IrOp op, Value pointer, Value distance)
{
    IrNode *index = lower_read_as(l, distance, IR_I64);
    if (op == IR_SUB) index = lower_fold(l, ir_unary(l->b, IR_NEG, index));
    return value_scalar(pointer.type,
                        lower_advance(l, lower_read(l, pointer), index, pointer.type->element));
}

static IrNode *operation(Lower *l, IrOp op, IrNode *a, IrNode *b)
{
    if (ir_is_integer(a->type) && (l->unit->is_cuda || l->unit->is_opencl)) {
        if (op == IR_DIV || op == IR_REM) return total_division(l, op, a, b);
        if (op == IR_SHL || op == IR_SHR) return total_shift(l, op, a, b);
    }
    return lower_binary(l, op, a, b);
}

Value lower_arithmetic(Lower *l, int op, Value left, Value right, CType *result)
{
    if (op < 0 || op >= COUNT_OF(operators) || operators[op].op == IR_CONST)
        lower_fail(l, l->b->place, "this operator is not supported in device code; spell it out");
    if (result->kind == CTYPE_VECTOR) return vector_arithmetic(l, op, left, right, result);
    if (left.type->kind == CTYPE_COMPLEX || right.type->kind == CTYPE_COMPLEX)
        return complex_arithmetic(l, op, left, right, result);

    left = half_widened(l, left);
    right = half_widened(l, right);
    if (result->kind == CTYPE_HALF) result = left.type;

    Operator row = operators[op];
    bool from_pointer = left.type->kind == CTYPE_POINTER,
         to_pointer = right.type->kind == CTYPE_POINTER;
    if (!ir_is_comparison(row.op)) {
        if (from_pointer && to_pointer) return pointer_difference(l, left, right, result);
        if (from_pointer) return pointer_step(l, row.op, left, right);
        if (to_pointer) return pointer_step(l, row.op, right, left);
    }
    IrNode *a = lower_read(l, left), *b = lower_read(l, right);
    IrType type = working_type(l, row.op, a->type);
    if (row.op == IR_LT || row.op == IR_LE)
        if (from_pointer || to_pointer) type = ir_type(IR_U64);
    a = lower_cast(l, type, a);
    b = lower_cast(l, type, b);
    IrNode *node = row.swaps ? operation(l, row.op, b, a) : operation(l, row.op, a, b);
    return value_scalar(result, lower_cast(l, result->ir, node));
}

Value lower_negation(Lower *l, Value operand)
{
    if (operand.type->kind == CTYPE_COMPLEX)
        return complex_make(l, operand.type,
                            lower_negation(l, complex_part(l, operand, false)).node,
                            lower_negation(l, complex_part(l, operand, true)).node);
    operand = half_widened(l, operand);
    IrNode *node = lower_read(l, operand);
    node = lower_cast(l, working_type(l, IR_NEG, node->type), node);
    node = lower_fold(l, ir_unary(l->b, IR_NEG, node));
    return value_scalar(operand.type, lower_cast(l, operand.type->ir, node));
}

/* clang has converted the right side of op= to the type in which the operation is done. */
static CType *computation_type(Lower *l, int op, CType *left, CType *right)
{
    if (op == CXBinaryOperator_Shl || op == CXBinaryOperator_Shr)
        return ctype_promoted(l->unit, left);
    if (left->kind == CTYPE_POINTER || left->kind == CTYPE_VECTOR) return left;
    if (left->kind == CTYPE_HALF && right->size_bytes <= 4) return ctype_scalar(l->unit, IR_F32);
    return left->kind == CTYPE_COMPLEX && right->kind != CTYPE_COMPLEX ? left : right;
}

Value lower_updated(Lower *l, int op, Value left, Value right)
{
    CType *type = computation_type(l, op, left.type, right.type);
    if (left.type->kind == CTYPE_HALF) right = lower_convert(l, right, type);
    Value result = lower_arithmetic(l, op, lower_convert(l, left, type), right, type);
    return lower_convert(l, result, left.type);
}

Value lower_stepped(Lower *l, const Node *increment, Value old)
{
    bool rises =
        increment->op == CXUnaryOperator_PostInc || increment->op == CXUnaryOperator_PreInc;
    CType *type = old.type->kind == CTYPE_NUMBER ? ctype_promoted(l->unit, old.type)
                                                 : ctype_scalar(l->unit, IR_I32);
    Value one = value_scalar(type, ir_number(l->b, type->ir, 1));
    return lower_updated(l, rises ? CXBinaryOperator_Add : CXBinaryOperator_Sub, old, one);
}
