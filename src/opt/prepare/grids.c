/* Turns the grid of a CUDA or OpenCL kernel into plain parallel loops.
 *
 * before: group for g in 0..m { item for t in 0..n { S(g*n + t) } }
 * after:  parallel for i in 0..m*n { S(i) }
 *
 * Items that share no array and meet at no barrier are just independent iterations. If they use
 * only their global index g*n + t, the size of a group does not affect the result, and the recipes
 * are free to choose another. */
#include "opt/prepare/prepare.h"
#include "opt/rewrite/rewrite.h"

/* The group loop and the item loop of one dimension, and the loop that replaces them. */
typedef struct Dimension {
    IrNode *groups, *items, *merged;
} Dimension;

/* Rewrites the expression in terms of the merged counter. NULL if it depends on g and t other than
 * through g*n + t. */
static IrNode *in_terms_of_merged(Opt *o, const IrNode *expr, const Dimension *d)
{
    Arena *arena = o->arena;
    IrBuilder *b = o->b;
    Poly p = poly_of(arena, expr), by_item, by_group;
    if (!poly_stride(arena, p, d->items->var, &by_item) ||
        !poly_stride(arena, p, d->groups->var, &by_group) || poly_mentions(by_item, d->groups->var))
        return NULL;
    int64_t difference;
    IrNode *step = poly_node(b, by_item);
    Poly of_group =
        poly_of(arena, ir_binary(b, IR_MUL, ir_clone(b, step), ir_clone(b, ir_kid(d->items, 1))));
    if (!poly_is_constant(poly_add(arena, by_group, -1, of_group), &difference) || difference)
        return NULL;
    Poly rest = poly_without(arena, poly_without(arena, p, d->items->var), d->groups->var);
    return ir_cast(b, expr->type,
                   ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, step, ir_use(b, d->merged->var)),
                             poly_node(b, rest)));
}

static void merge_counters(Opt *o, IrNode *node, const Dimension *d)
{
    if (!ir_mentions(node, d->items->var) && !ir_mentions(node, d->groups->var)) return;
    IrNode *joined =
        ir_is_integer(node->type) && node->type.lanes == 1 ? in_terms_of_merged(o, node, d) : NULL;
    if (joined)
        *node = *joined;
    else
        LIST_FOR (kid, node->kids) merge_counters(o, *kid, d);
}

static bool has_one_iteration(const IrNode *loop)
{
    int64_t trips;
    return edit_fixed_trips(loop, &trips) && trips == 1;
}

/* The merged loop around `body`, or NULL if the body needs the two counters separately. */
static IrNode *merge_loops(Opt *o, Dimension *d, IrNode *body)
{
    IrBuilder *b = o->b;
    int64_t first;
    if (!ir_is_number(ir_kid(d->groups, 0), &first) || first ||
        !ir_is_number(ir_kid(d->items, 0), &first) || first)
        return NULL;
    /* The front end names item loops item_x, item_y and item_z. This keeps the letter. */
    const char *axis = d->items->var->name + (d->items->var->name[0] == 'i' ? sizeof "item" : 0);
    d->merged = edit_counted(
        b, IR_PARALLEL, axis,
        ir_binary(b, IR_MUL, ir_clone(b, ir_kid(d->groups, 1)), ir_clone(b, ir_kid(d->items, 1))));
    d->merged->hints.unroll =
        (int)min64(max64(d->items->hints.unroll, 1) * max64(d->groups->hints.unroll, 1), INT16_MAX);
    if (d->merged->hints.unroll == 1) d->merged->hints.unroll = 0;
    d->merged->var->facts.independent = true;
    range_record(d->merged);
    if (has_one_iteration(d->items) || has_one_iteration(d->groups))
        ir_substitute(b, body, (has_one_iteration(d->items) ? d->groups : d->items)->var,
                      ir_use(b, d->merged->var));
    else
        merge_counters(o, body, d);
    d->merged->kids.at[2] = ir_as_block(b, body);
    return ir_mentions(body, d->items->var) || ir_mentions(body, d->groups->var) ? NULL : d->merged;
}

/* Recipes decide which iterations become neighbouring items from the strides of their accesses.
 * Loops whose length depends on data give no such evidence. If the author has chosen groups of
 * several dimensions for such a kernel, that choice probably keeps neighbours from diverging, so it
 * is kept. */
static bool is_laid_out_by_hand(const Opt *o, IrNodes items)
{
    int dimensions = 0;
    LIST_FOR (loop, items) dimensions += !has_one_iteration(*loop);
    return o->limits->execution == IR_LOCKSTEP && dimensions > 1 && ir_find(items.at[0], IR_LOOP);
}

static void flatten(Opt *o, IrNode *top)
{
    IrNodes groups = edit_band(o->arena, top);
    IrNode *first_items = edit_only(ir_body(groups.at[groups.count - 1]));
    if (!first_items || first_items->op != IR_FOR || first_items->role != IR_ITEM ||
        top->reductions.count || first_items->reductions.count || ir_find(top, IR_BARRIER))
        return;
    IrNodes items = edit_band(o->arena, first_items);
    if (items.count != groups.count) return;
    LIST_FOR (loop, items)
        if (!effect_is_stable(ir_kid(*loop, 1)) || !effect_is_invariant(ir_kid(*loop, 1), top))
            return;
    if (is_laid_out_by_hand(o, items)) {
        opt_remark(o, top->place, false,
                   "the grid keeps its groups, since its loops follow the data");
        return;
    }
    o->b->place = top->place;
    IrNode *nest = ir_clone(o->b, ir_body(items.at[items.count - 1]));
    for (int d = items.count - 1; nest && d >= 0; d--)
        nest = merge_loops(o, &(Dimension){groups.at[d], items.at[d]}, nest);
    if (nest) *top = *nest;
    opt_remark(o, top->place, nest,
               nest ? "the grid is taken as plain parallel loops"
                    : "the grid keeps its groups, since its items ask where in one they are");
}

bool prepare_grids(Opt *o)
{
    IrNodes loops = {0};
    edit_loops_with_role(o->arena, o->kernel->body, IR_GROUP, &loops);
    LIST_FOR (loop, loops) flatten(o, *loop);
    return true;
}
