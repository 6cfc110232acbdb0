/* Strip-mining.
 *
 * before: for i in a..b { S(i) }
 * after:  for i.0 in 0..ceil((b-a)/8) {
 *             for i.1 in 0..8 { if (8*i.0 + i.1 < b-a) S(a + 8*i.0 + i.1) } }
 *
 * It is always safe, because the iterations keep their order. The inner loops have a fixed size
 * whatever the bounds are, so that they can be unrolled, vectorised or used as dimensions of a
 * staged copy. The iterations that this adds are called padding. The guard that skips them is
 * marked, so that later passes can move it or make it cheap. */
#include "opt/rewrite/rewrite.h"

enum { MAX_TILE = 1 << 22 };

const char *rewrite_part_name(Opt *o, const char *loop, int index)
{
    return arena_printf(o->arena, "%s.%d", loop, index);
}

static IrNode *add_part(Opt *o, IrNode *block, const IrNode *whole, int index, IrNode *end)
{
    IrNode *part = rewrite_copy_header(o, whole, rewrite_part_name(o, whole->var->name, index));
    part->kids.at[0] = ir_i64(o->b, 0);
    part->kids.at[1] = end;
    range_record(part);
    ir_append(o->b, block, part);
    return part;
}

/* The guard evaluates the bounds again in every iteration, so a bound that may change is first
 * bound to a let. */
static void save_bounds(Opt *o, IrNode *loop, IrNode *before)
{
    for (int i = 0; i < 2; i++)
        if (!effect_is_stable(ir_kid(loop, i)))
            loop->kids.at[i] = edit_bind(o->b, before, i ? "end" : "first", ir_kid(loop, i));
}

/* An array that an earlier step made, and that this loop subscripts, has no elements for the new
 * padding iterations. This withdraws the facts that would let later passes access it without a
 * guard. */
static void forget_padded_copies(Opt *o, IrNode *loop)
{
    IrNodes accesses = {0};
    opt_accesses(o, loop, &accesses);
    LIST_FOR (access, accesses) {
        IrVar *origin = effect_origin(ir_kid(*access, 0));
        if (origin && ir_mentions(ir_kid(*access, 0), loop->var))
            origin->facts.padded = origin->facts.per_lane = false;
    }
}

bool rewrite_split(Opt *o, IrNode *nest, IrNode *loop, const int64_t *sizes, int count)
{
    IrBuilder *b = o->b;
    int64_t tile = 1;
    for (int i = 0; i < count; i++) {
        if (sizes[i] < 1 || sizes[i] > MAX_TILE / tile)
            return rewrite_refuse(o, loop, "split",
                                  "the sizes must multiply to between 1 and 2^22");
        tile *= sizes[i];
    }
    if (loop->role != IR_SEQUENTIAL && loop->role != IR_PARALLEL)
        return rewrite_refuse(o, loop, "split", "it is already bound; split first");

    b->place = loop->place;
    IrNode *result = ir_block(b, NULL);
    save_bounds(o, loop, result);
    IrNode *trips = poly_node(b, poly_difference(o->arena, ir_kid(loop, 1), ir_kid(loop, 0)));
    IrNode *padded = edit_with(b, IR_MAX, edit_with(b, IR_ADD, ir_clone(b, trips), tile - 1), 0);
    IrNode *part = add_part(o, result, loop, 0, edit_with(b, IR_DIV, padded, tile));
    IrNode *position = ir_use(b, part->var), *body = ir_body(loop);
    for (int i = 0; i < count; i++) {
        part = add_part(o, ir_body(part), loop, i + 1, ir_i64(b, sizes[i]));
        position =
            ir_binary(b, IR_ADD, edit_with(b, IR_MUL, position, sizes[i]), ir_use(b, part->var));
    }
    bool is_padded = !poly_is_multiple(poly_of(o->arena, trips), tile);
    if (is_padded) forget_padded_copies(o, loop);
    ir_substitute(b, body, loop->var, ir_binary(b, IR_ADD, ir_kid(loop, 0), position));
    if (is_padded) {
        IrNode *is_real = ir_binary(b, IR_LT, position, trips);
        is_real->is_padding = true;
        body = ir_if(b, is_real, body, NULL);
    }
    ir_append(b, ir_body(part), body);
    *loop = *result;
    edit_flatten(o->arena, nest);
    opt_simplify(o, nest);
    return true;
}

bool rewrite_pad(Opt *o, IrNode *nest, IrNode *loop, int64_t count)
{
    IrBuilder *b = o->b;
    int64_t first;
    if (loop->role != IR_SEQUENTIAL && loop->role != IR_PARALLEL)
        return rewrite_refuse(o, loop, "pad", "it is already bound; pad first");
    if (!ir_is_number(ir_kid(loop, 0), &first) || first < INT32_MIN || count > MAX_TILE)
        return rewrite_refuse(o, loop, "pad",
                              "it must start at a constant, and gain at most 2^22 iterations");
    b->place = loop->place;
    forget_padded_copies(o, loop);
    IrNode *is_real = ir_binary(b, IR_LE, ir_kid(loop, 0), ir_use(b, loop->var));
    loop->kids.at[0] = ir_i64(b, first - count);
    loop->kids.at[2] = EDIT_BLOCK(b, ir_if(b, is_real, ir_body(loop), NULL));
    opt_simplify(o, nest);
    return true;
}
