/* Binds a loop to what runs its iterations: groups, items, vector lanes or unrolled code. This only
 * sets the loop's role, and the lowering passes generate the code.
 *
 * Groups, items and lanes run iterations at the same time. That is safe when the iterations are
 * independent, which the user has declared or the dependence analysis proves. */
#include "opt/analysis/lanes.h"
#include "opt/rewrite/rewrite.h"

enum { MAX_UNROLLED = 256 };

/* The nearest loop with the role around the last node of the path, or NULL. */
static const IrNode *enclosing(IrNodes path, IrRole role)
{
    for (int i = path.count - 2; i >= 0; i--)
        if (path.at[i]->op == IR_FOR && path.at[i]->role == role) return path.at[i];
    return NULL;
}

/* Nested group loops, and nested item loops, are the dimensions of a rectangular grid. So the last
 * loop of the path can join `outer` only if it is perfectly nested in it, with bounds that do not
 * depend on the other dimensions. */
static bool can_add_dimension(IrNodes path, const IrNode *outer)
{
    const IrNode *loop = path.at[path.count - 1];
    for (int i = path.count - 3;
         i >= 0 && path.at[i]->op == IR_FOR && path.at[i]->role == outer->role; i -= 2)
        if (!effect_is_invariant(ir_kid(loop, 0), path.at[i]) ||
            !effect_is_invariant(ir_kid(loop, 1), path.at[i]))
            return false;
    return edit_only(ir_body(outer)) == loop;
}

static const char *why_not_group_or_item(Opt *o, IrNode *loop, IrRole role)
{
    IrNodes path = edit_path(o->arena, o->kernel->body, loop);
    const IrNode *outer = enclosing(path, role);
    if (outer && !can_add_dimension(path, outer))
        return "it must be directly inside the other such loop, with bounds that do not depend on "
               "it";
    if (edit_has_role(ir_body(loop), IR_GROUP) || edit_has_role(ir_body(loop), role))
        return "bind the loops from the outside in";
    if (enclosing(path, IR_VECTORISED)) return "it is inside a vector loop";
    if (role == IR_GROUP) return enclosing(path, IR_ITEM) ? "it is inside an item loop" : NULL;
    if (!enclosing(path, IR_GROUP)) return "items need a group loop around them";
    int64_t items = 1, trips;
    LIST_FOR (node, path) {
        if (*node != loop && ((*node)->op != IR_FOR || (*node)->role != IR_ITEM)) continue;
        if (!edit_fixed_trips(*node, &trips)) return "it needs a fixed size; split it first";
        items *= trips;
    }
    return items > o->limits->max_items ? "the device has fewer items in a group" : NULL;
}

/* NULL if the loop can take the role. */
static const char *why_not_bound(Opt *o, IrNode *loop, IrRole role)
{
    int64_t trips;
    if (role == IR_SEQUENTIAL) return NULL;
    if (role == IR_UNROLLED)
        return edit_fixed_trips(loop, &trips) && trips <= MAX_UNROLLED
                   ? NULL
                   : "it needs a fixed size of at most 256; split it first";
    if (!rewrite_is_independent(o, loop))
        return arena_printf(o->arena, "its iterations may depend on each other: %s", o->obstacle);
    if (role == IR_PARALLEL) return NULL;
    if (role != IR_VECTORISED) return why_not_group_or_item(o, loop, role);
    if (!edit_fixed_trips(loop, &trips) || trips < 2 || trips > IR_MAX_LANES ||
        (trips & (trips - 1)))
        return "its size must be a power of two from 2 to 64; split it first";
    if (loop->reductions.count) return "it has a reduction; privatise that first";
    if (enclosing(edit_path(o->arena, o->kernel->body, loop), IR_VECTORISED))
        return "it is inside a vector loop";
    return lanes_fault(o, loop);
}

bool rewrite_bind(Opt *o, IrNode *nest, IrNode *loop, IrRole role)
{
    if ((loop->role == IR_GROUP || loop->role == IR_ITEM) && loop->role != role)
        return rewrite_refuse(o, loop, "bind", "it is already bound to groups or items");
    const char *why = why_not_bound(o, loop, role);
    if (why) return rewrite_refuse(o, loop, "bind", why);
    loop->role = role;
    if (role == IR_SEQUENTIAL && loop->reductions.count) {
        loop->reductions.count =
            0; /* its reductions become ordinary sums, which keep their order */
        loop->var->facts.independent = false;
    }
    return true;
}
