/* before: unrolled for k in 0..8 { vector for v in 0..8 { use a[v*n + k] } }
 * after:  t[0..64] = the eight rows a[v*n .. +8], transposed; the same loops { use t[8*k + v] }
 *
 * A list of n vectors is transposed by interleaving its two halves log2(n) times. Safe when the
 * loops make the load in every iteration, and do not write what it reads. */
#include "opt/analysis/lanes.h"
#include "opt/lower/lower.h"

static IrNode *interleaved(IrBuilder *b, const IrNode *one, const IrNode *other, int first_lane)
{
    IrNode *vector = ir_node(b, IR_VECTOR, one->type, NULL, 0);
    for (int lane = 0; lane < one->type.lanes; lane++)
        ir_append(b, vector,
                  ir_lane(b, ir_clone(b, lane % 2 ? other : one), first_lane + lane / 2));
    return vector;
}

static void transpose_load(Opt *o, const IrNode *steps, const IrNode *lanes, IrNode *load,
                           IrNode *before)
{
    IrBuilder *b = o->b;
    b->place = load->place;
    int side = (int)ir_kid(lanes, 1)->value.i, size_bytes = ir_size_bytes(load->type);
    IrNodes rows = {0};
    for (int v = 0; v < side; v++) {
        IrNode *pointer = ir_clone(b, ir_kid(load, 0));
        ir_substitute(b, pointer, steps->var, ir_i64(b, 0));
        ir_substitute(b, pointer, lanes->var, ir_i64(b, v));
        LIST_PUSH(
            o->arena, rows,
            edit_bind(b, before, "row", ir_load(b, ir_with_lanes(load->type, side), pointer)));
    }
    for (int bit = 1; bit < side; bit *= 2) {
        IrNodes mixed = {0};
        for (int i = 0; i < side; i++)
            LIST_PUSH(o->arena, mixed,
                      edit_bind(b, before, "mixed",
                                interleaved(b, rows.at[i / 2], rows.at[(i + side) / 2],
                                            i % 2 * side / 2)));
        rows = mixed;
    }
    IrVar *square = ir_array_var_new(b, "turned", load->type, 64);
    square->facts.is_copy = true;
    ir_append(b, before, ir_statement(b, IR_ARRAY, square, ir_i64(b, (int64_t)side * side)));
    for (int k = 0; k < side; k++)
        ir_append(b, before,
                  ir_store(b,
                           ir_index(b, ir_use(b, square), ir_i64(b, (int64_t)k * side), size_bytes),
                           rows.at[k]));
    IrNode *index = ir_binary(b, IR_ADD, edit_with(b, IR_MUL, ir_use(b, steps->var), side),
                              ir_use(b, lanes->var));
    load->kids.at[0] = ir_index(b, ir_use(b, square), index, size_bytes);
}

static bool can_transpose(Opt *o, IrNode *steps, IrNode *lanes, IrNode *load)
{
    Lanes across = lanes_of(o, lanes), along = lanes_of_counter(o, steps->var);
    if (load->type.scalar == IR_PTR || !lanes_vary(&across, load) ||
        lanes_are_adjacent(&across, load) || !lanes_are_adjacent(&along, load))
        return false;
    IrNode *first_load = ir_clone(o->b, load);
    ir_substitute(o->b, first_load, steps->var, ir_i64(o->b, 0));
    ir_substitute(o->b, first_load, lanes->var, ir_i64(o->b, 0));
    return effect_is_invariant(first_load, steps) &&
           edit_always_runs(o->arena, ir_body(lanes), load);
}

static void transpose_in(Opt *o, IrNode *s)
{
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) transpose_in(o, *kid);
    IrNode *lanes = s->op == IR_FOR && s->role == IR_UNROLLED ? edit_only(ir_body(s)) : NULL;
    if (!lanes || lanes->op != IR_FOR || lanes->role != IR_VECTORISED ||
        !ir_equal(ir_kid(s, 0), ir_kid(lanes, 0)) || !ir_equal(ir_kid(s, 1), ir_kid(lanes, 1)) ||
        ir_find(s, IR_EXIT))
        return;
    IrNodes loads = {0};
    IrNode *before = ir_block(o->b, NULL);
    ir_collect(o->arena, ir_body(lanes), IR_LOAD, &loads);
    LIST_FOR (load, loads)
        if (can_transpose(o, s, lanes, *load)) transpose_load(o, s, lanes, *load, before);
    if (before->kids.count) *s = *EDIT_BLOCK(o->b, before, edit_take(o->b, s));
}

bool lower_transposed_loads(Opt *o)
{
    transpose_in(o, o->kernel->body);
    return true;
}
