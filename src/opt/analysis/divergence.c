/* Three facts are computed together, as a fixed point: between which items each variable may
 * differ, which kinds of barrier lie ahead of each statement, and which items may be absent at each
 * barrier.
 *
 * A load from a uniform address counts as uniform, which is true unless the program has a race. */
#include "opt/analysis/divergence.h"

#include "ir/tree.h"
#include "opt/analysis/effects.h"
#include "opt/analysis/range.h"

enum { LANE_MASK = IR_SUBGROUP_ITEMS - 1, LANE_BITS = 5 };

/* Whether a value is the same for all items, may differ between sub-groups, or may differ within
 * one. */
typedef enum Spread { UNIFORM, BY_SUBGROUP, BY_LANE } Spread;

/* A set of kinds of barrier: a bit for each IrExchange, and one for barriers of the whole group. */
typedef unsigned Kinds;
enum { WHOLE_GROUP = 1 << (IR_SHUFFLE + 1) };

/* Describes the items that skip some code: how they are spread over the group, and which kinds of
 * barrier they may reach next. */
typedef struct Absence {
    Spread spread;
    Kinds ahead;
    int since; /* the analysis' clock when the last of them left */
} Absence;

typedef struct Statement {
    const IrNode *node;
    struct Statement *kids; /* one for each kid of the node */
    Kinds before, after;    /* the barriers that lie ahead at its start and at its end */
    Absence leavers;        /* for a loop: the items that left it in an earlier iteration */
} Statement;

typedef struct Variable {
    const IrNode *declaration;
    const Statement *block; /* for a label: its block */
    Spread spread;
    int depth, declared_at;
} Variable;

typedef struct Scope {
    Statement *statement;
    Absence absent;
    const IrNode *condition; /* holds for exactly the items that take part; or NULL */
} Scope;

typedef struct Analysis {
    Arena *arena;
    const IrNode *items;
    Variable *variables; /* by id */
    LIST(Scope) scopes;
    int clock;
    bool has_grown;
    Divergence found;
} Analysis;

static Statement *body_of(const Statement *loop)
{
    return &loop->kids[loop->node->kids.count - 1];
}

static Spread wider(Spread one, Spread other)
{
    return one > other ? one : other;
}

/* ---- Values ---- */

/* The expression without the lets and integer casts around it, which all keep its low bits. */
static const IrNode *stripped(const Analysis *a, const IrNode *e)
{
    const IrNode *declaration = e->op == IR_VAR ? a->variables[e->var->id].declaration : NULL;
    if (declaration && declaration->op == IR_LET) return stripped(a, ir_kid(declaration, 0));
    bool keeps_bits =
        e->op == IR_CAST && ir_is_integer(e->type) && ir_is_integer(ir_kid(e, 0)->type);
    return keeps_bits ? stripped(a, ir_kid(e, 0)) : e;
}

static Spread spread_of(const Analysis *a, const IrNode *e);

static bool has_low_bits(const IrNode *e, int64_t bits)
{
    return e->op == IR_CONST && ir_is_integer(e->type) && (e->value.i & LANE_MASK) == bits;
}

/* Whether the value is a multiple of the sub-group's width. */
static bool is_multiple_of_width(const Analysis *a, const IrNode *e)
{
    e = stripped(a, e);
    if (e->op == IR_MUL || e->op == IR_AND)
        return is_multiple_of_width(a, ir_kid(e, 0)) || is_multiple_of_width(a, ir_kid(e, 1));
    if (e->op == IR_ADD || e->op == IR_SUB)
        return is_multiple_of_width(a, ir_kid(e, 0)) && is_multiple_of_width(a, ir_kid(e, 1));
    if (e->op == IR_SHL) return range_of(ir_kid(e, 1)).least >= LANE_BITS;
    return has_low_bits(e, 0);
}

static bool is_uniform_multiple_of_width(const Analysis *a, const IrNode *e)
{
    return is_multiple_of_width(a, e) && spread_of(a, e) != BY_LANE;
}

static bool is_never_negative(const IrNode *e)
{
    return !ir_is_signed(e->type) || range_of(e).least >= 0;
}

/* Whether the value is the item's lane plus a base that is a multiple of the width, and the same
 * throughout the sub-group. */
static bool is_lane_plus_base(const Analysis *a, const IrNode *e)
{
    e = stripped(a, e);
    if (e->op == IR_VAR) return e->var == a->items->var;
    if (!ir_is_binary(e->op)) return false;
    const IrNode *left = ir_kid(e, 0), *right = ir_kid(e, 1);
    if (e->op == IR_ADD && is_lane_plus_base(a, right))
        return is_uniform_multiple_of_width(a, left);
    if (e->op == IR_AND) return has_low_bits(right, LANE_MASK) && is_lane_plus_base(a, left);
    bool keeps_lane =
        e->op == IR_ADD || e->op == IR_SUB || (e->op == IR_REM && is_never_negative(left));
    return keeps_lane && is_lane_plus_base(a, left) && is_uniform_multiple_of_width(a, right);
}

/* Whether the operation discards the lane from such a value, as t / 32 and t < 64 do. */
static bool drops_lane(const Analysis *a, const IrNode *e)
{
    if (!ir_is_binary(e->op)) return false;
    const IrNode *left = ir_kid(e, 0), *right = ir_kid(e, 1);
    if (e->op == IR_LE && is_lane_plus_base(a, right)) return is_uniform_multiple_of_width(a, left);
    if (e->op == IR_LT && is_lane_plus_base(a, right)) return has_low_bits(left, LANE_MASK);
    if (!is_lane_plus_base(a, left)) return false;
    if (e->op == IR_LE) return has_low_bits(right, LANE_MASK);
    if (e->op == IR_SHR) return right->op == IR_CONST && right->value.i >= LANE_BITS;
    bool rounds = e->op == IR_LT || e->op == IR_AND || (e->op == IR_DIV && is_never_negative(left));
    return rounds && is_uniform_multiple_of_width(a, right);
}

static Spread spread_of(const Analysis *a, const IrNode *e)
{
    if (e->op == IR_VAR) return a->variables[e->var->id].spread;
    if (drops_lane(a, e)) return BY_SUBGROUP;
    Spread spread = UNIFORM;
    LIST_FOR (kid, e->kids) spread = wider(spread, spread_of(a, *kid));
    return spread;
}

/* ---- The barriers that lie ahead ---- */

static bool has_mask(const Analysis *a, const IrNode *barrier, uint32_t lanes)
{
    const IrNode *among = stripped(a, ir_kid(barrier, 0));
    return among->op == IR_CONST && (uint32_t)among->value.u == lanes;
}

static Kinds kind_of(const Analysis *a, const IrNode *barrier)
{
    if (!ir_is_subgroup_barrier(barrier)) return WHOLE_GROUP;
    return has_mask(a, barrier, IR_AMONG_ARRIVED) ? 0 : 1U << ir_exchange_of(barrier);
}

/* No item passes a barrier while an item that it waits for is held at another. So a barrier of the
 * whole group hides all later ones, and one with a full mask hides those of the sub-group. */
static Kinds ahead_of_barrier(const Analysis *a, const IrNode *barrier, Kinds after)
{
    Kinds own = kind_of(a, barrier);
    if (own == WHOLE_GROUP) return own;
    return own | (has_mask(a, barrier, UINT32_MAX) ? after & WHOLE_GROUP : after);
}

static Kinds look_ahead(Analysis *a, Statement *facts, Kinds after)
{
    const IrNode *s = facts->node;
    Kinds before = facts->after = after;
    if (s->op == IR_BARRIER) {
        before = ahead_of_barrier(a, s, after);
    } else if (s->op == IR_EXIT) {
        before = a->variables[s->var->id].block->after;
    } else if (s->op == IR_IF) {
        before = look_ahead(a, &facts->kids[1], after) | look_ahead(a, &facts->kids[2], after);
    } else if (s->op == IR_LOOP) {
        before = look_ahead(a, body_of(facts), facts->before);
    } else if (s->op == IR_FOR) {
        before |= look_ahead(a, body_of(facts), facts->before | after);
    } else if (s->op == IR_BLOCK) {
        for (int i = s->kids.count - 1; i >= 0; i--)
            before = look_ahead(a, &facts->kids[i], before);
    }
    a->has_grown |= before != facts->before;
    return facts->before = before;
}

/* ---- The items that are absent ---- */

static Spread spread_of_scopes(const Analysis *a, int first)
{
    Spread spread = UNIFORM;
    for (int i = first; i < a->scopes.count; i++)
        spread = wider(spread, a->scopes.at[i].absent.spread);
    return spread;
}

static Absence absence(Analysis *a, Spread spread, Kinds ahead)
{
    Kinds relevant = spread == BY_LANE ? ~0U : spread == BY_SUBGROUP ? WHOLE_GROUP : 0;
    return (Absence){spread, ahead & relevant, ++a->clock};
}

/* Returns whether that adds anything. */
static bool add_absence(Absence *to, Absence more)
{
    Absence old = *to;
    *to = (Absence){wider(old.spread, more.spread), old.ahead | more.ahead, more.since};
    return to->spread != old.spread || to->ahead != old.ahead;
}

static void widen(Analysis *a, const IrVar *var, Spread spread)
{
    Variable *v = &a->variables[var->id];
    a->has_grown |= spread > v->spread;
    v->spread = wider(v->spread, spread);
}

static void declare(Analysis *a, const IrVar *var, Spread spread)
{
    a->variables[var->id].depth = a->scopes.count;
    a->variables[var->id].declared_at = ++a->clock;
    widen(a, var, spread);
}

static void visit_exit(Analysis *a, const Statement *jump)
{
    int depth = a->variables[jump->node->var->id].depth;
    Absence leavers = absence(a, spread_of_scopes(a, depth + 1), jump->before);
    if (leavers.spread == UNIFORM) return;
    add_absence(&a->scopes.at[depth].absent, leavers);
    for (int i = depth + 1; i < a->scopes.count; i++) {
        Statement *s = a->scopes.at[i].statement;
        if (s->node->op != IR_LOOP && s->node->op != IR_FOR) continue;
        a->has_grown |= add_absence(&s->leavers, leavers);
        return;
    }
}

/* Whether the mask is sure to name none of the scope's absent items. A mask from a vote or a match
 * names only lanes that were present there. That is enough if no item has left since, or if the
 * vote was on the scope's own condition. */
static bool names_none_absent(const Analysis *a, const IrNode *mask, const Scope *scope)
{
    mask = stripped(a, mask);
    if (mask->op == IR_AND)
        return names_none_absent(a, ir_kid(mask, 0), scope) ||
               names_none_absent(a, ir_kid(mask, 1), scope);
    const Variable *v = mask->op == IR_VAR ? &a->variables[mask->var->id] : NULL;
    const IrNode *vote = v ? v->declaration : NULL;
    if (!vote || vote->op != IR_BARRIER || ir_exchange_of(vote) == IR_SHUFFLE) return false;
    return v->declared_at > scope->absent.since ||
           (scope->condition && effect_is_stable(scope->condition) &&
            ir_equal(stripped(a, scope->condition), stripped(a, ir_kid(vote, 1))));
}

static void visit_barrier(Analysis *a, const IrNode *s)
{
    if (!s->kids.count) return;
    LIST_FOR (scope, a->scopes)
        if (scope->absent.ahead & kind_of(a, s) && !names_none_absent(a, ir_kid(s, 0), scope))
            a->found.needs_rendezvous = true;
    if (!s->var) return;
    IrExchange exchange = ir_exchange_of(s);
    a->found.shuffles_lack_lanes |= exchange == IR_SHUFFLE && spread_of_scopes(a, 0) == BY_LANE;
    bool is_common = exchange == IR_VOTE
                         ? spread_of(a, ir_kid(s, 0)) != BY_LANE
                         : exchange == IR_SHUFFLE && spread_of(a, ir_kid(s, 2)) != BY_LANE;
    declare(a, s->var, is_common ? BY_SUBGROUP : BY_LANE);
}

static void visit(Analysis *a, Statement *facts);

static void visit_within(Analysis *a, Statement *s, const Statement *block, Absence absent)
{
    bool is_then = s->node->op == IR_IF && block == &s->kids[1];
    LIST_PUSH(a->arena, a->scopes, {s, absent, is_then ? ir_kid(s->node, 0) : NULL});
    for (int i = 0; i < block->node->kids.count; i++) visit(a, &block->kids[i]);
    a->scopes.count--;
}

static void visit_loop(Analysis *a, Statement *facts)
{
    const IrNode *loop = facts->node;
    Spread first = loop->op == IR_FOR ? spread_of(a, ir_kid(loop, 0)) : UNIFORM;
    Spread end = loop->op == IR_FOR ? spread_of(a, ir_kid(loop, 1)) : UNIFORM;
    if (loop->op == IR_FOR) declare(a, loop->var, first);
    Absence absent = facts->leavers;
    add_absence(&absent, absence(a, wider(first, end), facts->after));
    visit_within(a, facts, body_of(facts), absent);
}

/* The two sides run one after the other. During the first, the absent items have the second ahead
 * of them. During the second, the absent items wait at the end of the if. */
static void visit_branch(Analysis *a, Statement *s)
{
    Spread spread = spread_of(a, ir_kid(s->node, 0));
    visit_within(a, s, &s->kids[1], absence(a, spread, s->kids[2].before));
    visit_within(a, s, &s->kids[2], absence(a, spread, s->after));
}

static void visit(Analysis *a, Statement *facts)
{
    const IrNode *s = facts->node;
    switch (s->op) {
    case IR_BLOCK:
        if (s->var) declare(a, s->var, UNIFORM);
        visit_within(a, facts, facts, (Absence){UNIFORM});
        break;
    case IR_LET:
    case IR_DECLARE:
        declare(a, s->var, s->kids.count ? spread_of(a, ir_kid(s, 0)) : UNIFORM);
        break;
    case IR_SET:
        widen(
            a, s->var,
            wider(spread_of(a, ir_kid(s, 0)), spread_of_scopes(a, a->variables[s->var->id].depth)));
        break;
    case IR_IF: visit_branch(a, facts); break;
    case IR_FOR:
    case IR_LOOP: visit_loop(a, facts); break;
    case IR_EXIT: visit_exit(a, facts); break;
    case IR_BARRIER: visit_barrier(a, s); break;
    default:
        if (s->var) declare(a, s->var, BY_LANE);
    }
}

static void build_statements(Analysis *a, const IrNode *s, Statement *facts)
{
    *facts = (Statement){s, NEW_ARRAY(a->arena, Statement, s->kids.count)};
    if (ir_declared(s)) a->variables[s->var->id] = (Variable){s, facts};
    for (int i = 0; i < s->kids.count; i++)
        if (ir_is_statement(ir_kid(s, i))) build_statements(a, ir_kid(s, i), &facts->kids[i]);
}

Divergence divergence_of(const IrModule *module, const IrNode *items)
{
    Arena *arena = arena_new();
    Analysis a = {arena, items, NEW_ARRAY(arena, Variable, module->var_count)};
    Statement body;
    build_statements(&a, ir_body(items), &body);
    widen(&a, items->var, BY_LANE);
    LIST_FOR (reduction, items->reductions) widen(&a, reduction->var, BY_LANE);
    while (a.has_grown) {
        a.has_grown = false;
        look_ahead(&a, &body, 0);
        visit(&a, &body);
    }
    arena_free(arena);
    return a.found;
}
