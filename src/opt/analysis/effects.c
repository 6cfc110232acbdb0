/* Each answer comes from one walk over the tree, and is conservative where that cannot tell. */
#include "opt/analysis/effects.h"

#include "ir/origins.h"
#include "opt/analysis/range.h"

static bool is_own_object(const IrVar *var)
{
    return var->kind == IR_VAR_ARRAY || var->kind == IR_VAR_TABLE;
}

IrVar *effect_origin(const IrNode *pointer)
{
    const IrNode *base = ir_pointer_base(pointer);
    if (base->op != IR_VAR) return NULL;
    return is_own_object(base->var) || base->var->buffer ? base->var : NULL;
}

bool effect_may_alias(const IrVar *origin, const IrVar *other)
{
    if (origin == other) return true;
    const IrVar *known = origin ? origin : other;
    if (!origin || !other) return !known->facts.is_copy;
    return !is_own_object(origin) && !is_own_object(other) && origin->buffer == other->buffer;
}

bool effect_may_write(const IrNode *tree, const IrVar *origin)
{
    if (origin && origin->kind == IR_VAR_TABLE) return false;
    if (tree->op == IR_CALL || (tree->op == IR_ATOMIC && tree->ordered)) return true;
    if (tree->op == IR_STORE || tree->op == IR_ATOMIC)
        return effect_may_alias(origin, effect_origin(ir_kid(tree, 0)));
    LIST_FOR (kid, tree->kids)
        if (ir_is_statement(*kid) && effect_may_write(*kid, origin)) return true;
    return false;
}

bool effect_is_stable(const IrNode *expr)
{
    if (expr->op == IR_LOAD || (expr->op >= IR_GROUP_ID && expr->op <= IR_ITEM_COUNT)) return false;
    if (expr->op == IR_VAR) return expr->var->kind != IR_VAR_MUTABLE;
    LIST_FOR (kid, expr->kids)
        if (!effect_is_stable(*kid)) return false;
    return true;
}

static bool has_barrier(const IrNode *tree)
{
    if (tree->op == IR_BARRIER) return true;
    LIST_FOR (kid, tree->kids)
        if (ir_is_statement(*kid) && has_barrier(*kid)) return true;
    return false;
}

bool effect_is_invariant(const IrNode *expr, const IrNode *scope)
{
    if (expr->op == IR_VAR) return !ir_declares(scope, expr->var) && !ir_sets(scope, expr->var);
    if (expr->op == IR_LOAD &&
        (effect_may_write(scope, effect_origin(ir_kid(expr, 0))) || has_barrier(scope)))
        return false;
    LIST_FOR (kid, expr->kids)
        if (!effect_is_invariant(*kid, scope)) return false;
    return true;
}

bool effect_is_harmless(const IrNode *expr)
{
    if (expr->op == IR_LOAD) {
        const IrVar *origin = effect_origin(ir_kid(expr, 0));
        if (!origin || !origin->facts.padded) return false;
    }
    bool divides = (expr->op == IR_DIV || expr->op == IR_REM) && ir_is_integer(expr->type);
    if (divides && range_of(ir_kid(expr, 1)).least < 1) return false;
    LIST_FOR (kid, expr->kids)
        if (!effect_is_harmless(*kid)) return false;
    return true;
}

static bool leaves(const IrNode *tree, const IrNode *whole)
{
    if (tree->op == IR_RETURN) return true;
    if (tree->op == IR_EXIT) return !ir_declares(whole, tree->var);
    LIST_FOR (kid, tree->kids)
        if (ir_is_statement(*kid) && leaves(*kid, whole)) return true;
    return false;
}

bool effect_escapes(const IrNode *statement)
{
    return leaves(statement, statement);
}

bool effect_is_ordered(const IrNode *statement)
{
    IrOp op = statement->op;
    if (op == IR_PRINT || op == IR_TRAP || op == IR_CALL || op == IR_BARRIER) return true;
    if (op == IR_ATOMIC) return statement->ordered;
    LIST_FOR (kid, statement->kids)
        if (ir_is_statement(*kid) && effect_is_ordered(*kid)) return true;
    return false;
}

bool effect_is_visible(const IrNode *statement)
{
    IrOp op = statement->op;
    if (op == IR_STORE || op == IR_ATOMIC || op == IR_LOOP || op == IR_LAUNCH) return true;
    if (op == IR_PRINT || op == IR_TRAP || op == IR_CALL || op == IR_BARRIER) return true;
    LIST_FOR (kid, statement->kids)
        if (ir_is_statement(*kid) && effect_is_visible(*kid)) return true;
    return false;
}

bool effect_lists(IrVars vars, const IrVar *var)
{
    LIST_FOR (listed, vars)
        if (*listed == var) return true;
    return false;
}

bool effect_reduces(const IrNode *loop, const IrVar *var)
{
    LIST_FOR (reduction, loop->reductions)
        if (reduction->var == var) return true;
    return false;
}

/* `own` holds the declarations that are in scope. */
static void gather_free(Arena *arena, const IrNode *tree, IrVars *own, IrVars *vars)
{
    if (ir_declared(tree)) LIST_PUSH(arena, *own, tree->var);
    bool refers = tree->op == IR_VAR || tree->op == IR_SET;
    if (refers && !effect_lists(*vars, tree->var) && !effect_lists(*own, tree->var))
        LIST_PUSH(arena, *vars, tree->var);
    int in_scope = own->count;
    LIST_FOR (kid, tree->kids) gather_free(arena, *kid, own, vars);
    own->count = in_scope;
}

void effect_free_vars(Arena *arena, const IrNode *tree, IrVars *vars)
{
    IrVars own = {0};
    gather_free(arena, tree, &own, vars);
}
