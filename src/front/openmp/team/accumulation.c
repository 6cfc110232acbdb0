/* Checks whether a loop only accumulates into a reduction's variable, and never otherwise uses its
 * value. Such a loop cannot tell a private copy from the original, or one copy from many. */
#include "front/openmp/team/team.h"

#include "ir/math.h"

#include <string.h>

static bool accumulates(const IrNode *e, const IrVar *old, IrCombine combine);

static bool either_accumulates(const IrNode *a, const IrNode *b, const IrVar *old,
                               IrCombine combine)
{
    return ir_mentions(a, old) ? !ir_mentions(b, old) && accumulates(a, old, combine)
                               : accumulates(b, old, combine);
}

/* Whether `test ? then : otherwise` is the minimum or the maximum of the two, whichever `combine`
 * asks for. */
static bool picks_extreme(const IrNode *test, const IrNode *then, const IrNode *otherwise,
                          IrCombine combine)
{
    if (test->op != IR_LT && test->op != IR_LE) return false;
    bool is_least = combine == IR_COMBINE_MIN;
    return (is_least || combine == IR_COMBINE_MAX) && ir_equal(ir_kid(test, !is_least), then) &&
           ir_equal(ir_kid(test, is_least), otherwise);
}

static bool select_accumulates(const IrNode *e, const IrVar *old, IrCombine combine)
{
    const IrNode *test = ir_kid(e, 0), *then = ir_kid(e, 1), *otherwise = ir_kid(e, 2);
    int64_t truth;
    if (combine == IR_COMBINE_ALL && ir_is_number(otherwise, &truth) && !truth)
        return e->type.scalar == IR_BOOL && either_accumulates(test, then, old, combine);
    if (combine == IR_COMBINE_ANY && ir_is_number(then, &truth) && truth)
        return e->type.scalar == IR_BOOL && either_accumulates(test, otherwise, old, combine);
    if (!ir_mentions(test, old))
        return accumulates(then, old, combine) && accumulates(otherwise, old, combine);
    return picks_extreme(test, then, otherwise, combine) &&
           either_accumulates(then, otherwise, old, combine);
}

/* Whether a cast leaves the accumulation intact. C computes in a wider type, which is harmless
 * unless it turns integers into floats or the reverse. */
static bool keeps_terms(IrType type, const IrVar *old, IrCombine combine)
{
    if (combine == IR_COMBINE_ALL || combine == IR_COMBINE_ANY) return true;
    if (type.scalar == IR_BOOL) return old->type.scalar == IR_BOOL;
    return ir_is_float(type) == ir_is_float(old->type) &&
           ir_size_bytes(type) >= ir_size_bytes(old->type);
}

static bool accumulates(const IrNode *e, const IrVar *old, IrCombine combine)
{
    static const IrOp ops[IR_COMBINE_COUNT] = {
        [IR_COMBINE_ADD] = IR_ADD, [IR_COMBINE_MUL] = IR_MUL, [IR_COMBINE_MIN] = IR_MIN,
        [IR_COMBINE_MAX] = IR_MAX, [IR_COMBINE_AND] = IR_AND, [IR_COMBINE_OR] = IR_OR,
        [IR_COMBINE_XOR] = IR_XOR, [IR_COMBINE_ALL] = IR_AND, [IR_COMBINE_ANY] = IR_OR};
    if (e->op == IR_VAR) return e->var == old;
    if (e->op == IR_CAST)
        return keeps_terms(e->type, old, combine) && accumulates(ir_kid(e, 0), old, combine);
    if (e->op == IR_SELECT) return select_accumulates(e, old, combine);
    if (e->op == IR_SUB && combine == IR_COMBINE_ADD)
        return !ir_mentions(ir_kid(e, 1), old) && accumulates(ir_kid(e, 0), old, combine);
    bool is_logical = combine == IR_COMBINE_ALL || combine == IR_COMBINE_ANY;
    bool is_operator = e->op == ops[combine] &&
                       (!is_logical || old->type.scalar == IR_BOOL || e->type.scalar == IR_BOOL);
    if (e->op == IR_MATH)
        is_operator = (combine == IR_COMBINE_MIN && !strcmp(e->math->name, "fmin")) ||
                      (combine == IR_COMBINE_MAX && !strcmp(e->math->name, "fmax"));
    return is_operator && either_accumulates(ir_kid(e, 0), ir_kid(e, 1), old, combine);
}

/* ---- Numbers ---- */

/* Whether the statement has the form `if (e < x) x = e;`, for a minimum or a maximum. */
static bool keeps_extreme(const IrNode *s, const IrVar *var, IrCombine combine)
{
    if (s->op != IR_IF || ir_kid(s, 1)->kids.count != 1 || ir_kid(s, 2)->kids.count) return false;
    const IrNode *set = ir_kid(ir_kid(s, 1), 0);
    IrNode old = {.op = IR_VAR, .type = var->type, .var = set->var};
    return set->op == IR_SET && set->var == var && !ir_mentions(ir_kid(set, 0), var) &&
           picks_extreme(ir_kid(s, 0), ir_kid(set, 0), &old, combine);
}

bool reduction_only_accumulates(const Reduction *r, const IrNode *body)
{
    const IrVar *var = r->var;
    if (!ir_is_statement(body)) return !ir_mentions(body, var);
    if (body->op == IR_SET && body->var == var)
        return accumulates(ir_kid(body, 0), var, r->combine);
    if (keeps_extreme(body, var, r->combine)) return true;
    LIST_FOR (kid, body->kids)
        if (!reduction_only_accumulates(r, *kid)) return false;
    return true;
}

/* ---- Arrays, which are updated atomically and so need no copies ---- */

typedef struct Updates {
    Lower *l;
    const IrVar *alias;
    IrCombine combine;
} Updates;

static void replace_loads(Lower *l, IrNode *tree, const IrNode *address, IrVar *old)
{
    if (tree->op == IR_LOAD && ir_same_type(tree->type, old->type) &&
        ir_equal(ir_kid(tree, 0), address))
        *tree = *ir_use(l->b, old);
    LIST_FOR (kid, tree->kids) replace_loads(l, *kid, address, old);
}

static bool is_based_on(const IrNode *address, const IrVar *alias)
{
    for (; address->op == IR_INDEX; address = ir_kid(address, 0))
        if (ir_mentions(ir_kid(address, 1), alias)) return false;
    return address->op == IR_VAR && address->var == alias;
}

static bool store_atomically(const Updates *u, IrNode *store)
{
    Lower *l = u->l;
    IrNode *address = ir_kid(store, 0), *updated = ir_kid(store, 1);
    IrVar *old = ir_var_new(l->b, "old", IR_VAR_FIXED, updated->type);
    l->b->place = store->place;
    replace_loads(l, updated, address, old);
    if (!accumulates(updated, old, u->combine) || ir_mentions(updated, u->alias)) return false;
    IrNode *outer = lower_enter(l, ir_block(l->b, NULL));
    team_emit_atomic(l, address, old, updated, false);
    *store = *lower_enter(l, outer);
    return true;
}

/* A user's `atomic` is only an accumulation if no other statement uses the old value that it
 * reads. */
static bool is_plain_update(const Updates *u, const IrNode *block, const IrNode *atomic)
{
    LIST_FOR (other, block->kids)
        if (*other != atomic && ir_mentions(*other, atomic->var)) return false;
    return accumulates(ir_kid(atomic, 1), atomic->var, u->combine);
}

static bool update_atomically(const Updates *u, const IrNode *parent, IrNode *node)
{
    if (!ir_is_statement(node)) return !ir_mentions(node, u->alias);
    if ((node->op == IR_STORE || node->op == IR_ATOMIC) && is_based_on(ir_kid(node, 0), u->alias))
        return node->op == IR_STORE ? store_atomically(u, node) : is_plain_update(u, parent, node);
    LIST_FOR (kid, node->kids)
        if (!update_atomically(u, node, *kid)) return false;
    return true;
}

bool reduction_make_atomic(Lower *l, const Reduction *r, IrNode *body)
{
    return update_atomically(&(Updates){l, r->alias, r->combine}, body, body);
}
