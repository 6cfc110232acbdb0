/* Inserts the barriers, or *waits*, that a kernel seems to rely on without having them. The first
 * kind is within a warp, whose threads NVIDIA's GPUs usually run in lockstep:
 *
 *     s[i] = x;      wait;  y = s[j];          in shared memory
 *     y = s[i];      wait;  s[order[i]] = y;   likewise
 *     a[i] = x;      wait;  if (threadIdx.x == 0) y = a[j];
 *
 * The second kind is between two loops, on devices that run a group's items one after another. A
 * GPU's items go through each loop side by side:
 *
 *     barrier;  for i { a[t + 64 * i] = x }  wait;  for k { y += a[k] }
 *
 * No wait goes into a loop that has no barrier, where it would cost too much. Each wait is only for
 * the items that have taken the same path, so it never pairs up with one of the kernel's own
 * barriers. */
#include "opt/races/races.h"

/* A summary of an expression, in which variables are replaced by their first values. Expressions
 * with equal hashes are taken to be equal. This is only a heuristic for where to suspect a race, so
 * unlike ir/origins.h it guesses one root for a pointer that may have several. */
typedef struct Value {
    uint64_t hash;
    const IrVar *root; /* of a pointer */
    bool has_load, has_item;
} Value;

typedef struct Variable {
    const IrNode *first_value;
    bool changes, is_item, is_shared, is_known;
    Value summary;
} Variable;

typedef struct Access {
    const IrNode *node;
    Value address;
} Access;

typedef LIST(Access) Accesses;

typedef struct Finder {
    Repairs *r;
    Arena *arena;
    Variable *variables; /* by id */
    IrNodes own_arrays;  /* the arrays that are private to an item */
} Finder;

/* ---- Addresses ---- */

static void note_variables(Finder *w, const IrNode *s)
{
    Variable *v = s->var ? &w->variables[s->var->id] : NULL;
    bool gives_value = s->op == IR_LET || s->op == IR_DECLARE || s->op == IR_SET;
    if (v && gives_value && s->kids.count && !v->first_value) v->first_value = ir_kid(s, 0);
    if (v) v->changes |= s->op == IR_SET;
    if (v && s->op == IR_FOR) v->is_item = s->role == IR_ITEM;
    if (v && s->op == IR_ARRAY) v->is_shared = !edit_lists(w->own_arrays, s);
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) note_variables(w, *kid);
}

static Finder new_finder(Repairs *r)
{
    Arena *arena = r->o->arena;
    Finder w = {r, arena, NEW_ARRAY(arena, Variable, r->o->b->module->var_count)};
    ir_collect(arena, r->items.at[0], IR_ARRAY, &w.own_arrays);
    note_variables(&w, r->o->kernel->body);
    return w;
}

static Value summarise(Finder *w, const IrNode *node);

static Value summarise_variable(Finder *w, const IrVar *var)
{
    Variable *v = &w->variables[var->id];
    if (v->is_known) return v->summary;
    v->is_known = true;
    v->summary = (Value){(uint64_t)var->id, var, .has_item = v->is_item};
    if (v->first_value) v->summary = summarise(w, v->first_value);
    if (v->changes) v->summary.hash = (uint64_t)var->id;
    return v->summary;
}

static Value summarise(Finder *w, const IrNode *node)
{
    if (node->op == IR_VAR) return summarise_variable(w, node->var);
    uint64_t own = node->op == IR_LOAD ? 0 : (uint64_t)node->number;
    Value all = {node->op * 0x9e3779b97f4a7c15 + own, NULL, node->op == IR_LOAD};
    LIST_FOR (kid, node->kids) {
        Value part = summarise(w, *kid);
        all.hash = (all.hash ^ part.hash) * 0x100000001b3 + (all.hash >> 29);
        all.has_load |= part.has_load;
        all.has_item |= part.has_item;
        if (!all.root && node->op != IR_LOAD && (*kid)->type.scalar == IR_PTR) all.root = part.root;
    }
    return all;
}

/* Appends, in the order in which they happen, the accesses that other items might see. */
static void collect(Finder *w, const IrNode *node, Accesses *found)
{
    LIST_FOR (kid, node->kids) collect(w, *kid, found);
    if (node->op != IR_LOAD && node->op != IR_STORE) return;
    Access access = {node, summarise(w, ir_kid(node, 0))};
    const IrVar *root = access.address.root;
    if (!root || root->kind != IR_VAR_ARRAY || w->variables[root->id].is_shared)
        LIST_PUSH(w->arena, *found, access);
}

Conflict races_find_update(Repairs *r)
{
    Finder w = new_finder(r);
    Accesses all = {0};
    collect(&w, r->group, &all);
    LIST_FOR (store, all)
        for (const Access *load = all.at; store->node->op == IR_STORE && load < store; load++)
            if (load->node->op == IR_LOAD && load->address.hash == store->address.hash)
                return (Conflict){load->node, store->node};
    return (Conflict){0};
}

/* ---- Suspicions ---- */

/* Whether the second access may depend on what another item did in the first. */
typedef bool Suspicion(const Finder *w, const Access *first, const Access *second);

static bool is_elsewhere_in_array(const Access *first, const Access *second)
{
    const Value *a = &first->address, *b = &second->address;
    return a->root && a->root == b->root && a->hash != b->hash;
}

/* Suspects accesses to different addresses in one shared array, if the store comes first. A load
 * that comes first is suspect if its address depends on the item's id, and the store's address on
 * memory. */
static bool passes_within_warp(const Finder *w, const Access *first, const Access *second)
{
    if (!is_elsewhere_in_array(first, second) || !w->variables[first->address.root->id].is_shared)
        return false;
    return first->node->op == IR_STORE || (first->address.has_item && second->address.has_load);
}

/* For code that only one thread runs. It also suspects a load from any memory to which each item
 * has stored at an address that depends on its id. */
static bool passes_to_one_thread(const Finder *w, const Access *first, const Access *second)
{
    return passes_within_warp(w, first, second) ||
           (is_elsewhere_in_array(first, second) && first->node->op == IR_STORE &&
            first->address.has_item);
}

static bool passes_between_loops(const Finder *w, const Access *first, const Access *second)
{
    return first->node->op == IR_STORE &&
           effect_may_write(first->node, effect_origin(ir_kid(second->node, 0)));
}

/* Appends a wait to the block if a load and a store, one from each list, are suspect. */
static bool wait_if(Finder *w, Suspicion *is_suspect, Accesses earlier, Accesses later,
                    IrNodes *block)
{
    Repairs *r = w->r;
    int known = r->ordered_pairs.count;
    LIST_FOR (first, earlier) {
        LIST_FOR (second, later) {
            if (first->node->op == second->node->op || !is_suspect(w, first, second)) continue;
            bool loads_first = first->node->op == IR_LOAD;
            LIST_PUSH(w->arena, r->ordered_pairs,
                      {(loads_first ? first : second)->node, (loads_first ? second : first)->node});
        }
    }
    if (r->ordered_pairs.count == known) return false;
    IrNode *wait = ir_statement(r->o->b, IR_BARRIER, NULL, ir_i64(r->o->b, IR_AMONG_ARRIVED));
    LIST_PUSH(w->arena, r->waits, wait);
    LIST_PUSH(w->arena, *block, wait);
    return true;
}

/* ---- Warps ---- */

/* Whether the statement is like `if (threadIdx.x == 0)`. */
static bool picks_one_thread(const Finder *w, const IrNode *s)
{
    if (s->op != IR_IF || ir_kid(s, 0)->op != IR_EQ) return false;
    const IrNode *position = ir_kid(ir_kid(s, 0), 0);
    while (position && position->op != IR_LOAD) {
        const Variable *v = position->op == IR_VAR ? &w->variables[position->var->id] : NULL;
        if (v && (v->is_item || v->changes)) return v->is_item;
        bool is_plain = position->op == IR_CAST ||
                        (position->op == IR_SUB && ir_kid(position, 1)->op == IR_CONST);
        position = v ? v->first_value : is_plain ? ir_kid(position, 0) : NULL;
    }
    return false;
}

/* If the stored value is loaded from where another thread may be storing, loads it into a variable
 * first and waits before the store. */
static void split_store(Finder *w, IrNode *store, IrNodes *block)
{
    IrBuilder *b = w->r->o->b;
    Accesses loads = {0}, target = {0};
    IrNodes wait = {0};
    collect(w, ir_kid(store, 1), &loads);
    LIST_PUSH(w->arena, target, {store, summarise(w, ir_kid(store, 0))});
    if (!wait_if(w, passes_within_warp, loads, target, &wait)) return;
    IrNode *steps = ir_block(b, NULL);
    store->kids.at[1] = edit_bind(b, steps, "moved", ir_kid(store, 1));
    LIST_PUSH(w->arena, *block, ir_kid(steps, 0));
    LIST_PUSH(w->arena, *block, wait.at[0]);
}

/* `pending` holds the accesses since the last barrier or wait. */
static void add_warp_waits(Finder *w, IrNode *block, Accesses *pending)
{
    IrNodes out = {0};
    LIST_FOR (each, block->kids) {
        IrNode *s = *each;
        w->r->o->b->place = s->place;
        if (s->op == IR_BARRIER) {
            pending->count = 0;
        } else if (s->op == IR_BLOCK) {
            add_warp_waits(w, s, pending);
        } else if (ir_find(s, IR_BARRIER)) {
            LIST_FOR (kid, s->kids)
                if ((*kid)->op == IR_BLOCK) add_warp_waits(w, *kid, pending);
        } else {
            Accesses own = {0};
            collect(w, s, &own);
            Suspicion *rule = picks_one_thread(w, s) ? passes_to_one_thread : passes_within_warp;
            if (wait_if(w, rule, *pending, own, &out)) pending->count = 0;
            if (s->op == IR_STORE) split_store(w, s, &out);
            for (int i = 1; s->op == IR_IF && i <= 2; i++)
                add_warp_waits(w, ir_kid(s, i), &(Accesses){0});
            LIST_FOR (access, own) LIST_PUSH(w->arena, *pending, *access);
        }
        LIST_PUSH(w->arena, out, s);
    }
    block->kids = out;
}

/* ---- Groups ---- */

/* Only blocks that hold a barrier are entered. The item loop is cut there anyway, so a wait costs
 * little. */
static void add_loop_waits(Finder *w, IrNode *block)
{
    IrNodes out = {0};
    Accesses pending = {0};
    LIST_FOR (each, block->kids) {
        IrNode *s = *each;
        w->r->o->b->place = s->place;
        if (ir_find(s, IR_BARRIER)) {
            pending.count = 0;
            add_loop_waits(w, s);
        } else if (block->op == IR_BLOCK && edit_has_loop(s)) {
            Accesses own = {0};
            collect(w, s, &own);
            if (wait_if(w, passes_between_loops, pending, own, &out)) pending.count = 0;
            LIST_FOR (access, own) LIST_PUSH(w->arena, pending, *access);
        }
        LIST_PUSH(w->arena, out, s);
    }
    block->kids = out;
}

void races_add_waits(Repairs *r)
{
    Opt *o = r->o;
    IrNode *body = ir_body(r->items.at[r->items.count - 1]);
    Finder w = new_finder(r);

    /* A private array of variable size cannot be copied for each item, so no new barrier may come
     * within its lifetime. */
    LIST_FOR (array, w.own_arrays)
        if (ir_kid(*array, 0)->op != IR_CONST) return;
    if (o->b->module->has_warps) add_warp_waits(&w, body, &(Accesses){0});
    if (o->limits->execution != IR_THREADS || !ir_find(body, IR_BARRIER)) return;
    w = new_finder(r);
    add_loop_waits(&w, body);
}
