/* Lowers what CUDA adds to C++ in device code. Most of CUDA's functions are written in
 * include/troika/cuda/device, in terms of the few primitives that are lowered here. */
#include "front/cuda/dialect.h"

#include "ir/math.h"

#include <string.h>

typedef Value Handler(Lower *l, Node *call);

static Value nothing(Lower *l, Node *call)
{
    return value_none(l);
}

static Value inline_ptx(Lower *l, Node *call)
{
    lower_fail(l, call->place,
               "inline PTX is not supported, since only NVIDIA's GPUs run it; write it in C++, or "
               "with an intrinsic such as __shfl_sync");
}

static IrNode *pinned_argument(Lower *l, const Node *call, int index)
{
    return lower_pin(l, "argument", lower_read(l, lower_expression(l, ast_kid(call, index))));
}

static Value barrier(Lower *l, Node *call)
{
    IrNode *node = ir_statement(l->b, IR_BARRIER, NULL, NULL);
    for (int i = 0; i < call->kids.count; i++) ir_append(l->b, node, pinned_argument(l, call, i));
    lower_emit(l, node);
    if (call->type->kind == CTYPE_VOID) return value_none(l);
    node->var = ir_var_new(l->b, "exchanged", IR_VAR_FIXED, call->type->ir);
    return value_scalar(call->type, ir_use(l->b, node->var));
}

static Value fence(Lower *l, Node *call)
{
    grid_of(l)->has_fence = true;
    return value_none(l);
}

/* Forbids contraction and reassociation. That affects the whole file, since the IR has one set of
 * floating-point rules for a module. */
static Value round_each(Lower *l, Node *call)
{
    l->b->module->float_rules.contract = l->b->module->float_rules.reassociate = false;
    return value_none(l);
}

/* atomic() and quick() take the operation's name as their first argument, and then the operands. */
static Value atomic(Lower *l, Node *call)
{
    Node operands = *call;
    operands.kids.at++, operands.kids.count--;
    Value old;
    grid_atomic(l, ast_bare(ast_kid(call, 0))->text, &operands, &old);
    return old;
}

static Value quick(Lower *l, Node *call)
{
    IrNode *operands[IR_MATH_MAX_ARGS];
    for (int i = 1; i < call->kids.count; i++) operands[i - 1] = pinned_argument(l, call, i);
    const char *name = arena_printf(l->arena, IR_QUICK "%s", ast_bare(ast_kid(call, 0))->text);
    return value_scalar(call->type, ir_math(l->b, ir_math_named(name), operands));
}

static const struct {
    const char *name;
    Handler *lower;
} primitives[] = {
    {"kernel", nothing}, {"inline_ptx", inline_ptx}, {"barrier", barrier}, {"exchange", barrier},
    {"fence", fence},    {"round_each", round_each}, {"atomic", atomic},   {"quick", quick},
};

static bool lower_own_call(Lower *l, Node *call, Value *result)
{
    static const char prefix[] = "__troika_cuda_";
    for (int i = 0; starts_with(call->text, prefix) && i < COUNT_OF(primitives); i++) {
        if (strcmp(call->text + strlen(prefix), primitives[i].name) != 0) continue;
        *result = primitives[i].lower(l, call);
        return true;
    }
    if (!strcmp(call->text, "troika_cuda_configure"))
        lower_fail(
            l, call->place,
            "a kernel cannot launch another (dynamic parallelism); launch both from the host");
    const Decl *callee = call->decl;
    if (callee && !callee->is_defined && !callee->is_in_system_header &&
        !starts_with(call->text, "__") && !cuda_is(l->unit, callee->cursor, "device")) {
        if (lower_builtin(l, call, result)) return true;
        lower_fail(l, call->place, "'%s' is the host's; declare it __device__ to call it here",
                   callee->name);
    }
    return false;
}

/* ---- Variables ---- */

/* The IR operation for blockIdx, gridDim, threadIdx or blockDim; IR_OP_COUNT for any other
 * variable. */
static IrOp position_named(const Decl *variable)
{
    static const char *const names[] = {"blockIdx", "gridDim", "threadIdx", "blockDim"};
    for (int i = 0; variable && variable->is_in_system_header && i < COUNT_OF(names); i++)
        if (variable->is_static && !strcmp(variable->name, names[i]))
            return (IrOp)(IR_GROUP_ID + i);
    return IR_OP_COUNT;
}

static Value position(Lower *l, IrOp op, const Field *field)
{
    return value_scalar(field->type,
                        lower_cast(l, field->type->ir, grid_position(l, op, *field->name - 'x')));
}

static bool is_on_device(Lower *l, const Decl *decl)
{
    return cuda_is(l->unit, decl->cursor, "device") || cuda_is(l->unit, decl->cursor, "constant") ||
           cuda_is(l->unit, decl->cursor, "managed") ||
           (!decl->is_function && starts_with(ctype_name(l->unit, decl->type), "texture<"));
}

static bool variable(Lower *l, Decl *decl, Value *value)
{
    IrOp op = position_named(decl);
    if (op != IR_OP_COUNT) {
        *value = lower_local(l, decl->name, decl->type);
        Fields fields = ctype_fields(l->unit, decl->type);
        LIST_FOR (field, fields)
            lower_assign(l, lower_field(l, *value, field), position(l, op, field));
        return true;
    }
    if (grid_variable(l, decl, value)) return true;
    if (decl->is_static && !decl->is_local && !decl->is_const && !is_on_device(l, decl))
        lower_fail(l, l->b->place,
                   "'%s' exists only on the host; pass it as an argument, or declare it __device__",
                   decl->name);
    return false;
}

/* A read of volatile memory becomes an atomic, so that it is never optimised away. Another thread
 * may be writing there. */
static bool read_volatile(Lower *l, Node *cast, Value *value)
{
    Node *operand = ast_kid(cast, 0);
    if (cast->op != CAST_IMPLICIT || cast->is_volatile || !operand->is_volatile ||
        operand->type->kind != CTYPE_NUMBER || operand->type->size_bytes < 4)
        return false;
    *value = lower_expression(l, operand);
    if (value->kind == VALUE_MEMORY) {
        IrVar *old = ir_var_new(l->b, "volatile", IR_VAR_FIXED, operand->type->ir);
        lower_atomic(l, lower_address(l, *value), old, ir_use(l->b, old), false);
        *value = value_scalar(operand->type, ir_use(l->b, old));
    }
    *value = lower_convert(l, *value, cast->type);
    return true;
}

static bool expression(Lower *l, Node *node, Value *value)
{
    if (node->kind == NODE_CAST) return read_volatile(l, node, value);
    IrOp op =
        node->kind == NODE_MEMBER ? position_named(ast_variable(ast_kid(node, 0))) : IR_OP_COUNT;
    if (op != IR_OP_COUNT) *value = position(l, op, node->field);
    return op != IR_OP_COUNT;
}

/* Code that shares volatile memory within a warp assumes that the warp runs in lockstep, so
 * volatile stores get barriers around them. */
static void keep_warp_in_step(Lower *l)
{
    lower_emit(l, ir_statement(l->b, IR_BARRIER, NULL, ir_i64(l->b, IR_AMONG_ARRIVED)));
}

const Dialect cuda_dialect = {lower_own_call,      NULL,           grid_must_inline, is_on_device,
                              grid_enter_function, grid_hints_for, variable,         expression,
                              keep_warp_in_step};
