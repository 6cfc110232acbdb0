/* Hoists invariant loads out of loops that skip one iteration, as loops over all pairs do. The
 * device's compiler hoists a load only if every iteration makes it.
 *
 * before: for j in 0..n { if (j != i) use x[i] }
 * after:  let xi = (1 < n || (0 < n && 0 != i)) ? x[i] : 0
 *         for j in 0..n { if (j != i) use xi }
 *
 * It is safe because the load is made only if the loop would have made it. At most one iteration is
 * skipped, so a loop with two or more always does. */
#include "opt/canonical/simplify.h"
#include "opt/prepare/prepare.h"

/* If `s` is an if whose condition fails in at most one iteration of the loop, returns its first
 * arm. Otherwise NULL. */
static IrNode *arm_of_all_but_one(Opt *o, const IrNode *loop, const IrNode *s)
{
    const IrNode *condition = s->op == IR_IF ? ir_kid(s, 0) : NULL;
    Poly difference;
    int64_t stride;
    if (!condition || condition->op != IR_NE || !effect_is_harmless(condition) ||
        !simplify_comparable(o->arena, ir_kid(condition, 0), ir_kid(condition, 1), &difference) ||
        !poly_constant_stride(o->arena, difference, loop->var, &stride) || !stride)
        return NULL;
    return effect_is_invariant(poly_node(o->b, poly_without(o->arena, difference, loop->var)), loop)
               ? ir_kid(s, 1)
               : NULL;
}

/* An expression for whether the condition holds in at least one iteration. */
static IrNode *is_ever_taken(IrBuilder *b, const IrNode *loop, const IrNode *condition)
{
    IrNode *at_first = ir_clone(b, condition), *trips = edit_trips(b, loop);
    ir_substitute(b, at_first, loop->var, ir_kid(loop, 0));
    IrNode *fewest = ir_select(b, at_first, ir_i64(b, 1), ir_i64(b, 2));
    return ir_binary(b, IR_OR, ir_binary(b, IR_LE, ir_i64(b, 2), ir_clone(b, trips)),
                     ir_binary(b, IR_LE, fewest, trips));
}

static void hoist_from(Opt *o, IrNode *loop)
{
    IrBuilder *b = o->b;
    IrNode *before = ir_block(b, NULL);
    LIST_FOR (s, ir_body(loop)->kids) {
        IrNode *branch = arm_of_all_but_one(o, loop, *s);
        IrNodes loads = {0};
        if (branch) ir_collect(o->arena, branch, IR_LOAD, &loads);
        LIST_FOR (load, loads) {
            if (!effect_is_invariant(*load, loop) || !edit_always_runs(o->arena, branch, *load))
                continue;
            IrNode *value = ir_select(b, is_ever_taken(b, loop, ir_kid(*s, 0)), edit_take(b, *load),
                                      ir_number(b, (*load)->type, 0));
            **load = *edit_bind(b, before, "own", value);
        }
    }
    if (before->kids.count) *loop = *EDIT_BLOCK(b, before, edit_take(b, loop));
}

bool prepare_invariants(Opt *o)
{
    IrNodes loops = {0};
    ir_collect(o->arena, o->kernel->body, IR_FOR, &loops);
    LIST_FOR (loop, loops)
        if ((*loop)->role == IR_SEQUENTIAL && !ir_find(*loop, IR_EXIT) && !effect_escapes(*loop) &&
            !effect_is_ordered(*loop) && !edit_has_loop(ir_body(*loop)))
            hoist_from(o, *loop);
    return true;
}
