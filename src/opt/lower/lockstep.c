/* before: group for g { array a[]; for k { item for t in 0..1 { A }; item for t in 0..n { B } } }
 * after:  group for g { array a[];
 *             item for t in 0..n { for k { if (t < 1) A; barrier; B; barrier } } }
 *
 * On a GPU every item runs the group's whole code. So all items repeat what stands between the item
 * loops, which lower_serial_code has made safe to repeat, and a barrier replaces the end of each
 * loop. */
#include "opt/lower/lower.h"

/* The size of a group when the code does not bound it. This is enough warps to hide latency, and
 * few enough for any kernel. */
enum { DEFAULT_ITEMS = 256 };

typedef struct Group {
    Opt *o;
    IrNode *items; /* the one loop that remains */
    IrNode *arrays;
} Group;

static IrNode *barrier(IrBuilder *b)
{
    return ir_node(b, IR_BARRIER, ir_type(IR_VOID), NULL, 0);
}

/* Chooses the number of items in the group. A loop with barriers needs exactly its own number; any
 * other loop can be spread over any number. */
static IrNode *choose_size(Opt *o, IrNode *group, IrNodes loops)
{
    int64_t most = 1;
    LIST_FOR (loop, loops) {
        const IrNode *size = ir_kid(*loop, 1);
        if (ir_find(*loop, IR_BARRIER) && effect_is_stable(size) &&
            effect_is_invariant(size, group))
            return ir_clone(o->b, size);
        int64_t wanted = range_of(size).most;
        most = max64(most, wanted <= o->limits->max_items
                               ? wanted
                               : min64(DEFAULT_ITEMS, o->limits->max_items));
    }
    return ir_i64(o->b, most);
}

/* The code by which one item runs its share of an item loop: one iteration, or every n-th if the
 * loop may be longer than the group's n items. */
static IrNode *share_of_item(const Group *g, IrNode *loop)
{
    IrBuilder *b = g->o->b;
    IrNode *item = ir_use(b, g->items->var), *size = ir_kid(g->items, 1), *wanted = ir_kid(loop, 1);
    if (range_of(wanted).most <= range_of(size).least || ir_equal(wanted, size)) {
        ir_substitute(b, ir_body(loop), loop->var, item);
        return ir_equal(wanted, size)
                   ? ir_body(loop)
                   : ir_if(b, ir_binary(b, IR_LT, item, wanted), ir_body(loop), NULL);
    }
    IrNode *left = ir_binary(b, IR_ADD, ir_binary(b, IR_SUB, wanted, ir_clone(b, item)),
                             edit_with(b, IR_SUB, ir_clone(b, size), 1));
    IrNode *rounds =
        edit_counted(b, IR_SEQUENTIAL, "round", ir_binary(b, IR_DIV, left, ir_clone(b, size)));
    IrNode *iteration =
        ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, ir_use(b, rounds->var), ir_clone(b, size)), item);
    ir_substitute(b, ir_body(loop), loop->var, iteration);
    rounds->kids.at[2] = ir_body(loop);
    return rounds;
}

static void merge_block(Group *g, IrNode *block, bool is_whole_body)
{
    IrBuilder *b = g->o->b;
    IrNode *merged = ir_block(b, NULL);

    /* Set after a load between the item loops. A slow item may still have to make it, so a barrier
     * must come before the next loop overwrites the value. */
    bool has_read = false;
    for (int i = 0; i < block->kids.count; i++) {
        IrNode *s = ir_kid(block, i);
        b->place = s->place;
        bool is_skeleton = edit_has_role(s, IR_ITEM) || effect_escapes(s);
        if (is_skeleton && has_read) ir_append(b, merged, barrier(b));
        has_read = !is_skeleton && (has_read || ir_find(s, IR_LOAD));
        ir_append(b, s->op == IR_ARRAY ? g->arrays : merged, s);
        if (s->op == IR_FOR && s->role == IR_ITEM) {
            *s = *share_of_item(g, s);
            if (!is_whole_body || i + 1 < block->kids.count) ir_append(b, merged, barrier(b));
        } else if (is_skeleton && s->op == IR_BLOCK) {
            merge_block(g, s, false);
        } else if (is_skeleton) {
            LIST_FOR (kid, s->kids)
                if (ir_is_statement(*kid)) merge_block(g, *kid, false);
        }
    }
    if (has_read && !is_whole_body) ir_append(b, merged, barrier(b));
    block->kids = merged->kids;
}

/* Whether some items may miss a barrier on a device that needs every item at every barrier. They
 * may if the barrier is a loose one or the loop can trap, unless the paths to the barriers are
 * uniform. */
static bool has_divergent_barrier(Opt *o, IrNode *items)
{
    if (lower_traps_break_barriers(o, items))
        return !lower_barriers_are_uniform(o, items, &(IrVars){0});
    IrNodes barriers = {0};
    if (!o->limits->has_exchanges) ir_collect(o->arena, items, IR_BARRIER, &barriers);
    LIST_FOR (each, barriers)
        if ((*each)->kids.count) return !lower_barriers_are_uniform(o, items, &(IrVars){0});
    return false;
}

/* Removes the barriers, by fission, from item loops whose barriers cannot become the group's: those
 * of another size than the group, and those with divergent barriers. */
static bool split_unfit_loops(Opt *o, IrNode *group, const IrNode *size)
{
    IrNodes loops = {0};
    edit_loops_with_role(o->arena, group, IR_ITEM, &loops);
    LIST_FOR (loop, loops)
        if ((!ir_equal(ir_kid(*loop, 1), size) || has_divergent_barrier(o, *loop)) &&
            !lower_barriers(o, *loop))
            return false;
    return true;
}

static bool merge_group(Opt *o, IrNode *loop)
{
    IrBuilder *b = o->b;
    IrNodes loops = {0};
    edit_loops_with_role(o->arena, loop, IR_ITEM, &loops);
    IrNode *size = choose_size(o, loop, loops);
    if (!split_unfit_loops(o, loop, size)) return false;
    edit_flatten(o->arena, loop);
    lower_serial_code(o, ir_body(loop), IR_ITEM);

    b->place = loop->place;
    Group g = {o, edit_counted(b, IR_ITEM, "item", size), ir_block(b, NULL)};
    merge_block(&g, ir_body(loop), true);
    lower_traps_together(o, ir_body(loop), g.items->var, g.arrays);
    IrNode *group = edit_take(b, loop), *before = ir_block(b, NULL), *inside = ir_block(b, NULL);
    if (!lower_shared_arrays(o, group, g.arrays->kids, before, inside)) return false;
    g.items->kids.at[2] = ir_body(group);
    group->kids.at[2] = EDIT_BLOCK(b, inside, g.items);
    *loop = *EDIT_BLOCK(b, before, group);
    return true;
}

bool lower_lockstep(Opt *o)
{
    IrNodes groups = {0};
    edit_loops_with_role(o->arena, o->kernel->body, IR_GROUP, &groups);
    LIST_FOR (group, groups)
        if (!merge_group(o, *group)) return false;
    edit_flatten(o->arena, o->kernel->body);
    return true;
}
