/* Failure, and the writing of statements and folded expressions. */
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

/* ---- Statements ---- */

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

void lower_open_if(Lower *l, IrNode *condition)
{
    IrNode *test = ir_if(l->b, condition, NULL, NULL);
    lower_emit(l, test);
    lower_enter(l, ir_kid(test, 1));
}

IrVar *lower_open_loop(Lower *l, const char *name, IrNode *count)
{
    IrVar *counter = ir_var_new(l->b, name, IR_VAR_FIXED, ir_type(IR_I64));
    IrNode *loop = ir_for(l->b, IR_SEQUENTIAL, counter, ir_i64(l->b, 0), count, NULL);
    lower_emit(l, loop);
    lower_enter(l, ir_body(loop));
    return counter;
}

IrVar *lower_variable(Lower *l, const char *name, IrType type, IrNode *first_or_null)
{
    IrVar *var = ir_var_new(l->b, name, IR_VAR_MUTABLE, type);
    lower_emit(l, ir_statement(l->b, IR_DECLARE, var, first_or_null));
    return var;
}

void lower_atomic(Lower *l, IrNode *address, IrVar *old, IrNode *updated, bool ordered)
{
    IrNode *atomic = IR_NODE(l->b, IR_ATOMIC, ir_type(IR_VOID), address, updated);
    atomic->var = old;
    atomic->ordered = ordered;
    lower_emit(l, atomic);
}

void lower_trap(Lower *l, const char *message)
{
    IrNode *trap = ir_statement(l->b, IR_TRAP, NULL, NULL);
    trap->text = message;
    lower_emit(l, trap);
}

/* ---- Expressions ---- */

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

/* Whether converting `cast` to the type gives the same as converting its operand. */
static bool can_skip(const IrNode *cast, IrType type)
{
    IrType from = ir_kid(cast, 0)->type;
    if (from.scalar == IR_BOOL) return true;
    return ir_is_integer(from) && ir_is_integer(cast->type) && ir_is_integer(type) &&
           ir_size_bytes(type) <= ir_size_bytes(cast->type);
}

IrNode *lower_cast(Lower *l, IrType type, IrNode *operand)
{
    if (ir_same_type(type, operand->type)) return operand;
    if (operand->op == IR_CAST && can_skip(operand, type))
        return lower_cast(l, type, ir_kid(operand, 0));
    bool crosses = (type.scalar == IR_PTR) != (operand->type.scalar == IR_PTR);
    if (crosses && type.scalar != IR_BOOL)
        operand = lower_fold(l, ir_cast(l->b, ir_type(IR_U64), operand));
    return ir_same_type(type, operand->type) ? operand
                                             : lower_fold(l, ir_cast(l->b, type, operand));
}

IrNode *lower_not(Lower *l, IrNode *operand)
{
    if (operand->op == IR_NOT) return ir_kid(operand, 0);
    return lower_fold(l, ir_unary(l->b, IR_NOT, operand));
}

IrNode *lower_index(Lower *l, IrNode *pointer, IrNode *index, int64_t scale_bytes)
{
    int64_t number;
    if (!scale_bytes || (ir_is_number(index, &number) && !number)) return pointer;
    return ir_index(l->b, pointer, lower_cast(l, ir_type(IR_I64), index), scale_bytes);
}

IrType lower_integer_type(int64_t size_bytes, bool is_signed)
{
    IrScalar scalar = 0;
    while (!ir_scalars[scalar].is_integer || ir_scalars[scalar].size_bytes < size_bytes ||
           ir_scalars[scalar].is_signed != is_signed)
        scalar++;
    return ir_type(scalar);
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
