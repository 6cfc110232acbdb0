/* Split loops are rounded up to whole tiles, and guards skip the extra iterations, the *padding*.
 * In the innermost loop those guards would cost more than the work, so each is removed in the
 * cheapest way. A plain loop stops early. An unrolled or vector loop runs its padding too, if that
 * changes nothing but the optimiser's own arrays. The guards that remain are left to
 * lower_partition. */
#include "opt/lower/lower.h"

/* ---- stopping early ---- */

static bool is_all_under_guard(const IrNode *s, const IrNode *guard)
{
    const IrNode *own = edit_padding_guard(s);
    if (own) return ir_equal(own, guard) || is_all_under_guard(ir_kid(s, 1), guard);
    if (s->op == IR_FOR) return is_all_under_guard(ir_body(s), guard);
    if (s->op != IR_BLOCK) return false;
    LIST_FOR (kid, s->kids)
        if (!is_all_under_guard(*kid, guard)) return false;
    return true;
}

static void drop_guard(IrNode *s, const IrNode *guard)
{
    const IrNode *own = edit_padding_guard(s);
    if (own && ir_equal(own, guard)) {
        *s = *ir_kid(s, 1);
        return;
    }
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) drop_guard(*kid, guard);
}

/* Computes the guard's *slack*, its right side minus its left, which is positive while it holds.
 * The counters of the loops inside `loop` are taken as 0, where the slack is largest, and *is_exact
 * says that it used none of them. Returns false if it depends on anything else that changes within
 * one iteration. */
static bool slack_of(Opt *o, IrNode *loop, const IrNode *guard, Poly *slack, bool *is_exact)
{
    *slack = poly_difference(o->arena, ir_kid(guard, 1), ir_kid(guard, 0));
    *is_exact = true;
    IrNodes inner = {0};
    ir_collect(o->arena, ir_body(loop), IR_FOR, &inner);
    LIST_FOR (other, inner) {
        int64_t stride, first;
        if (!poly_mentions(*slack, (*other)->var)) continue;
        if (!poly_constant_stride(o->arena, *slack, (*other)->var, &stride) || stride > 0)
            return false;
        if (!ir_is_number(ir_kid(*other, 0), &first) || first < 0) return false;
        *slack = poly_without(o->arena, *slack, (*other)->var);
        *is_exact = false;
    }
    return effect_is_invariant(poly_node(o->b, *slack), ir_body(loop));
}

/* Whether the statement has no effect once `slack` is no longer positive. Guards are compared by
 * their slack and not by their text, because each copy of an inner loop has a counter, and so a
 * guard, of its own. */
static bool is_idle_beyond(Opt *o, IrNode *loop, IrNode *s, Poly slack)
{
    const IrNode *guard = edit_padding_guard(s);
    Poly own;
    bool is_exact;
    int64_t gap;
    if (guard && slack_of(o, loop, guard, &own, &is_exact) &&
        poly_is_constant(poly_add(o->arena, own, -1, slack), &gap) && gap <= 0)
        return true;
    if (guard || s->op == IR_FOR) return is_idle_beyond(o, loop, ir_kid(s, guard ? 1 : 2), slack);
    if (s->op == IR_STORE) {
        const IrVar *origin = effect_origin(ir_kid(s, 0));

        /* A store to an array of the loop's own only prepares data for the work that is skipped. */
        return origin && ir_declares(loop, origin);
    }
    if (s->op != IR_BLOCK) return s->op == IR_ARRAY;
    LIST_FOR (kid, s->kids)
        if (!is_idle_beyond(o, loop, *kid, slack)) return false;
    return true;
}

static void stop_early(Opt *o, IrNode *loop, IrNode *guard)
{
    IrBuilder *b = o->b;
    Poly slack;
    bool is_exact;
    int64_t stride;
    if (!slack_of(o, loop, guard, &slack, &is_exact)) return;
    if (!poly_constant_stride(o->arena, slack, loop->var, &stride) || stride >= 0) return;
    if (!is_idle_beyond(o, loop, ir_body(loop), slack)) return;
    Poly room = poly_plus(poly_without(o->arena, slack, loop->var), -stride - 1);
    IrNode *end = edit_with(b, IR_DIV, edit_with(b, IR_MAX, poly_node(b, room), 0), -stride);
    if (ir_kid(loop, 1)->op != IR_MIN || !ir_equal(ir_kid(ir_kid(loop, 1), 1), end))
        loop->kids.at[1] = ir_binary(b, IR_MIN, ir_kid(loop, 1), end);
    if (is_exact) drop_guard(ir_body(loop), guard);
}

static IrNodes guards_in(Opt *o, IrNode *loop)
{
    IrNodes branches = {0}, guards = {0};
    ir_collect(o->arena, ir_body(loop), IR_IF, &branches);
    LIST_FOR (branch, branches)
        if (edit_padding_guard(*branch))
            LIST_PUSH(o->arena, guards, ir_clone(o->b, ir_kid(*branch, 0)));
    return guards;
}

static void shorten_loops(Opt *o, IrNode *s)
{
    int64_t trips;
    if (s->op == IR_FOR && (s->role == IR_SEQUENTIAL || s->role == IR_PARALLEL) &&
        edit_fixed_trips(s, &trips)) {
        IrNodes guards = guards_in(o, s);
        LIST_FOR (guard, guards) stop_early(o, s, *guard);
    }
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) shorten_loops(o, *kid);
}

/* Moves a guard out of a loop if it is invariant there and covers the whole body. */
static void hoist_guards(Opt *o, IrNode *s)
{
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) hoist_guards(o, *kid);
    if (s->op != IR_FOR || s->role == IR_GROUP || s->role == IR_ITEM) return;
    IrNodes guards = guards_in(o, s);
    LIST_FOR (guard, guards) {
        if (!effect_is_invariant(*guard, s) || !is_all_under_guard(s, *guard)) continue;
        drop_guard(ir_body(s), *guard);
        IrNode *loop = edit_take(o->b, s);
        *s = *ir_if(o->b, *guard, loop, NULL);
        s = loop;
    }
}

/* ---- computing the padding ---- */

typedef struct Padder {
    Opt *o;
    IrNodes around; /* the loops and array declarations in scope, outermost first */
} Padder;

/* Whether the pointer leads to an element that only this padding iteration uses, so that writing it
 * disturbs no real iteration. */
static bool is_padding_element(const Padder *p, const IrNode *pointer, const IrNode *guard)
{
    const IrVar *origin = effect_origin(pointer);
    if (!origin || !origin->facts.padded) return false;
    for (int i = p->around.count - 1; i >= 0 && p->around.at[i]->var != origin; i--) {
        const IrNode *loop = p->around.at[i];
        if (loop->op == IR_FOR && ir_mentions(guard, loop->var) && !ir_mentions(pointer, loop->var))
            return false;
    }
    return true;
}

static bool may_run_on_padding(const Padder *p, const IrNode *s, const IrNode *branch)
{
    if (!ir_is_statement(s)) return effect_is_harmless(s);
    bool allowed = s->op == IR_BLOCK || s->op == IR_IF || s->op == IR_LET || s->op == IR_DECLARE ||
                   (s->op == IR_SET && ir_declares(branch, s->var)) ||
                   (s->op == IR_STORE && is_padding_element(p, ir_kid(s, 0), ir_kid(branch, 0)));
    LIST_FOR (kid, s->kids) allowed = allowed && may_run_on_padding(p, *kid, branch);
    return allowed;
}

static bool defaults_to_zero(const IrNode *select)
{
    const IrNode *otherwise = ir_kid(select, 2);
    return otherwise->op == IR_CONST && otherwise->value.u == 0;
}

static void run_padding(Padder *p, IrNode *node)
{
    int in_scope = p->around.count;
    if (node->op == IR_FOR) LIST_PUSH(p->o->arena, p->around, node);
    LIST_FOR (kid, node->kids) {
        run_padding(p, *kid);
        if ((*kid)->op == IR_ARRAY) LIST_PUSH(p->o->arena, p->around, *kid);
    }
    p->around.count = in_scope;

    IrNode *condition = node->op == IR_SELECT ? ir_kid(node, 0) : edit_padding_guard(node);
    if (!condition || condition->op != IR_LT || !condition->is_padding) return;
    IrNode *then = ir_kid(node, 1), *store = then;
    assert(then);
    while (store && store->op == IR_BLOCK) store = edit_only(store);
    if (node->op == IR_SELECT ? defaults_to_zero(node) && effect_is_harmless(then)
                              : may_run_on_padding(p, then, node)) {
        *node = *then;
    } else if (store && store->op == IR_STORE &&
               is_padding_element(p, ir_kid(store, 0), condition)) {
        /* The padding gets zeroes, since leftover bits could be denormals, which are slow to
         * add. */
        IrNode *value = ir_kid(store, 1);
        store->kids.at[1] =
            ir_select(p->o->b, condition, value, ir_number(p->o->b, value->type, 0));
        *node = *store;
    }
}

bool lower_padding(Opt *o)
{
    shorten_loops(o, o->kernel->body);
    run_padding(&(Padder){o}, o->kernel->body);
    edit_flatten(o->arena, o->kernel->body);
    hoist_guards(o, o->kernel->body);
    return true;
}
