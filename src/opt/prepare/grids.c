/* before: group for g in 0..m { item for t in 0..n { S(g*n + t) } }
 * after:  parallel for i in 0..m*n { S(i) }
 *
 * Items that share no array and meet at no barrier are just iterations. If they ask for their place
 * only as a whole, the size of a group was the author's guess, and the recipes may make their own.
 */
#include "opt/prepare/prepare.h"
#include "opt/rewrite/rewrite.h"

typedef struct Dimension {
    IrNode *groups, *items, *whole;
} Dimension;

/* NULL unless the expression depends on the two counters as it would on g*n + t. */
static IrNode *in_terms_of_whole(Opt *o, const IrNode *expr, const Dimension *d)
{
    Arena *arena = o->arena;
    IrBuilder *b = o->b;
    Poly p = poly_of(arena, expr), by_item, by_group;
    if (!poly_stride(arena, p, d->items->var, &by_item) ||
        !poly_stride(arena, p, d->groups->var, &by_group) || poly_mentions(by_item, d->groups->var))
        return NULL;
    int64_t gap;
    IrNode *step = poly_node(b, by_item);
    Poly of_group =
        poly_of(arena, ir_binary(b, IR_MUL, ir_clone(b, step), ir_clone(b, ir_kid(d->items, 1))));
    if (!poly_is_constant(poly_add(arena, by_group, -1, of_group), &gap) || gap) return NULL;
    Poly rest = poly_without(arena, poly_without(arena, p, d->items->var), d->groups->var);
    return ir_cast(b, expr->type,
                   ir_binary(b, IR_ADD, ir_binary(b, IR_MUL, step, ir_use(b, d->whole->var)),
                             poly_node(b, rest)));
}

static void join_counters(Opt *o, IrNode *node, const Dimension *d)
{
    if (!ir_mentions(node, d->items->var) && !ir_mentions(node, d->groups->var)) return;
    IrNode *joined =
        ir_is_integer(node->type) && node->type.lanes == 1 ? in_terms_of_whole(o, node, d) : NULL;
    if (joined)
        *node = *joined;
    else
        LIST_FOR (kid, node->kids) join_counters(o, *kid, d);
}

static bool is_once(const IrNode *loop)
{
    int64_t trips;
    return edit_fixed_trips(loop, &trips) && trips == 1;
}

static IrNode *whole_loop(Opt *o, Dimension *d, IrNode *body)
{
    IrBuilder *b = o->b;
    int64_t first;
    if (!ir_is_number(ir_kid(d->groups, 0), &first) || first ||
        !ir_is_number(ir_kid(d->items, 0), &first) || first)
        return NULL;
    const char *axis = d->items->var->name + (d->items->var->name[0] == 'i' ? sizeof "item" : 0);
    d->whole = edit_counted(
        b, IR_PARALLEL, axis,
        ir_binary(b, IR_MUL, ir_clone(b, ir_kid(d->groups, 1)), ir_clone(b, ir_kid(d->items, 1))));
    d->whole->hints.unroll =
        (int)min64(max64(d->items->hints.unroll, 1) * max64(d->groups->hints.unroll, 1), INT16_MAX);
    if (d->whole->hints.unroll == 1) d->whole->hints.unroll = 0;
    d->whole->var->facts.independent = true;
    range_record(d->whole);
    if (is_once(d->items) || is_once(d->groups))
        ir_substitute(b, body, (is_once(d->items) ? d->groups : d->items)->var,
                      ir_use(b, d->whole->var));
    else
        join_counters(o, body, d);
    d->whole->kids.at[2] = ir_as_block(b, body);
    return ir_mentions(body, d->items->var) || ir_mentions(body, d->groups->var) ? NULL : d->whole;
}

/* Recipes choose the neighbours of an item by the strides of its accesses. Loops that follow the
 * data show none, and the author knows better which items go the same way. */
static bool is_laid_out_by_hand(const Opt *o, IrNodes items)
{
    int dimensions = 0;
    LIST_FOR (loop, items) dimensions += !is_once(*loop);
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
        nest = whole_loop(o, &(Dimension){groups.at[d], items.at[d]}, nest);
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
