/* Loop distribution and interchange.
 *
 * before: for i { declare s = 0; for k { s += f(i, k) }; out[i] = s }
 * after:  array s[]
 *         for i' { s[i'] = 0 }
 *         for k { for i { s[i] += f(i, k) } }
 *         for i' { out[i'] = s[i'] }
 *
 * First the loops are distributed until they are perfectly nested. That is safe for a loop whose
 * iterations are independent, once each iteration has its own copy of the variables that pass
 * between the pieces. Then adjacent loops are interchanged, which is safe unless a dependence runs
 * forwards in the outer loop and backwards in the inner one. Each element keeps the order of its
 * additions. */
#include "opt/analysis/dependence.h"
#include "opt/rewrite/rewrite.h"

enum { MAX_COPIES_BYTES = 1 << 26 };

static IrNode *guarded(IrBuilder *b, IrNode *statement, IrNodes guards)
{
    for (int i = guards.count - 1; i >= 0; i--)
        statement = ir_if(b, ir_clone(b, guards.at[i]), statement, NULL);
    return ir_as_block(b, statement);
}

/* The first declaration before statement `at` that is used there or later, or NULL. */
static IrNode *first_used_from(const IrNode *block, int at)
{
    for (int i = 0; i < at; i++) {
        IrNode *s = ir_kid(block, i);
        for (int later = at; ir_declared(s) && later < block->kids.count; later++)
            if (ir_mentions(ir_kid(block, later), s->var)) return s;
    }
    return NULL;
}

/* Makes a variable available in all the pieces of a distributed loop. A let whose value cannot
 * change is substituted into its uses. Any other variable is expanded into an array with an element
 * for each iteration. */
static bool expand_variable(Opt *o, IrNode *loop, IrNode *body, IrNode *declaration, IrNode *before)
{
    IrVar *var = declaration->var;
    if (declaration->op == IR_LET && effect_is_stable(ir_kid(declaration, 0))) {
        IrNode *value = ir_kid(declaration, 0);
        edit_erase(declaration);
        ir_substitute(o->b, body, var, value);
        return true;
    }
    int64_t trips, stride_bytes;
    IrNode *copies = NULL;
    if (edit_fixed_trips(loop, &trips))
        copies = edit_copies_of(o->b, declaration, trips, &stride_bytes);
    if (!copies || trips > MAX_COPIES_BYTES / max64(stride_bytes, 1))
        return rewrite_refuse(
            o, loop, "reorder",
            arena_printf(o->arena, "each iteration would need its own '%s'; split the loop first",
                         var->name));
    ir_append(o->b, before, copies);
    int64_t element_bytes = ir_size_bytes(copies->var->element);
    IrNode *index = edit_with(o->b, IR_MUL, ir_use(o->b, loop->var), stride_bytes / element_bytes);
    edit_spill(o->b, body, var, ir_index(o->b, ir_use(o->b, copies->var), index, element_bytes));
    return true;
}

/* Appends to the block a copy of the loop around `statements`, unless there are none. */
static void add_copy(Opt *o, IrNode *block, const IrNode *loop, IrNodes guards, IrNode *statements)
{
    edit_flatten(o->arena, statements);
    if (statements->kids.count == 0) return;
    IrNode *copy = rewrite_copy_header(o, loop, arena_printf(o->arena, "%s'", loop->var->name));
    copy->kids.at[2] = guarded(o->b, statements, guards);
    ir_rename(ir_body(copy), loop->var, copy->var);
    edit_drop_idle_reductions(copy);
    ir_append(o->b, block, copy);
}

static const char *why_not_distributed(Opt *o, IrNode *loop, const IrNode *body,
                                       const IrNode *inner)
{
    if (!rewrite_is_independent(o, loop))
        return arena_printf(o->arena, "its iterations may depend on each other: %s", o->obstacle);
    if (!effect_is_invariant(ir_kid(loop, 0), loop) || !effect_is_invariant(ir_kid(loop, 1), loop))
        return "it may change its own bounds";
    if (ir_find(loop, IR_BARRIER)) return "it holds a barrier";
    LIST_FOR (reduction, inner->reductions)
        if (ir_declares(body, reduction->var))
            return "the loop inside it has a reduction; bind that one to sequential first";
    return NULL;
}

/* Moves the statements before and after `inner` into copies of `loop`, so that its body holds only
 * `inner` and the guards that skip padding. */
static bool distribute(Opt *o, IrNode *nest, IrNode *loop, IrNode *inner)
{
    IrNodes guards = {0};
    IrNode *body = edit_unguarded_body(o->arena, loop, &guards);
    if (edit_path(o->arena, body, inner).count != 2)
        return rewrite_refuse(o, inner, "reorder",
                              "it is under a condition or inside a loop that is not listed");
    if (body->kids.count == 1) return true;
    const char *why = why_not_distributed(o, loop, body, inner);
    if (why) return rewrite_refuse(o, loop, "reorder", why);

    IrNodes path = edit_path(o->arena, nest, loop);
    IrNode *parent = path.at[path.count - 2], *before = ir_block(o->b, NULL),
           *after = ir_block(o->b, NULL);
    edit_insert(o->b, parent, edit_index_of(parent, loop), before);
    edit_insert(o->b, parent, edit_index_of(parent, loop) + 1, after);
    int at = edit_index_of(body, inner);
    bool ok = true;

    /* Substituting a let moves its operands to the later statements, so the search starts again
     * each time. */
    for (IrNode *s; ok && (s = first_used_from(body, at));) {
        o->b->place = s->place;
        ok = expand_variable(o, loop, body, s, before);
    }
    if (ok) {
        add_copy(o, before, loop, guards, edit_block(o->b, body->kids.at, at));
        add_copy(o, after, loop, guards,
                 edit_block(o->b, body->kids.at + at + 1, body->kids.count - at - 1));
        body->kids = EDIT_BLOCK(o->b, inner)->kids;
        edit_drop_idle_reductions(loop);
    }
    edit_flatten(o->arena, nest);
    return ok;
}

static const char *why_not_interchanged(Opt *o, IrNode *outer, IrNode *inner)
{
    for (int i = 0; i < 2; i++) {
        const IrNode *bound = ir_kid(inner, i);
        if (!effect_is_invariant(bound, outer)) return "its bounds depend on the loop around it";
        if (!effect_is_harmless(bound) || !effect_is_invariant(ir_kid(outer, i), outer))
            return "the bounds are read from memory";
    }
    if (outer->role == IR_GROUP || outer->role == IR_ITEM || inner->role == IR_GROUP ||
        inner->role == IR_ITEM)
        return "groups and items cannot move; reorder first";
    if (rewrite_is_independent(o, outer)) return NULL;
    Direction opposed[] = {{outer, EARLIER_ITERATION}, {inner, LATER_ITERATION}};
    return depend_possible(o, opposed, 2)
               ? arena_printf(o->arena, "that may reverse a dependence: %s", o->obstacle)
               : NULL;
}

/* The two nodes keep their places in the tree and their bodies, and swap everything else. */
static bool interchange(Opt *o, IrNode *outer, IrNode *inner)
{
    const char *why = why_not_interchanged(o, outer, inner);
    if (why) return rewrite_refuse(o, inner, "move out", why);
    bool stays_independent = outer->var->facts.independent;
    IrNode was_outer = *outer;
    *outer = *inner;
    *inner = was_outer;
    IrNode *outer_body = ir_body(inner);
    inner->kids.at[2] = ir_body(outer);
    outer->kids.at[2] = outer_body;
    if (!stays_independent && outer->var->facts.independent && depend_carried(o, outer))
        edit_make_sequential(outer);
    return true;
}

/* Moves the guards that skip padding into the innermost loop, so that the loops are perfectly
 * nested. */
static void sink_guards(Opt *o, IrNodes band)
{
    IrNodes guards = {0};
    LIST_FOR (loop, band) (*loop)->kids.at[2] = edit_unguarded_body(o->arena, *loop, &guards);
    IrNode *innermost = band.at[band.count - 1];
    innermost->kids.at[2] = guarded(o->b, ir_body(innermost), guards);
}

/* The loops in their present order, outermost first. Some are missing if they are not all nested in
 * each other. */
static IrNodes present_order(Opt *o, IrNode *nest, IrNodes loops)
{
    IrNodes deepest = {0}, band = {0};
    LIST_FOR (loop, loops) {
        IrNodes path = edit_path(o->arena, nest, *loop);
        if (path.count > deepest.count) deepest = path;
    }
    LIST_FOR (node, deepest)
        if (edit_lists(loops, *node)) LIST_PUSH(o->arena, band, *node);
    return band;
}

bool rewrite_reorder(Opt *o, IrNode *nest, IrNodes loops)
{
    IrNodes band = present_order(o, nest, loops);
    if (band.count != loops.count)
        return rewrite_refuse(o, loops.at[0], "reorder", "the loops are not nested in each other");
    IrVars wanted = {0};
    LIST_FOR (loop, loops) LIST_PUSH(o->arena, wanted, (*loop)->var);
    assert(wanted.at);
    int placed = 0;
    while (placed < band.count && band.at[placed]->var == wanted.at[placed]) placed++;
    if (placed == band.count) placed = 0; /* nothing moves, so only make them perfectly nested */

    for (int i = band.count - 2; i >= placed; i--)
        if (!distribute(o, nest, band.at[i], band.at[i + 1])) return false;
    for (int i = placed + 1; i < band.count; i++)
        if (!effect_is_harmless(ir_kid(band.at[i], 0)) ||
            !effect_is_harmless(ir_kid(band.at[i], 1)))
            return rewrite_refuse(o, band.at[i], "reorder", "the bounds are read from memory");
    sink_guards(o, (IrNodes){band.at + placed, band.count - placed});
    for (; placed < band.count; placed++) {
        int at = placed;
        while (band.at[at]->var != wanted.at[placed]) at++;
        for (; at > placed; at--)
            if (!interchange(o, band.at[at - 1], band.at[at])) return false;
    }
    opt_simplify(o, nest);
    return true;
}
