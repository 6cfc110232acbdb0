/* Values: reading, writing, converting and naming them. */
#include "front/lower/lower.h"

#include "base/cache.h"
#include "ir/eval.h"

#include <string.h>

/* The last flag that speaks of a rule decides it. */
void lower_start_file(Lower *l, const FrontInput *in)
{
    const char *text = in->text;
    l->file_tag = arena_strndup(l->arena, cache_digest(l->arena, (Strings){&text, 1, 1}), 12);
    IrFloatRules *rules = &l->b->module->float_rules;
    const struct {
        const char *flag;
        bool *rule, value;
    } rows[] = {
        {"-ffp-contract=off", &rules->contract, false},
        {"-ffp-contract=on", &rules->contract, true},
        {"-ffp-contract=fast", &rules->contract, true},
        {"-Ofast", &rules->reassociate, true},
        {"-ffast-math", &rules->reassociate, true},
        {"-funsafe-math-optimizations", &rules->reassociate, true},
        {"-fassociative-math", &rules->reassociate, true},
        {"-fno-fast-math", &rules->reassociate, false},
        {"-fno-associative-math", &rules->reassociate, false},
        {"-Ofast", &l->has_limited_range, true},
        {"-ffast-math", &l->has_limited_range, true},
        {"-fcx-limited-range", &l->has_limited_range, true},
        {"-fcx-fortran-rules", &l->has_limited_range, true},
        {"-fno-fast-math", &l->has_limited_range, false},
        {"-fno-cx-limited-range", &l->has_limited_range, false},
        {"-fno-cx-fortran-rules", &l->has_limited_range, false},
        {"-fwrapv", &l->wraps, true},
        {"-fno-strict-overflow", &l->wraps, true},
        {"-fno-wrapv", &l->wraps, false},
    };
    rules->contract = true;
    LIST_FOR (flag, in->flags)
        for (int i = 0; i < COUNT_OF(rows); i++)
            if (!strcmp(*flag, rows[i].flag)) *rows[i].rule = rows[i].value;
}

void lower_fail(Lower *l, Place place, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *cause = arena_vprintf(l->arena, format, args);
    va_end(args);
    error_at(&l->error, place, "%s", cause);
    longjmp(*l->on_failure, 1);
}

bool lower_attempt(Lower *l, void (*work)(Lower *l, void *context), void *context)
{
    jmp_buf here, *outer = l->on_failure;
    l->on_failure = &here;
    if (setjmp(here)) {
        l->on_failure = outer;
        return false;
    }
    work(l, context);
    l->on_failure = outer;
    return true;
}

void lower_emit(Lower *l, IrNode *statement)
{
    ir_append(l->b, l->block, statement);
}

void lower_prepend(Lower *l, IrNode *block, IrNode *statement)
{
    ir_append(l->b, block, statement);
    for (int i = block->kids.count - 1; i > 0; i--) block->kids.at[i] = block->kids.at[i - 1];
    block->kids.at[0] = statement;
}

IrNode *lower_enter(Lower *l, IrNode *block)
{
    IrNode *outer = l->block;
    l->block = block;
    return outer;
}

void lower_bind(Lower *l, const void *key, Value value)
{
    LIST_PUSH(l->arena, l->shadowed, {key, map_get(&l->bindings, key)});
    map_put(l->arena, &l->bindings, key, arena_copy(l->arena, &value, sizeof value));
}

bool lower_lookup(Lower *l, const void *key, Value *value)
{
    const Value *bound = map_get(&l->bindings, key);
    if (!bound) return false;
    *value = *bound;
    if (value->node) value->node = lower_again(l, value->node);
    return true;
}

void lower_unbind_to(Lower *l, int shadowed_count)
{
    while (l->shadowed.count > shadowed_count) {
        Shadowed undo = l->shadowed.at[--l->shadowed.count];
        map_put(l->arena, &l->bindings, undo.key, undo.previous);
    }
}

Value value_scalar(CType *type, IrNode *node)
{
    return (Value){.kind = VALUE_SCALAR, .type = type, .node = node};
}

Value value_memory(CType *type, IrNode *address)
{
    return (Value){.kind = VALUE_MEMORY, .type = type, .node = address};
}

Value value_none(Lower *l)
{
    return (Value){.type = ctype_scalar(l->unit, IR_VOID)};
}

/* The optimiser folds too, but a device without long double must never see DBL_MAX's. */
IrNode *lower_fold(Lower *l, IrNode *node)
{
    IrValue operands[2], result;
    if (node->kids.count < 1 || node->kids.count > COUNT_OF(operands)) return node;
    for (int i = 0; i < node->kids.count; i++) {
        if (ir_kid(node, i)->op != IR_CONST) return node;
        operands[i] = ir_kid(node, i)->value;
    }
    return ir_apply(node, operands, &result) ? ir_const(l->b, node->type, result) : node;
}

IrNode *lower_binary(Lower *l, IrOp op, IrNode *left, IrNode *right)
{
    return lower_fold(l, ir_binary(l->b, op, left, right));
}

IrNode *lower_cast(Lower *l, IrType type, IrNode *operand)
{
    if (ir_same_type(type, operand->type)) return operand;
    if (operand->op == IR_CAST && ir_kid(operand, 0)->type.scalar == IR_BOOL)
        return lower_cast(l, type, ir_kid(operand, 0));
    if (l->unit->is_cuda && ir_is_float(operand->type) && ir_is_integer(type))
        return lower_cast(l, type, total_conversion(l, type, operand));
    bool crosses = (type.scalar == IR_PTR) != (operand->type.scalar == IR_PTR);
    if (crosses && type.scalar != IR_BOOL)
        operand = lower_fold(l, ir_cast(l->b, ir_type(IR_U64), operand));
    return ir_same_type(type, operand->type) ? operand
                                             : lower_fold(l, ir_cast(l->b, type, operand));
}

IrNode *lower_again(Lower *l, const IrNode *node)
{
    IrNode *copy = ir_clone(l->b, node);
    copy->place = l->b->place;
    return copy;
}

IrNode *lower_pin(Lower *l, const char *name, IrNode *node)
{
    if (node->op == IR_CONST || (node->op == IR_VAR && node->var->kind != IR_VAR_MUTABLE))
        return node;
    IrVar *var = ir_var_new(l->b, name, IR_VAR_FIXED, node->type);
    lower_emit(l, ir_statement(l->b, IR_LET, var, node));
    return ir_use(l->b, var);
}

static _Noreturn void refuse_type(Lower *l, const CType *type)
{
    if (type->kind == CTYPE_VOID)
        lower_fail(l, l->b->place, "this has no value on the device; use it as a statement alone");
    if (type->kind == CTYPE_FUNCTION)
        lower_fail(l, l->b->place,
                   "device code cannot use a function's address; call the function by its name");
    lower_fail(l, l->b->place,
               "device code cannot use a value of type '%s' this way; use a standard integer or "
               "floating type, or arrays and structs of those",
               ctype_name(l->unit, type));
}

Value lower_variable(Lower *l, const char *name, CType *type, IrNode *first_or_null)
{
    IrVar *var = ir_var_new(l->b, name, IR_VAR_MUTABLE, type->ir);
    lower_emit(l, ir_statement(l->b, IR_DECLARE, var, first_or_null));
    return (Value){.kind = VALUE_VARIABLE, .type = type, .var = var};
}

Value lower_local(Lower *l, const char *name, CType *type)
{
    if (ctype_is_scalar(type)) return lower_variable(l, name, type, NULL);
    CTypeKind kind = ctype_innermost(type)->kind;
    if (kind == CTYPE_VOID || kind >= CTYPE_FUNCTION) refuse_type(l, type);
    class_check_local(l, type);
    IrType element = ctype_storage_element(l->unit, type);
    IrNode *count =
        lower_binary(l, IR_DIV, lower_size_bytes(l, type), ir_i64(l->b, ir_size_bytes(element)));
    IrVar *array = ir_array_var_new(l->b, name, element, type->align_bytes);
    lower_emit(l, ir_statement(l->b, IR_ARRAY, array, count));
    Value local = value_memory(type, ir_use(l->b, array));

    /* These are copied, and their bit-fields updated, by whole bytes, which must have a value. */
    if (ctype_innermost(type)->is_opaque) lower_zero(l, local);
    return local;
}

static IrNode *aligned_as(IrNode *access, Value place)
{
    if (place.align_bytes > place.type->size_bytes) access->align_bytes = place.align_bytes;
    return access;
}

IrNode *lower_read(Lower *l, Value value)
{
    if (value.kind == VALUE_MEMORY && value.type->kind == CTYPE_ARRAY)
        return lower_again(l, value.node);
    if (!ctype_is_scalar(value.type)) refuse_type(l, value.type);
    switch (value.kind) {
    case VALUE_SCALAR: return value.node->kids.count ? value.node : lower_again(l, value.node);
    case VALUE_VARIABLE: return ir_use(l->b, value.var);
    case VALUE_MEMORY:
        return aligned_as(ir_load(l->b, value.type->ir, lower_again(l, value.node)), value);
    case VALUE_BITS: return lower_read_bits(l, value);
    default: refuse_type(l, ctype_scalar(l->unit, IR_VOID));
    }
}

IrNode *lower_read_as(Lower *l, Value value, IrScalar scalar)
{
    return lower_read(l, lower_convert(l, value, ctype_scalar(l->unit, scalar)));
}

IrNode *lower_truth(Lower *l, Value value)
{
    return lower_read_as(l, value, IR_BOOL);
}

static IrNode *address_of_variable(Lower *l, IrVar *var)
{
    IrVar *array = map_get(&l->addresses, var);
    if (!array) {
        array = ir_array_var_new(l->b, var->name, var->type, ir_size_bytes(var->type));
        map_put(l->arena, &l->addresses, var, array);
    }
    return ir_use(l->b, array);
}

IrNode *lower_address(Lower *l, Value value)
{
    if (value.lanes) value = vector_convert(l, value, value.type);
    switch (value.kind) {
    case VALUE_MEMORY: return lower_again(l, value.node);
    case VALUE_VARIABLE: return address_of_variable(l, value.var);
    case VALUE_SCALAR:
        if (value.node->op == IR_CONST) /* which may be a variable that outlives this block */
            return ir_use(l->b, ir_table_new(l->b, "constant", value.type->ir, &value.node->value,
                                             value.type->size_bytes));
        return lower_address(l, lower_variable(l, "copy", value.type, value.node));
    case VALUE_BITS:
        lower_fail(l, l->b->place,
                   "this needs the address of a bit-field or of a misaligned member of a packed "
                   "struct; copy it to a variable first");
    default: refuse_type(l, value.type);
    }
}

Value lower_convert(Lower *l, Value value, CType *type)
{
    if (value.type == type) return value;
    if (type->kind == CTYPE_VOID) return value_none(l);
    if (type->kind == CTYPE_VECTOR) return vector_convert(l, value, type);
    if (type->kind == CTYPE_HALF || value.type->kind == CTYPE_HALF)
        return half_convert(l, value, type);
    if (type->kind == CTYPE_COMPLEX || value.type->kind == CTYPE_COMPLEX)
        return complex_convert(l, value, type);
    if (ctype_is_scalar(type))
        return value_scalar(type, lower_cast(l, type->ir, lower_read(l, value)));
    if (value.kind != VALUE_MEMORY || type->kind != value.type->kind) refuse_type(l, type);
    value.type = type; /* a base class, or the same array under another name */
    return value;
}

void lower_assign(Lower *l, Value place, Value value)
{
    value = lower_convert(l, value, place.type);
    if (place.type->kind == CTYPE_VECTOR)
        vector_assign(l, place, value);
    else if (place.kind == VALUE_MEMORY && !ctype_is_scalar(place.type))
        lower_copy(l, place, value);
    else if (place.kind == VALUE_MEMORY)
        lower_emit(
            l, aligned_as(ir_store(l->b, lower_again(l, place.node), lower_read(l, value)), place));
    else if (place.kind == VALUE_VARIABLE)
        lower_emit(l, ir_statement(l->b, IR_SET, place.var, lower_read(l, value)));
    else if (place.kind == VALUE_BITS)
        lower_write_bits(l, place, lower_read(l, value));
    else
        lower_fail(l, l->b->place,
                   "this changes the counter of a loop that is shared out, or a constant; change "
                   "a copy of it instead");
}
