/* Three facts are grown together until none changes: how far each variable differs between the
 * items that are at its declaration, which sorts of barrier lie ahead of each statement, and who
 * is absent at each barrier.
 *
 * A load from one address gives all items one value, unless the program races. */
#include "opt/analysis/divergence.h"

#include "ir/tree.h"
#include "opt/analysis/effects.h"
#include "opt/analysis/range.h"

enum { LANE_MASK = IR_SUBGROUP_ITEMS - 1, LANE_BITS = 5 };

/* Between whom a value may differ. */
typedef enum Spread { UNIFORM, BY_SUBGROUP, BY_LANE } Spread;

/* A set of sorts of barrier: a bit for each IrExchange, and this one. */
typedef unsigned Sorts;
enum { WHOLE_GROUP = 1 << (IR_SHUFFLE + 1) };

/* The items that do not take part in some code, and the barriers that they may come to next. */
typedef struct Absence {
    Spread spread;
    Sorts ahead;
    int since; /* the analysis' clock when the last of them left */
} Absence;

typedef struct Statement {
    const IrNode *node;
    struct Statement *kids; /* as the node's */
    Sorts before, after;    /* what lies ahead at its start and at its end */
    Absence leavers;        /* of a loop: those who left it in an earlier iteration */
} Statement;

typedef struct Variable {
    const IrNode *declaration;
    const Statement *block; /* of a label */
    Spread spread;
    int depth, declared_at;
} Variable;

typedef struct Scope {
    Statement *statement;
    Absence absent;
    const IrNode *condition; /* that holds for just those who take part; or NULL */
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

/* Without the lets and the casts that keep its low bits. */
static const IrNode *bare(const Analysis *a, const IrNode *e)
{
    const IrNode *declaration = e->op == IR_VAR ? a->variables[e->var->id].declaration : NULL;
    if (declaration && declaration->op == IR_LET) return bare(a, ir_kid(declaration, 0));
    bool keeps_bits =
        e->op == IR_CAST && ir_is_integer(e->type) && ir_is_integer(ir_kid(e, 0)->type);
    return keeps_bits ? bare(a, ir_kid(e, 0)) : e;
}

static Spread spread_of(const Analysis *a, const IrNode *e);

static bool has_low_bits(const IrNode *e, int64_t bits)
{
    return e->op == IR_CONST && ir_is_integer(e->type) && (e->value.i & LANE_MASK) == bits;
}

/* Whether it is a multiple of the size of a sub-group. */
static bool is_round(const Analysis *a, const IrNode *e)
{
    e = bare(a, e);
    if (e->op == IR_MUL || e->op == IR_AND)
        return is_round(a, ir_kid(e, 0)) || is_round(a, ir_kid(e, 1));
    if (e->op == IR_ADD || e->op == IR_SUB)
        return is_round(a, ir_kid(e, 0)) && is_round(a, ir_kid(e, 1));
    if (e->op == IR_SHL) return range_of(ir_kid(e, 1)).least >= LANE_BITS;
    return has_low_bits(e, 0);
}

static bool is_round_for_subgroup(const Analysis *a, const IrNode *e)
{
    return is_round(a, e) && spread_of(a, e) != BY_LANE;
}

static bool is_unsigned_in_effect(const IrNode *e)
{
    return !ir_is_signed(e->type) || range_of(e).least >= 0;
}

/* Whether it is the item's lane plus a round number that its sub-group has in common. */
static bool counts_lanes(const Analysis *a, const IrNode *e)
{
    e = bare(a, e);
    if (e->op == IR_VAR) return e->var == a->items->var;
    if (!ir_is_binary(e->op)) return false;
    const IrNode *left = ir_kid(e, 0), *right = ir_kid(e, 1);
    if (e->op == IR_ADD && counts_lanes(a, right)) return is_round_for_subgroup(a, left);
    if (e->op == IR_AND) return has_low_bits(right, LANE_MASK) && counts_lanes(a, left);
    bool keeps_lane =
        e->op == IR_ADD || e->op == IR_SUB || (e->op == IR_REM && is_unsigned_in_effect(left));
    return keeps_lane && counts_lanes(a, left) && is_round_for_subgroup(a, right);
}

/* As t / 32 and t < 64 do. */
static bool drops_lane(const Analysis *a, const IrNode *e)
{
    if (!ir_is_binary(e->op)) return false;
    const IrNode *left = ir_kid(e, 0), *right = ir_kid(e, 1);
    if (e->op == IR_LE && counts_lanes(a, right)) return is_round_for_subgroup(a, left);
    if (e->op == IR_LT && counts_lanes(a, right)) return has_low_bits(left, LANE_MASK);
    if (!counts_lanes(a, left)) return false;
    if (e->op == IR_LE) return has_low_bits(right, LANE_MASK);
    if (e->op == IR_SHR) return right->op == IR_CONST && right->value.i >= LANE_BITS;
    bool rounds =
        e->op == IR_LT || e->op == IR_AND || (e->op == IR_DIV && is_unsigned_in_effect(left));
    return rounds && is_round_for_subgroup(a, right);
}

static Spread spread_of(const Analysis *a, const IrNode *e)
{
    if (e->op == IR_VAR) return a->variables[e->var->id].spread;
    if (drops_lane(a, e)) return BY_SUBGROUP;
    Spread spread = UNIFORM;
    LIST_FOR (kid, e->kids) spread = wider(spread, spread_of(a, *kid));
    return spread;
}

/* ---- What lies ahead ---- */

static bool is_among(const Analysis *a, const IrNode *barrier, uint32_t lanes)
{
    const IrNode *among = bare(a, ir_kid(barrier, 0));
    return among->op == IR_CONST && (uint32_t)among->value.u == lanes;
}

static Sorts sort_of(const Analysis *a, const IrNode *barrier)
{
    if (!ir_is_subgroup_barrier(barrier)) return WHOLE_GROUP;
    return is_among(a, barrier, IR_AMONG_ARRIVED) ? 0 : 1U << ir_exchange_of(barrier);
}

/* Nobody gets past a barrier while an item that it waits for is held at another. */
static Sorts ahead_of_barrier(const Analysis *a, const IrNode *barrier, Sorts after)
{
    Sorts own = sort_of(a, barrier);
    if (own == WHOLE_GROUP) return own;
    return own | (is_among(a, barrier, UINT32_MAX) ? after & WHOLE_GROUP : after);
}

static Sorts look_ahead(Analysis *a, Statement *facts, Sorts after)
{
    const IrNode *s = facts->node;
    Sorts before = facts->after = after;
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

/* ---- Who is absent ---- */

static Spread spread_of_scopes(const Analysis *a, int first)
{
    Spread spread = UNIFORM;
    for (int i = first; i < a->scopes.count; i++)
        spread = wider(spread, a->scopes.at[i].absent.spread);
    return spread;
}

static Absence absence(Analysis *a, Spread spread, Sorts ahead)
{
    Sorts that_matter = spread == BY_LANE ? ~0U : spread == BY_SUBGROUP ? WHOLE_GROUP : 0;
    return (Absence){spread, ahead & that_matter, ++a->clock};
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

/* A mask that a vote or a match gave names only lanes that were there, and that voted for it. */
static bool names_none_absent(const Analysis *a, const IrNode *mask, const Scope *scope)
{
    mask = bare(a, mask);
    if (mask->op == IR_AND)
        return names_none_absent(a, ir_kid(mask, 0), scope) ||
               names_none_absent(a, ir_kid(mask, 1), scope);
    const Variable *v = mask->op == IR_VAR ? &a->variables[mask->var->id] : NULL;
    const IrNode *vote = v ? v->declaration : NULL;
    if (!vote || vote->op != IR_BARRIER || ir_exchange_of(vote) == IR_SHUFFLE) return false;
    return v->declared_at > scope->absent.since ||
           (scope->condition && effect_is_stable(scope->condition) &&
            ir_equal(bare(a, scope->condition), bare(a, ir_kid(vote, 1))));
}

static void visit_barrier(Analysis *a, const IrNode *s)
{
    if (!s->kids.count) return;
    LIST_FOR (scope, a->scopes)
        if (scope->absent.ahead & sort_of(a, s) && !names_none_absent(a, ir_kid(s, 0), scope))
            a->found.meets_elsewhere = true;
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

/* Those who take the first side are done with it, and wait at its end, during the second. */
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

static void mirror(Analysis *a, const IrNode *s, Statement *facts)
{
    *facts = (Statement){s, NEW_ARRAY(a->arena, Statement, s->kids.count)};
    if (ir_declared(s)) a->variables[s->var->id] = (Variable){s, facts};
    for (int i = 0; i < s->kids.count; i++)
        if (ir_is_statement(ir_kid(s, i))) mirror(a, ir_kid(s, i), &facts->kids[i]);
}

Divergence divergence_of(const IrModule *module, const IrNode *items)
{
    Arena *arena = arena_new();
    Analysis a = {arena, items, NEW_ARRAY(arena, Variable, module->var_count)};
    Statement body;
    mirror(&a, ir_body(items), &body);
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
