/* before: group for y in 0..h { group for x in 0..w { S } }
 * after:  group for g in 0..h*w { let y = g / w; let x = g % w; S }
 *
 * Devices then need one dimension only, and none of the limits that they have on further ones. */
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

static IrNodes rectangular_band(Opt *o, IrNode *loop)
{
    IrNodes band = edit_band(o->arena, loop);
    for (int i = 1; i < band.count; i++)
        if (!effect_is_invariant(ir_kid(band.at[i], 0), loop) ||
            !effect_is_invariant(ir_kid(band.at[i], 1), loop))
            band.count = i;
    return band;
}

/* Returns the loop, which now stands after the lets that its size needs. */
static IrNode *fuse(Opt *o, IrNode *outermost)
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
    IrNode *fused =
        edit_counted(b, outermost->role, outermost->role == IR_GROUP ? "group" : "item", total);
    fused->reductions = outermost->reductions;
    IrNode *number = ir_use(b, fused->var), *body = ir_body(fused);
    for (int i = band.count - 1; i >= 0; i--) {
        IrNode *position = i ? divided(b, IR_REM, number, sizes.at[i], total) : number;
        position = ir_binary(b, IR_ADD, firsts.at[i], position);
        ir_append(b, body, ir_statement(b, IR_LET, band.at[i]->var, position));
        if (i) number = edit_bind(b, body, "rest", divided(b, IR_DIV, number, sizes.at[i], total));
    }
    ir_append(b, body, ir_body(band.at[band.count - 1]));
    ir_append(b, result, fused);
    *outermost = *result;
    return fused;
}

/* `within` is the role of the nearest box around; a box where there cannot be one is a plain loop.
 */
static void fuse_boxes(Opt *o, IrNode *s, IrRole within)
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
        s = fuse(o, s);
    } else if (is_group || is_item) {
        s->role = IR_SEQUENTIAL;
    }
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) fuse_boxes(o, *kid, within);
}

bool lower_boxes(Opt *o)
{
    fuse_boxes(o, o->kernel->body, IR_SEQUENTIAL);
    return true;
}
