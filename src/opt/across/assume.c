/* A comparison narrows a variable only if the variable appears in it with a coefficient of 1 or
 * -1. */
#include "opt/across/assume.h"

#include "ir/tree.h"
#include "opt/canonical/simplify.h"

static void narrow(Assumption *a, IrVar *var, Range range)
{
    if (a->count == MOST_ASSUMPTIONS) return;
    Range old = var->facts.bounded ? (Range){var->facts.least, var->facts.most} : RANGE_ANY;
    range = (Range){max64(range.least, old.least), min64(range.most, old.most)};
    a->is_impossible |= range.least > range.most;
    if (a->is_impossible) return;
    a->vars[a->count] = var;
    a->before[a->count++] = var->facts;
    var->facts.bounded = true;
    var->facts.least = range.least;
    var->facts.most = range.most;
}

/* Solves `slack >= 0` for each variable in turn, with the other terms at their most favourable. */
static void assume_not_negative(Arena *arena, Assumption *a, Poly slack)
{
    LIST_FOR (term, slack.terms) {
        const IrNode *factor = term->factors[0];
        int64_t stride;
        if (term->degree != 1 || factor->op != IR_VAR || factor->var->kind != IR_VAR_FIXED ||
            !poly_constant_stride(arena, slack, factor->var, &stride))
            continue;
        Range rest = poly_range(poly_without(arena, slack, factor->var));
        if (rest.most == INT64_MAX || rest.most == INT64_MIN) continue;
        if (stride == 1) narrow(a, factor->var, (Range){-rest.most, INT64_MAX});
        if (stride == -1) narrow(a, factor->var, (Range){INT64_MIN, rest.most});
    }
}

static void assume_comparison(Arena *arena, Assumption *a, const IrNode *e, bool truth)
{
    Poly right_minus_left;
    if (!simplify_comparable(arena, ir_kid(e, 1), ir_kid(e, 0), &right_minus_left)) return;
    Poly left_minus_right = poly_scale(arena, right_minus_left, -1);
    if (e->op == IR_LT || e->op == IR_LE) {
        assume_not_negative(
            arena, a,
            poly_plus(truth ? right_minus_left : left_minus_right, -((e->op == IR_LT) == truth)));
    } else if ((e->op == IR_EQ) == truth) {
        assume_not_negative(arena, a, right_minus_left);
        assume_not_negative(arena, a, left_minus_right);
    } else if (poly_range(right_minus_left).least == 0 || poly_range(right_minus_left).most == 0) {
        assume_not_negative(
            arena, a,
            poly_plus(poly_range(right_minus_left).least == 0 ? right_minus_left : left_minus_right,
                      -1));
    }
}

static bool is_constant(const IrNode *e, bool truth)
{
    int64_t number;
    return ir_is_number(e, &number) && number == truth;
}

static void assume(Arena *arena, Assumption *a, const IrNode *e, bool truth)
{
    if (e->type.lanes > 1) return;
    if (e->op == IR_NOT) {
        assume(arena, a, ir_kid(e, 0), !truth);
    } else if (e->op == (truth ? IR_AND : IR_OR)) {
        assume(arena, a, ir_kid(e, 0), truth);
        assume(arena, a, ir_kid(e, 1), truth);
    } else if (e->op == IR_SELECT) {
        for (int side = 1; side <= 2; side++) {
            if (!is_constant(ir_kid(e, 3 - side), !truth)) continue;
            assume(arena, a, ir_kid(e, 0), side == 1);
            assume(arena, a, ir_kid(e, side), truth);
        }
    } else if (ir_is_comparison(e->op) && ir_is_integer(ir_kid(e, 0)->type)) {
        assume_comparison(arena, a, e, truth);
    }
}

Assumption assume_begin(Arena *arena, const IrNode *condition, bool truth)
{
    Assumption a = {0};
    assume(arena, &a, condition, truth);
    return a;
}

void assume_end(const Assumption *a)
{
    for (int i = a->count - 1; i >= 0; i--) a->vars[i]->facts = a->before[i];
}
