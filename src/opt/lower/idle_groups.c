/* before: group for y, x { much work; for i, j in 0..64 { if (64*x + j <= 64*y + i) store } }
 * after:  group for y, x { if (64*x <= 64*y + 63) { as before } }
 *
 * A group that would store nothing need not run. An example is a tile that lies wholly on the wrong
 * side of a triangular matrix's diagonal. */
#include "opt/canonical/simplify.h"
#include "opt/lower/lower.h"

/* Finds the largest *slack* of a comparison over the loops on the path. The slack is the distance
 * between its sides, counted so that the comparison holds unless the slack is negative. */
static bool largest_slack(Opt *o, IrNodes path, const IrNode *condition, Poly *slack)
{
    if ((condition->op != IR_LT && condition->op != IR_LE) ||
        (condition->op == IR_LT && condition->is_padding) || !effect_is_stable(condition) ||
        !simplify_comparable(o->arena, ir_kid(condition, 1), ir_kid(condition, 0), slack))
        return false;
    *slack = poly_plus(*slack, -(condition->op == IR_LT));
    LIST_FOR (loop, path) {
        int64_t stride, trips, gain;
        if ((*loop)->op != IR_FOR || !poly_mentions(*slack, (*loop)->var)) continue;
        if (!edit_fixed_trips(*loop, &trips) ||
            !poly_constant_stride(o->arena, *slack, (*loop)->var, &stride) ||
            __builtin_mul_overflow(max64(stride, 0), trips - 1, &gain))
            return false;
        *slack = poly_plus(poly_without(o->arena, *slack, (*loop)->var), gain);
    }
    if (range_is_any(poly_range(*slack))) return false;
    IrNode *value = poly_node(o->b, *slack);
    return slack->terms.count > 1 && effect_is_invariant(value, path.at[0]) &&
           effect_is_harmless(value);
}

typedef struct Search {
    Opt *o;
    IrNode *body; /* of the group */
    Poly slack;   /* if this is negative, none of the stores seen so far happens */
    bool has_store;
} Search;

/* Looks for a condition around the store whose slack differs from s->slack only by a constant, and
 * keeps the larger of the two. Returns false if there is none. */
static bool add_store(Search *s, const IrNode *store)
{
    IrNodes path = edit_path(s->o->arena, s->body, store);
    for (int i = 0; i + 1 < path.count; i++) {
        Poly slack;
        int64_t more = 1;
        const IrNode *branch = path.at[i];
        if (branch->op != IR_IF || path.at[i + 1] != ir_kid(branch, 1) ||
            !largest_slack(s->o, path, ir_kid(branch, 0), &slack))
            continue;
        if (s->has_store && !poly_is_constant(poly_add(s->o->arena, slack, -1, s->slack), &more))
            continue;
        if (more > 0) s->slack = slack;
        return s->has_store = true;
    }
    return false;
}

static bool all_effects_are_guarded(Search *s, const IrNode *statement)
{
    IrOp op = statement->op;
    if (op == IR_STORE) {
        const IrVar *origin = effect_origin(ir_kid(statement, 0));
        return (origin && ir_declares(s->body, origin)) || add_store(s, statement);
    }
    if (op == IR_SET) return ir_declares(s->body, statement->var);
    if (op == IR_ATOMIC || op == IR_LOOP || op == IR_CALL || op == IR_PRINT || op == IR_TRAP)
        return false;
    LIST_FOR (kid, statement->kids)
        if (ir_is_statement(*kid) && !all_effects_are_guarded(s, *kid)) return false;
    return true;
}

bool lower_idle_groups(Opt *o)
{
    IrNodes grids = {0};
    edit_loops_with_role(o->arena, o->kernel->body, IR_GROUP, &grids);
    LIST_FOR (grid, grids) {
        IrNodes band = edit_band(o->arena, *grid);
        IrNode *group = band.at[band.count - 1];
        Search s = {o, ir_body(group)};
        if (band.count < 2 || !all_effects_are_guarded(&s, s.body) || !s.has_store) continue;
        IrNode *has_work = ir_binary(o->b, IR_LE, ir_i64(o->b, 0), poly_node(o->b, s.slack));
        group->kids.at[2] = EDIT_BLOCK(o->b, ir_if(o->b, has_work, s.body, NULL));
    }
    return true;
}
