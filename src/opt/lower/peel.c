/* before: for i in 0..n { if (0 <= r - 32 * i) whole tile else edge }
 * after:  let m = min(n, max(r + 32, 0) / 32); for i in 0..m { whole tile }; for i in m..n { edge }
 *
 * The code for an edge indexes its accumulators by a loop counter. While that code is in the same
 * loop as the whole tiles, the device's compiler keeps all accumulators in memory. Safe because the
 * tested value falls as the counter grows, so once the test has failed it fails in all later
 * iterations. */
#include "opt/canonical/simplify.h"
#include "opt/lower/lower.h"

/* Whether the block computes just one tile, with only unrolled and vector loops. Only then is the
 * test beside it worth moving. */
static bool is_one_tile(Opt *o, IrNode *block)
{
    IrNodes loops = {0};
    ir_collect(o->arena, block, IR_FOR, &loops);
    LIST_FOR (loop, loops)
        if ((*loop)->role != IR_UNROLLED && (*loop)->role != IR_VECTORISED) return false;
    return loops.count > 0;
}

/* The first value of the counter for which the condition fails, or NULL if that cannot be computed
 * before the loop. */
static IrNode *first_failure(Opt *o, IrNode *loop, const IrNode *condition)
{
    Poly slack;
    int64_t stride;
    if (condition->op != IR_LE ||
        !simplify_comparable(o->arena, ir_kid(condition, 1), ir_kid(condition, 0), &slack) ||
        !poly_constant_stride(o->arena, slack, loop->var, &stride) || stride >= 0)
        return NULL;
    Poly room = poly_plus(poly_without(o->arena, slack, loop->var), -stride);
    IrNode *value = poly_node(o->b, room);
    if (range_is_any(poly_range(room)) || !effect_is_harmless(value) ||
        !effect_is_invariant(value, loop))
        return NULL;
    return edit_with(o->b, IR_DIV, edit_with(o->b, IR_MAX, value, 0), -stride);
}

static bool is_simple_counted_loop(IrNode *loop)
{
    int64_t first;
    return (loop->role == IR_SEQUENTIAL || loop->role == IR_PARALLEL) &&
           loop->var->type.scalar == IR_I64 && ir_is_number(ir_kid(loop, 0), &first) &&
           first == 0 && effect_is_stable(ir_kid(loop, 1)) && !effect_escapes(loop) &&
           !ir_find(loop, IR_BARRIER);
}

static void peel(Opt *o, IrNode *loop)
{
    IrBuilder *b = o->b;
    IrNode *branch = edit_only(ir_body(loop));
    if (!branch || branch->op != IR_IF || !ir_kid(branch, 2)->kids.count ||
        !is_simple_counted_loop(loop) || !is_one_tile(o, ir_kid(branch, 1)))
        return;
    b->place = loop->place;
    IrNode *failure = first_failure(o, loop, ir_kid(branch, 0));
    if (!failure) return;

    IrNode *both = ir_block(b, NULL);
    IrNode *middle =
        edit_bind(b, both, "whole", ir_binary(b, IR_MIN, ir_clone(b, ir_kid(loop, 1)), failure));
    loop->kids.at[2] = ir_kid(branch, 2);
    IrNode *edge = ir_clone(b, loop);
    edge->kids.at[0] = ir_clone(b, middle);
    loop->kids.at[1] = middle;
    loop->kids.at[2] = ir_kid(branch, 1);
    ir_append(b, both, edit_take(b, loop));
    ir_append(b, both, edge);
    *loop = *both;
}

bool lower_peel_edges(Opt *o)
{
    IrNodes loops = {0};
    ir_collect(o->arena, o->kernel->body, IR_FOR, &loops);
    LIST_FOR (loop, loops) peel(o, *loop);
    return true;
}
