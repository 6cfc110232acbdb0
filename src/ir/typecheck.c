/* The typing rule of each operation. */
#include "ir/math.h"
#include "ir/verify.h"

bool ir_is_value_type(IrType type)
{
    if (type.scalar <= IR_VOID || type.scalar >= IR_SCALAR_COUNT) return false;
    if (type.scalar == IR_PTR) return type.lanes == 1 && type.space < IR_SPACE_COUNT;
    return type.lanes >= 1 && type.lanes <= IR_MAX_LANES && type.space == IR_GENERIC;
}

static const char *unless(bool holds, const char *rule)
{
    return holds ? NULL : rule;
}

static bool kid_is(const IrNode *node, int index, IrType type)
{
    return ir_same_type(ir_kid(node, index)->type, type);
}

static bool kid_is_pointer(const IrNode *node, int index)
{
    return ir_kid(node, index)->type.scalar == IR_PTR;
}

static bool is_defined_on(IrOp op, IrType type)
{
    switch (op) {
    case IR_REM:
    case IR_SHL:
    case IR_SHR: return ir_is_integer(type);
    case IR_NOT:
    case IR_AND:
    case IR_OR:
    case IR_XOR: return ir_is_integer(type) || type.scalar == IR_BOOL;
    default: return ir_is_comparison(op) || ir_is_integer(type) || ir_is_float(type);
    }
}

static const char *operator_fault(const IrNode *node)
{
    IrType working = ir_kid(node, 0)->type, truth = ir_with_lanes(ir_type(IR_BOOL), working.lanes);
    if (ir_is_binary(node->op) && !kid_is(node, 1, working)) return "operands have one type";
    if (!is_defined_on(node->op, working)) return "the operator is not defined on this type";
    return unless(ir_same_type(node->type, ir_is_comparison(node->op) ? truth : working),
                  "the result's type does not follow from the operands'");
}

static const char *cast_fault(IrType to, IrType from)
{
    if (to.lanes != from.lanes) return "a cast keeps the number of lanes";
    if (to.scalar == from.scalar || to.scalar == IR_BOOL) return NULL;
    if (to.scalar != IR_PTR && from.scalar != IR_PTR) return NULL;
    return unless(to.scalar == IR_U64 || from.scalar == IR_U64, "pointers convert to and from u64");
}

static const char *select_fault(const IrNode *node)
{
    IrType condition = ir_kid(node, 0)->type;
    if (condition.scalar != IR_BOOL || (condition.lanes > 1 && condition.lanes != node->type.lanes))
        return "the condition is one bool, or one for each lane";
    return unless(kid_is(node, 1, node->type) && kid_is(node, 2, node->type),
                  "both sides have the result's type");
}

static const char *math_fault(const IrNode *node)
{
    if (!node->math || node->kids.count != ir_math_arg_count(node->math))
        return "the function takes another number of arguments";
    const char *signature = node->math->signature;
    IrType working = ir_kid(node, 0)->type;
    if (signature[1] == 'f' && !ir_is_float(working)) return "the function works on floats";
    if (ir_is_narrow_float(working) &&
        (node->math == ir_math_named("nextafter") || ir_math_quick_form_of(node->math)))
        return "the function is not defined on f16 and bf16";
    if (signature[1] == 'u' && working.scalar != IR_U32 && working.scalar != IR_U64)
        return "the function works on u32 and u64";
    for (int i = 0; i < node->kids.count; i++)
        if (!kid_is(node, i, ir_math_type(signature[i + 1], working)))
            return "the arguments do not fit the function";
    return unless(ir_same_type(node->type, ir_math_type(signature[0], working)),
                  "the result does not fit the function");
}

static const char *vector_fault(const IrNode *node)
{
    if (node->type.lanes < 2) return "a vector has at least two lanes";
    if (node->op == IR_VECTOR && node->kids.count != node->type.lanes)
        return "there is one scalar for each lane";
    for (int i = 0; i < node->kids.count; i++)
        if (!kid_is(node, i, ir_with_lanes(node->type, 1))) return "lanes are scalars of one type";
    return NULL;
}

static const char *access_fault(const IrNode *access, int mask_position)
{
    if (access->kids.count < mask_position || !kid_is_pointer(access, 0))
        return "an access takes a pointer";
    int lanes = (access->op == IR_LOAD ? access : ir_kid(access, 1))->type.lanes;
    return unless(access->kids.count == mask_position ||
                      (access->kids.count == mask_position + 1 && lanes > 1 &&
                       kid_is(access, mask_position, ir_with_lanes(ir_type(IR_BOOL), lanes))),
                  "a mask has one bool for each lane of a vector");
}

static const char *expression_fault(const IrNode *node)
{
    IrType first = node->kids.count ? ir_kid(node, 0)->type : ir_type(IR_VOID);
    switch (node->op) {
    case IR_CONST: return unless(node->type.lanes == 1, "a constant is a scalar");
    case IR_VAR:
        return unless(ir_same_type(node->type, node->var->type), "a use has its variable's type");
    case IR_GROUP_ID:
    case IR_GROUP_COUNT:
    case IR_ITEM_ID:
    case IR_ITEM_COUNT:
        if (node->number < 0 || node->number >= IR_MAX_DIMENSIONS)
            return "the dimension is 0, 1 or 2";
        return unless(ir_same_type(node->type, ir_type(IR_I64)), "geometry is i64");
    case IR_INDEPENDENT:
        return unless(ir_same_type(node->type, ir_type(IR_BOOL)), "the answer is a bool");
    case IR_CAST: return cast_fault(node->type, first);
    case IR_BITCAST:
        return unless(ir_size_bytes(first) == ir_size_bytes(node->type) &&
                          node->type.scalar != IR_BOOL,
                      "a bitcast keeps the size, and makes no bool");
    case IR_SELECT: return select_fault(node);
    case IR_MATH: return math_fault(node);
    case IR_INDEX:
        return unless(kid_is_pointer(node, 0) && kid_is(node, 0, node->type) &&
                          kid_is(node, 1, ir_type(IR_I64)),
                      "an index takes a pointer and an i64, and gives such a pointer");
    case IR_LOAD: return access_fault(node, 1);
    case IR_ANY:
        return unless(first.scalar == IR_BOOL && first.lanes > 1 &&
                          ir_same_type(node->type, ir_type(IR_BOOL)),
                      "it makes one bool of a vector of them");
    case IR_SPLAT:
    case IR_VECTOR: return vector_fault(node);
    case IR_LANE:
        return unless(first.lanes > 1 && node->number >= 0 && node->number < first.lanes &&
                          ir_same_type(node->type, ir_with_lanes(first, 1)),
                      "the vector has no such lane");
    default: return operator_fault(node);
    }
}

static const char *call_fault(const IrNode *call)
{
    const IrFunc *callee = call->callee;
    int first = call->op == IR_LAUNCH ? 2 : 0;
    if (callee->is_kernel != (call->op == IR_LAUNCH))
        return "kernels are launched, and other functions are called";
    if (call->kids.count != first + callee->params.count)
        return "there is one argument for each parameter";
    for (int i = 0; i < call->kids.count; i++)
        if (!kid_is(call, i, i < first ? ir_type(IR_I64) : callee->params.at[i - first]->type))
            return "the arguments have the parameters' types";
    return unless(!call->var || ir_same_type(call->var->type, callee->result),
                  "the variable has the type of the function's result");
}

static const char *print_fault(const IrNode *print)
{
    LIST_FOR (arg, print->kids) {
        IrType type = (*arg)->type;
        if (type.lanes > 1 || type.scalar == IR_F32 || ir_size_bytes(type) < 4)
            return "the arguments are scalars, promoted as for printf";
    }
    return unless(print->text, "there is a text");
}

static const char *for_fault(const IrNode *loop)
{
    IrType type = loop->var->type;
    if (!ir_is_integer(type) || type.lanes > 1 || !kid_is(loop, 0, type) || !kid_is(loop, 1, type))
        return "the counter and both bounds have one integer type";
    return unless(loop->role != IR_UNROLLED ||
                      (ir_kid(loop, 0)->op == IR_CONST && ir_kid(loop, 1)->op == IR_CONST),
                  "an unrolled loop has constant bounds");
}

static const char *barrier_fault(const IrNode *s)
{
    int count = s->kids.count;
    if (count && !kid_is(s, 0, ir_type(IR_I64))) return "an i64 says whom a barrier waits for";
    if (!s->var) return unless(count <= 1, "a barrier has one operand at most");
    bool votes = count == 2 && kid_is(s, 1, ir_type(IR_BOOL));
    bool gives_word = (count == 2 || (count == 3 && kid_is(s, 2, ir_type(IR_I32)))) &&
                      kid_is(s, 1, ir_type(IR_U32));
    return unless((votes || gives_word) && ir_same_type(s->var->type, ir_type(IR_U32)),
                  "an exchange gives a u32 for a bool, a u32, or a u32 and an i32 lane");
}

static const char *statement_fault(const IrNode *s, const IrFunc *within)
{
    switch (s->op) {
    case IR_LET:
    case IR_DECLARE:
    case IR_SET:
        return unless(!s->kids.count || (s->kids.count == 1 && kid_is(s, 0, s->var->type)),
                      "the value has the variable's type");
    case IR_ARRAY: return unless(kid_is(s, 0, ir_type(IR_I64)), "the count is an i64");
    case IR_STORE: return access_fault(s, 2);
    case IR_ATOMIC:
        return unless(kid_is_pointer(s, 0) && kid_is(s, 1, s->var->type) && s->var->type.lanes == 1,
                      "an atomic takes a pointer, and its old and new values are like scalars");
    case IR_IF: return unless(kid_is(s, 0, ir_type(IR_BOOL)), "the condition is a bool");
    case IR_FOR: return for_fault(s);
    case IR_BARRIER: return barrier_fault(s);
    case IR_CALL:
    case IR_LAUNCH: return call_fault(s);
    case IR_RETURN:
        return unless(s->kids.count ? s->kids.count == 1 && kid_is(s, 0, within->result)
                                    : within->result.scalar == IR_VOID,
                      "the value has the type of the function's result");
    case IR_PRINT:
    case IR_TRAP: return print_fault(s);
    default: return NULL;
    }
}

const char *ir_type_fault(const IrNode *node, const IrFunc *within)
{
    if (!ir_is_statement(node))
        return ir_is_value_type(node->type) ? expression_fault(node) : "no value has this type";
    return node->type.scalar == IR_VOID ? statement_fault(node, within) : "a statement is void";
}
