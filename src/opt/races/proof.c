/* Proves a race by following each item of the launch's first group as far as that is possible
 * without the data, and comparing the accesses that they are sure to make.
 *
 * Each buffer and shared array gets an address of its own, far from all others. So does a pointer
 * that is read from memory; nothing else in memory is known. Of a launch of any size, only the
 * first two items are followed. */
#include "opt/races/races.h"

#include "ir/eval.h"

#include <stdlib.h>

/* They bound the cost at about that of the other passes. */
enum {
    MOST_STEPS = 1 << 17,
    LEAST_STEPS_OF_AN_ITEM = 256,
    MOST_ITERATIONS = 32,
    MOST_ITEMS = 1024
};

/* Where an item is among its barriers. */
typedef struct Moment {
    int item;
    int of_group, of_subgroup; /* the barriers passed; the second, since the last of the first */
    bool is_vague;             /* one of the second kind was not the whole sub-group's */
} Moment;

typedef struct Touch {
    uint64_t address;
    const IrNode *access;
    Moment when;
} Touch;

typedef struct Known {
    bool is_known;
    IrValue value;
} Known;

typedef enum Outcome { DONE, EXITED, LOST } Outcome;

typedef struct Prover {
    const Repairs *r;
    Arena *arena;
    Known *variables; /* by id */
    LIST(Touch) touches;
    Moment now;
    bool is_in_item;
    int64_t items, steps_left;
    const IrVar *label; /* that is being exited to */
} Prover;

static IrValue address_named(uint64_t name)
{
    for (int round = 0; round < 2; round++) name = (name ^ name >> 31) * 0x9e3779b97f4a7c15;
    return (IrValue){.u = name & ~UINT64_C(0xff)};
}

static bool leaf_value(void *context, const IrNode *leaf, uint64_t address, IrValue *value)
{
    const Prover *p = context;
    if (leaf->op == IR_VAR) {
        *value = p->variables[leaf->var->id].value;
        return p->variables[leaf->var->id].is_known;
    }
    uint64_t moment = (uint64_t)p->now.of_group << 20 | (uint64_t)p->now.of_subgroup;
    *value = address_named(address_named(address).u + moment);
    return leaf->type.scalar == IR_PTR && !p->now.is_vague;
}

static Known value_of(Prover *p, const IrNode *expr)
{
    Known known = {0};
    known.is_known = ir_evaluate(expr, leaf_value, p, &known.value);
    return known;
}

/* Of an expression, or of those that a statement starts with. */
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
    if (address.is_known) LIST_PUSH(p->arena, p->touches, {address.value.u, node, p->now});
}

static void pass_barrier(Prover *p, const IrNode *barrier)
{
    if (edit_lists(p->r->waits, barrier)) return;
    if (!ir_is_subgroup_barrier(barrier)) {
        p->now = (Moment){p->now.item, p->now.of_group + 1};
        return;
    }
    Known mask = value_of(p, ir_kid(barrier, 0));
    p->now.of_subgroup++;
    p->now.is_vague |= !mask.is_known || (uint32_t)mask.value.u != UINT32_MAX;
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
    case IR_ARRAY: value = (Known){!p->is_in_item, address_named((uint64_t)s->var->id + 1)}; break;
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

/* An item may wait for another at a barrier, and in a loop with an atomic. */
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

/* The track is picked up again after a statement that is sure to end there. */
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
    const Touch *a = first, *b = second;
    if (a->address != b->address) return a->address < b->address ? -1 : 1;
    return a->when.of_group - b->when.of_group;
}

/* Of two moments between the same barriers of the group. */
static bool are_concurrent(Moment a, Moment b)
{
    if (a.item / IR_SUBGROUP_ITEMS != b.item / IR_SUBGROUP_ITEMS) return true;
    return a.item != b.item && a.of_subgroup == b.of_subgroup && !a.is_vague && !b.is_vague;
}

/* The pairs are ranked as the text has them, so that each launch of a kernel names the same. */
static int64_t rank_of(const Repairs *r, Conflict c, bool takes_any_pair)
{
    if (takes_any_pair) return (int64_t)c.load->place.line << 31 | c.store->place.line;
    for (int i = 0; i < r->ordered.count; i++)
        if (r->ordered.at[i].load == c.load && r->ordered.at[i].store == c.store) return i;
    return INT64_MAX;
}

static Conflict first_conflict(Prover *p, bool takes_any_pair)
{
    Conflict found = {0};
    int64_t best = INT64_MAX, comparisons_left = 8 * (int64_t)MOST_STEPS;
    Touch *touches = p->touches.at, *end = touches + p->touches.count;
    qsort(touches, (size_t)p->touches.count, sizeof *touches, by_address_and_time);
    for (Touch *store = touches, *run = touches; store < end && comparisons_left > 0; store++) {
        if (by_address_and_time(run, store) != 0) run = store;
        if (store->access->op != IR_STORE) continue;
        for (Touch *load = run; load < end && by_address_and_time(load, store) == 0; load++) {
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
                ? (Known){true, address_named((uint64_t)param->id + 1)}
                : (Known){param->facts.has_typical && !o->limits->takes_any_size,
                          {.i = param->facts.typical}};
    }
    follow(&p, o->kernel->body);
    Conflict found = p.touches.count ? first_conflict(&p, takes_any_pair) : (Conflict){0};
    arena_free(arena);
    return found;
}
