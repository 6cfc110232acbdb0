/* before: group for y in 0..h { group for x in 0..w { S } }
 * after:  group for g in 0..h*w { let y = g / w; let x = g % w; S }
 *
 * Item loops are treated likewise. Devices then need only one dimension, so their limits on further
 * dimensions do not matter. */
#include "opt/lower/lower.h"

/* Division in 32 bits is several times cheaper on a GPU, and a launch has fewer groups than that
 * in all but extreme cases. */
static IrNode *divided(IrBuilder *b, IrOp op, const IrNode *number, const IrNode *size,
                       const IrNode *total)
{
    IrNode *n = ir_clone(b, number), *d = ir_clone(b, size);
    IrType narrow = ir_type(IR_U32);
    IrNode *cheap = ir_cast(
        b, n->type,
        ir_binary(b, op, ir_cast(b, narrow, ir_clone(b, n)), ir_cast(b, narrow, ir_clone(b, d))));
    return ir_select(b, edit_with(b, IR_LE, ir_clone(b, total), INT32_MAX), cheap,
                     ir_binary(b, op, n, d));
}

/* The outer loops of a nest, as far as their bounds do not depend on each other. */
static IrNodes rectangular_band(Opt *o, IrNode *loop)
{
    IrNodes band = edit_band(o->arena, loop);
    for (int i = 1; i < band.count; i++)
        if (!effect_is_invariant(ir_kid(band.at[i], 0), loop) ||
            !effect_is_invariant(ir_kid(band.at[i], 1), loop))
            band.count = i;
    return band;
}

/* Overwrites the nest with the lets that compute its size and one loop after them. Returns that
 * loop. */
static IrNode *linearise(Opt *o, IrNode *outermost)
{
    IrBuilder *b = o->b;
    b->place = outermost->place;
    IrNodes band = rectangular_band(o, outermost), firsts = {0}, sizes = {0};
    IrNode *result = ir_block(b, NULL), *total = ir_i64(b, 1);
    LIST_FOR (loop, band) {
        LIST_PUSH(o->arena, firsts, edit_bind(b, result, "first", ir_clone(b, ir_kid(*loop, 0))));
        LIST_PUSH(o->arena, sizes, edit_bind(b, result, "size", edit_trips(b, *loop)));
        total = ir_binary(b, IR_MUL, total, ir_clone(b, sizes.at[sizes.count - 1]));
    }
    assert(firsts.at && sizes.at);
    total = edit_bind(b, result, "count", total);
    IrNode *linear =
        edit_counted(b, outermost->role, outermost->role == IR_GROUP ? "group" : "item", total);
    linear->reductions = outermost->reductions;
    IrNode *number = ir_use(b, linear->var), *body = ir_body(linear);
    for (int i = band.count - 1; i >= 0; i--) {
        IrNode *position = i ? divided(b, IR_REM, number, sizes.at[i], total) : number;
        position = ir_binary(b, IR_ADD, firsts.at[i], position);
        ir_append(b, body, ir_statement(b, IR_LET, band.at[i]->var, position));
        if (i) number = edit_bind(b, body, "rest", divided(b, IR_DIV, number, sizes.at[i], total));
    }
    ir_append(b, body, ir_body(band.at[band.count - 1]));
    ir_append(b, result, linear);
    *outermost = *result;
    return linear;
}

/* `within` is the role of the nearest group or item loop around `s`. Items outside any group get a
 * group of their own. Groups within a group or an item, and items within an item, become sequential
 * loops. */
static void linearise_all(Opt *o, IrNode *s, IrRole within)
{
    bool is_group = s->op == IR_FOR && s->role == IR_GROUP,
         is_item = s->op == IR_FOR && s->role == IR_ITEM;
    if (is_item && within == IR_SEQUENTIAL) {
        IrNode *group = edit_counted(o->b, IR_GROUP, "group", ir_i64(o->b, 1));
        LIST_FOR (reduction, s->reductions) LIST_PUSH(o->arena, group->reductions, *reduction);
        ir_append(o->b, ir_body(group), edit_take(o->b, s));
        *s = *group;
        within = IR_GROUP;
    } else if ((is_group && within == IR_SEQUENTIAL) || (is_item && within == IR_GROUP)) {
        within = s->role;
        s = linearise(o, s);
    } else if (is_group || is_item) {
        s->role = IR_SEQUENTIAL;
    }
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) linearise_all(o, *kid, within);
}

bool lower_linearise_grid(Opt *o)
{
    linearise_all(o, o->kernel->body, IR_SEQUENTIAL);
    return true;
}
