/* Proves a race by running each item of the launch's first group as far as is possible without
 * knowing the data, and comparing the accesses that the items are sure to make.
 *
 * Each buffer and shared array gets a made-up address, far from all others. So does each pointer
 * that is loaded from memory; nothing else in memory is known. If the code must serve launches of
 * any size, only the first two items are run. */
#include "opt/races/races.h"

#include "ir/eval.h"

#include <stdlib.h>

/* These limits keep the proof about as cheap as the other passes. */
enum {
    MOST_STEPS = 1 << 17,
    LEAST_STEPS_OF_AN_ITEM = 256,
    MOST_ITERATIONS = 32,
    MOST_ITEMS = 1024
};

/* How far an item has come, counted in the barriers that it has passed. */
typedef struct Moment {
    int item;

    /* Those of the sub-group are counted since the group's last barrier. */
    int group_barriers, subgroup_barriers;
    bool after_partial_barrier; /* one of those may not have been for all lanes */
} Moment;

typedef struct Event {
    uint64_t address;
    const IrNode *access;
    Moment when;
} Event;

typedef struct Known {
    bool is_known;
    IrValue value;
} Known;

/* LOST means that the path depends on something unknown, or is too long to follow. */
typedef enum Outcome { DONE, EXITED, LOST } Outcome;

typedef struct Prover {
    const Repairs *r;
    Arena *arena;
    Known *variables; /* by id */
    LIST(Event) events;
    Moment now;
    bool is_in_item;
    int64_t items, steps_left;
    const IrVar *label; /* the target of the exit, while the outcome is EXITED */
} Prover;

static IrValue fake_address(uint64_t name)
{
    for (int round = 0; round < 2; round++) name = (name ^ name >> 31) * 0x9e3779b97f4a7c15;
    return (IrValue){.u = name & ~UINT64_C(0xff)};
}

/* Of the loads, only those of pointers have a value. It is the same for all items that load one
 * address between the same barriers. */
static bool leaf_value(void *context, const IrNode *leaf, uint64_t address, IrValue *value)
{
    const Prover *p = context;
    if (leaf->op == IR_VAR) {
        *value = p->variables[leaf->var->id].value;
        return p->variables[leaf->var->id].is_known;
    }
    uint64_t moment = (uint64_t)p->now.group_barriers << 20 | (uint64_t)p->now.subgroup_barriers;
    *value = fake_address(fake_address(address).u + moment);
    return leaf->type.scalar == IR_PTR && !p->now.after_partial_barrier;
}

static Known value_of(Prover *p, const IrNode *expr)
{
    Known known = {0};
    known.is_known = ir_evaluate(expr, leaf_value, p, &known.value);
    return known;
}

/* Records the loads and stores that are sure to happen at known addresses. Statements within the
 * node are not entered. */
static void note_accesses(Prover *p, const IrNode *node)
{
    if (node->op == IR_SELECT) {
        Known condition = value_of(p, ir_kid(node, 0));
        note_accesses(p, ir_kid(node, 0));
        if (condition.is_known) note_accesses(p, ir_kid(node, condition.value.u ? 1 : 2));
        return;
    }
    LIST_FOR (kid, node->kids)
        if (!ir_is_statement(*kid)) note_accesses(p, *kid);
    if ((node->op != IR_LOAD && node->op != IR_STORE) || !p->is_in_item) return;
    Known address = value_of(p, ir_kid(node, 0));
    if (address.is_known) LIST_PUSH(p->arena, p->events, {address.value.u, node, p->now});
}

static void pass_barrier(Prover *p, const IrNode *barrier)
{
    if (edit_lists(p->r->waits, barrier)) return;
    if (!ir_is_subgroup_barrier(barrier)) {
        p->now = (Moment){p->now.item, p->now.group_barriers + 1};
        return;
    }
    Known mask = value_of(p, ir_kid(barrier, 0));
    p->now.subgroup_barriers++;
    p->now.after_partial_barrier |= !mask.is_known || (uint32_t)mask.value.u != UINT32_MAX;
}

static Outcome follow(Prover *p, IrNode *s);

static void follow_item(Prover *p, IrNode *body)
{
    p->is_in_item = true;
    p->steps_left = max64(MOST_STEPS / p->items, LEAST_STEPS_OF_AN_ITEM);
    follow(p, body);
    p->is_in_item = false;
    p->now = (Moment){p->now.item + 1};
}

static Outcome follow_counted(Prover *p, IrNode *loop)
{
    const IrNode *innermost = p->r->items.at[p->r->items.count - 1];
    Known counter = value_of(p, ir_kid(loop, 0)), end = value_of(p, ir_kid(loop, 1));
    bool is_grid = loop->role == IR_GROUP || loop->role == IR_ITEM;
    if (is_grid && !end.is_known) end = (Known){true, {.i = loop == innermost ? 2 : 1}};
    if (!counter.is_known || !end.is_known || (counter.value.i | end.value.i) < 0) return LOST;
    int64_t outer_items = p->items, trips = end.value.i - counter.value.i;
    if (loop->role == IR_GROUP) trips = min64(trips, 1);
    if (loop->role == IR_ITEM && (trips > MOST_ITEMS || (p->items *= trips) > MOST_ITEMS))
        return LOST;
    Outcome outcome = DONE;
    for (int i = 0; i < trips && outcome == DONE; i++, counter.value.i++) {
        p->variables[loop->var->id] = counter;
        if (loop == innermost)
            follow_item(p, ir_body(loop));
        else
            outcome = p->is_in_item && i == MOST_ITERATIONS ? LOST : follow(p, ir_body(loop));
    }
    p->items = outer_items;
    return outcome;
}

static Outcome follow_exactly(Prover *p, IrNode *s)
{
    Outcome outcome = DONE;
    Known value = {0};
    switch (s->op) {
    case IR_BLOCK:
        for (int i = 0; i < s->kids.count && outcome == DONE; i++)
            outcome = follow(p, ir_kid(s, i));
        return outcome == EXITED && p->label == s->var ? DONE : outcome;
    case IR_IF:
        value = value_of(p, ir_kid(s, 0));
        return value.is_known ? follow(p, ir_kid(s, value.value.u ? 1 : 2)) : LOST;
    case IR_FOR: return follow_counted(p, s);
    case IR_LOOP:
        for (int i = 0; i < MOST_ITERATIONS && outcome == DONE; i++)
            outcome = follow(p, ir_body(s));
        return outcome == DONE ? LOST : outcome;
    case IR_EXIT: p->label = s->var; return EXITED;
    case IR_TRAP: p->steps_left = 0; return LOST;
    case IR_BARRIER: pass_barrier(p, s); break;
    case IR_ARRAY: value = (Known){!p->is_in_item, fake_address((uint64_t)s->var->id + 1)}; break;
    case IR_LET:
    case IR_DECLARE:
    case IR_SET:
        if (s->kids.count) value = value_of(p, ir_kid(s, 0));
        break;
    default: break;
    }
    if (s->var) p->variables[s->var->id] = value;
    return DONE;
}

/* Whether the statement may synchronise items: by a barrier, in a call, or by a loop that may spin
 * on an atomic. */
static bool may_wait(const Prover *p, IrNode *s)
{
    if (s->op == IR_BARRIER) return !edit_lists(p->r->waits, s);
    if (s->op == IR_CALL || ((s->op == IR_LOOP || s->op == IR_FOR) && ir_find(s, IR_ATOMIC)))
        return true;
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid) && may_wait(p, *kid)) return true;
    return false;
}

static void forget_what_it_sets(Prover *p, const IrNode *s)
{
    if (s->op == IR_SET) p->variables[s->var->id].is_known = false;
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) forget_what_it_sets(p, *kid);
}

/* If a statement cannot be followed, but is sure to end normally and does not synchronise, the run
 * goes on after it without the variables that it sets. */
static Outcome follow(Prover *p, IrNode *s)
{
    if (p->is_in_item && --p->steps_left < 0) return LOST;
    note_accesses(p, s);
    Outcome outcome = follow_exactly(p, s);
    if (outcome != LOST || !p->is_in_item || p->steps_left <= 0 || effect_escapes(s) ||
        may_wait(p, s))
        return outcome;
    forget_what_it_sets(p, s);
    return DONE;
}

/* ---- Comparing ---- */

static int by_address_and_time(const void *first, const void *second)
{
    const Event *a = first, *b = second;
    if (a->address != b->address) return a->address < b->address ? -1 : 1;
    return a->when.group_barriers - b->when.group_barriers;
}

/* Whether nothing orders two moments that lie between the same two barriers of the group. */
static bool are_concurrent(Moment a, Moment b)
{
    if (a.item / IR_SUBGROUP_ITEMS != b.item / IR_SUBGROUP_ITEMS) return true;
    return a.item != b.item && a.subgroup_barriers == b.subgroup_barriers &&
           !a.after_partial_barrier && !b.after_partial_barrier;
}

/* Pairs are ranked by their position in the source, so that every launch of a kernel reports the
 * same one. */
static int64_t rank_of(const Repairs *r, Conflict c, bool takes_any_pair)
{
    if (takes_any_pair) return (int64_t)c.load->place.line << 31 | c.store->place.line;
    for (int i = 0; i < r->ordered_pairs.count; i++)
        if (r->ordered_pairs.at[i].load == c.load && r->ordered_pairs.at[i].store == c.store)
            return i;
    return INT64_MAX;
}

static Conflict first_conflict(Prover *p, bool takes_any_pair)
{
    Conflict found = {0};
    int64_t best = INT64_MAX, comparisons_left = 8 * (int64_t)MOST_STEPS;
    Event *events = p->events.at, *end = events + p->events.count;
    qsort(events, (size_t)p->events.count, sizeof *events, by_address_and_time);
    for (Event *store = events, *run = events; store < end && comparisons_left > 0; store++) {
        if (by_address_and_time(run, store) != 0) run = store;
        if (store->access->op != IR_STORE) continue;
        for (Event *load = run; load < end && by_address_and_time(load, store) == 0; load++) {
            comparisons_left--;
            if (load->access->op != IR_LOAD || !are_concurrent(load->when, store->when)) continue;
            Conflict conflict = {load->access, store->access};
            int64_t rank = rank_of(p->r, conflict, takes_any_pair);
            if (rank < best) best = rank, found = conflict;
        }
    }
    return found;
}

Conflict races_prove(const Repairs *r, bool takes_any_pair)
{
    const Opt *o = r->o;
    Arena *arena = arena_new();
    Prover p = {r, arena, NEW_ARRAY(arena, Known, o->b->module->var_count), .items = 1};
    LIST_FOR (each, o->kernel->params) {
        const IrVar *param = *each;
        p.variables[param->id] =
            param->type.scalar == IR_PTR
                ? (Known){true, fake_address((uint64_t)param->id + 1)}
                : (Known){param->facts.has_typical && !o->limits->takes_any_size,
                          {.i = param->facts.typical}};
    }
    follow(&p, o->kernel->body);
    Conflict found = p.events.count ? first_conflict(&p, takes_any_pair) : (Conflict){0};
    arena_free(arena);
    return found;
}
