/* Finds out whether all items of a group take the same path to each barrier, and which variables
 * decide that path. If they do, the group needs only one copy of those variables, and can run that
 * control flow once for all items.
 *
 * A load from a uniform address counts as uniform, which is true unless the program has a race. */
#include "opt/lower/lower.h"

bool lower_is_group_level(IrNode *s, IrVars uniform_vars)
{
    if (ir_find(s, IR_BARRIER) || effect_escapes(s)) return true;
    LIST_FOR (var, uniform_vars)
        if (ir_sets(s, *var) || (s->op != IR_FOR && ir_declared(s) == *var)) return true;
    return false;
}

/* Returns false if the expression may differ between items. The variables that it reads join
 * `uniform_vars`, so the caller's next round checks how they get their values. */
static bool require_uniform_value(Opt *o, const IrNode *items, const IrNode *expr,
                                  IrVars *uniform_vars)
{
    if (expr->op == IR_VAR && ir_declares(items, expr->var)) {
        if (expr->var == items->var) return false;
        if (!effect_lists(*uniform_vars, expr->var)) LIST_PUSH(o->arena, *uniform_vars, expr->var);
    }
    if (expr->op == IR_VAR && effect_reduces(items, expr->var)) return false;
    LIST_FOR (kid, expr->kids)
        if (!require_uniform_value(o, items, *kid, uniform_vars)) return false;
    return true;
}

static bool require_uniform_path(Opt *o, const IrNode *items, IrNode *s, IrVars *uniform_vars)
{
    if (s->op == IR_BARRIER) return !s->var || !effect_lists(*uniform_vars, s->var);
    if (!lower_is_group_level(s, *uniform_vars)) return true;
    if (s->op == IR_ARRAY || s->op == IR_ATOMIC || s->op == IR_CALL || s->op == IR_RETURN)
        return false;
    LIST_FOR (kid, s->kids) {
        bool is_uniform = ir_is_statement(*kid)
                              ? require_uniform_path(o, items, *kid, uniform_vars)
                              : require_uniform_value(o, items, *kid, uniform_vars);
        if (!is_uniform) return false;
    }
    return true;
}

bool lower_barriers_are_uniform(Opt *o, IrNode *items, IrVars *uniform_vars)
{
    for (int known = -1; known < uniform_vars->count;) {
        known = uniform_vars->count;
        if (!require_uniform_path(o, items, ir_body(items), uniform_vars)) return false;
    }
    return true;
}
