/* Says what runs a loop's iterations: groups, items, vector lanes, or straight-line code.
 *
 * The first three run them at once, which is safe when they are independent: the user has said so,
 * or isl proves it. The lowering passes do the rest. */
#include "opt/analysis/dependence.h"
#include "opt/analysis/lanes.h"
#include "opt/rewrite/rewrite.h"

enum { MAX_UNROLLED = 256 };

bool rewrite_refuse(Opt *o, const IrNode *loop, const char *what, const char *why)
{
    o->refusal = why;
    return error_at(o->err, loop->place, "cannot %s loop '%s': %s", what, loop->var->name, why);
}

bool rewrite_is_independent(Opt *o, IrNode *loop)
{
    IrFacts *facts = &loop->var->facts;
    if (!facts->independent) facts->independent = !depend_carried(o, loop);
    return facts->independent;
}

/* The nearest loop around this one that has the role, or NULL. */
static const IrNode *enclosing(IrNodes path, IrRole role)
{
    for (int i = path.count - 2; i >= 0; i--)
        if (path.at[i]->op == IR_FOR && path.at[i]->role == role) return path.at[i];
    return NULL;
}

/* Groups and items form boxes: a loop joins one only as a further dimension. */
static bool extends_box(IrNodes path, const IrNode *outer)
{
    const IrNode *loop = path.at[path.count - 1];
    for (int i = path.count - 3;
         i >= 0 && path.at[i]->op == IR_FOR && path.at[i]->role == outer->role; i -= 2)
        if (!effect_is_invariant(ir_kid(loop, 0), path.at[i]) ||
            !effect_is_invariant(ir_kid(loop, 1), path.at[i]))
            return false;
    return edit_only(ir_body(outer)) == loop;
}

static const char *team_fault(Opt *o, IrNode *loop, IrRole role)
{
    IrNodes path = edit_path(o->arena, o->kernel->body, loop);
    const IrNode *outer = enclosing(path, role);
    if (outer && !extends_box(path, outer))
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

static const char *fault(Opt *o, IrNode *loop, IrRole role)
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
    if (role != IR_VECTORISED) return team_fault(o, loop, role);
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
    const char *why = fault(o, loop, role);
    if (why) return rewrite_refuse(o, loop, "bind", why);
    loop->role = role;
    if (role == IR_SEQUENTIAL && loop->reductions.count) {
        loop->reductions.count = 0; /* from here on its sums are kept in order */
        loop->var->facts.independent = false;
    }
    return true;
}
