/* Finds out whether all items of a group take the same way to each barrier, and which variables
 * decide that way. The group can then keep those once, and run that control flow itself.
 *
 * A load from one address gives all items one value, unless the program races. */
#include "opt/lower/lower.h"

bool lower_concerns_group(IrNode *s, IrVars agreed)
{
    if (ir_find(s, IR_BARRIER) || effect_escapes(s)) return true;
    LIST_FOR (var, agreed)
        if (ir_sets(s, *var) || (s->op != IR_FOR && ir_declared(s) == *var)) return true;
    return false;
}

static bool demand_value(Opt *o, const IrNode *items, const IrNode *expr, IrVars *agreed)
{
    if (expr->op == IR_VAR && ir_declares(items, expr->var)) {
        if (expr->var == items->var) return false;
        if (!effect_lists(*agreed, expr->var)) LIST_PUSH(o->arena, *agreed, expr->var);
    }
    if (expr->op == IR_VAR && effect_reduces(items, expr->var)) return false;
    LIST_FOR (kid, expr->kids)
        if (!demand_value(o, items, *kid, agreed)) return false;
    return true;
}

static bool demand_way(Opt *o, const IrNode *items, IrNode *s, IrVars *agreed)
{
    if (s->op == IR_BARRIER) return !s->var || !effect_lists(*agreed, s->var);
    if (!lower_concerns_group(s, *agreed)) return true;
    if (s->op == IR_ARRAY || s->op == IR_ATOMIC || s->op == IR_CALL || s->op == IR_RETURN)
        return false;
    LIST_FOR (kid, s->kids) {
        bool agrees = ir_is_statement(*kid) ? demand_way(o, items, *kid, agreed)
                                            : demand_value(o, items, *kid, agreed);
        if (!agrees) return false;
    }
    return true;
}

bool lower_items_agree(Opt *o, IrNode *items, IrVars *agreed)
{
    for (int known = -1; known < agreed->count;) {
        known = agreed->count;
        if (!demand_way(o, items, ir_body(items), agreed)) return false;
    }
    return true;
}
