/* Puts in the waits that a kernel seems to count on. Those of a warp, which CUDA's GPUs usually run
 * in step:
 *
 *     s[i] = x;      wait;  y = s[j];          in shared memory
 *     y = s[i];      wait;  s[order[i]] = y;   likewise
 *     a[i] = x;      wait;  if (threadIdx.x == 0) y = a[j];
 *
 * And where a group's items take turns, that of a group between two loops, which a GPU's items go
 * through side by side:
 *
 *     barrier;  for i { a[t + 64 * i] = x }  wait;  for k { y += a[k] }
 *
 * No wait goes into a loop that has no barrier, where it would cost too much. Each is for the items
 * that have come the same way, so it cannot be taken for one of the kernel's own. */
#include "opt/races/races.h"

/* What an expression amounts to, with the variables in it that never change looked through. */
typedef struct Meaning {
    uint64_t digest;
    const IrVar *root; /* of a pointer */
    bool has_load, has_item;
} Meaning;

typedef struct Variable {
    const IrNode *first_value;
    bool changes, is_item, is_shared, is_known;
    Meaning meaning;
} Variable;

typedef struct Access {
    const IrNode *node;
    Meaning address;
} Access;

typedef LIST(Access) Accesses;

typedef struct Watch {
    Repairs *r;
    Arena *arena;
    Variable *variables; /* by id */
    IrNodes own_arrays;  /* of each item */
} Watch;

/* ---- Addresses ---- */

static void note_variables(Watch *w, const IrNode *s)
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

static Watch watch(Repairs *r)
{
    Arena *arena = r->o->arena;
    Watch w = {r, arena, NEW_ARRAY(arena, Variable, r->o->b->module->var_count)};
    ir_collect(arena, r->items.at[0], IR_ARRAY, &w.own_arrays);
    note_variables(&w, r->o->kernel->body);
    return w;
}

static Meaning meaning_of(Watch *w, const IrNode *node);

static Meaning meaning_of_variable(Watch *w, const IrVar *var)
{
    Variable *v = &w->variables[var->id];
    if (v->is_known) return v->meaning;
    v->is_known = true;
    v->meaning = (Meaning){(uint64_t)var->id, var, .has_item = v->is_item};
    if (v->first_value) v->meaning = meaning_of(w, v->first_value);
    if (v->changes) v->meaning.digest = (uint64_t)var->id;
    return v->meaning;
}

static Meaning meaning_of(Watch *w, const IrNode *node)
{
    if (node->op == IR_VAR) return meaning_of_variable(w, node->var);
    uint64_t own = node->op == IR_LOAD ? 0 : (uint64_t)node->number;
    Meaning all = {node->op * 0x9e3779b97f4a7c15 + own, NULL, node->op == IR_LOAD};
    LIST_FOR (kid, node->kids) {
        Meaning part = meaning_of(w, *kid);
        all.digest = (all.digest ^ part.digest) * 0x100000001b3 + (all.digest >> 29);
        all.has_load |= part.has_load;
        all.has_item |= part.has_item;
        if (!all.root && node->op != IR_LOAD && (*kid)->type.scalar == IR_PTR) all.root = part.root;
    }
    return all;
}

/* Appends, in the order in which they happen, the accesses that other items might see. */
static void collect(Watch *w, const IrNode *node, Accesses *found)
{
    LIST_FOR (kid, node->kids) collect(w, *kid, found);
    if (node->op != IR_LOAD && node->op != IR_STORE) return;
    Access access = {node, meaning_of(w, ir_kid(node, 0))};
    const IrVar *root = access.address.root;
    if (!root || root->kind != IR_VAR_ARRAY || w->variables[root->id].is_shared)
        LIST_PUSH(w->arena, *found, access);
}

Conflict races_find_update(Repairs *r)
{
    Watch w = watch(r);
    Accesses all = {0};
    collect(&w, r->group, &all);
    LIST_FOR (store, all)
        for (const Access *load = all.at; store->node->op == IR_STORE && load < store; load++)
            if (load->node->op == IR_LOAD && load->address.digest == store->address.digest)
                return (Conflict){load->node, store->node};
    return (Conflict){0};
}

/* ---- Suspicions ---- */

typedef bool Suspicion(const Watch *w, const Access *first, const Access *second);

static bool is_elsewhere_in_array(const Access *first, const Access *second)
{
    const Meaning *a = &first->address, *b = &second->address;
    return a->root && a->root == b->root && a->digest != b->digest;
}

static bool passes_within_warp(const Watch *w, const Access *first, const Access *second)
{
    if (!is_elsewhere_in_array(first, second) || !w->variables[first->address.root->id].is_shared)
        return false;
    return first->node->op == IR_STORE || (first->address.has_item && second->address.has_load);
}

static bool passes_to_one_thread(const Watch *w, const Access *first, const Access *second)
{
    return passes_within_warp(w, first, second) ||
           (is_elsewhere_in_array(first, second) && first->node->op == IR_STORE &&
            first->address.has_item);
}

static bool passes_between_loops(const Watch *w, const Access *first, const Access *second)
{
    return first->node->op == IR_STORE &&
           effect_may_write(first->node, effect_origin(ir_kid(second->node, 0)));
}

/* Appends a wait to the block if a load and a store, one from each list, are suspect. */
static bool wait_if(Watch *w, Suspicion *is_suspect, Accesses earlier, Accesses later,
                    IrNodes *block)
{
    Repairs *r = w->r;
    int known = r->ordered.count;
    LIST_FOR (first, earlier) {
        LIST_FOR (second, later) {
            if (first->node->op == second->node->op || !is_suspect(w, first, second)) continue;
            bool loads_first = first->node->op == IR_LOAD;
            LIST_PUSH(w->arena, r->ordered,
                      {(loads_first ? first : second)->node, (loads_first ? second : first)->node});
        }
    }
    if (r->ordered.count == known) return false;
    IrNode *wait = ir_statement(r->o->b, IR_BARRIER, NULL, ir_i64(r->o->b, IR_AMONG_ARRIVED));
    LIST_PUSH(w->arena, r->waits, wait);
    LIST_PUSH(w->arena, *block, wait);
    return true;
}

/* ---- Warps ---- */

static bool picks_one_thread(const Watch *w, const IrNode *s)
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

/* A store whose value may be what another thread's store overwrites. */
static void split_store(Watch *w, IrNode *store, IrNodes *block)
{
    IrBuilder *b = w->r->o->b;
    Accesses loads = {0}, target = {0};
    IrNodes wait = {0};
    collect(w, ir_kid(store, 1), &loads);
    LIST_PUSH(w->arena, target, {store, meaning_of(w, ir_kid(store, 0))});
    if (!wait_if(w, passes_within_warp, loads, target, &wait)) return;
    IrNode *steps = ir_block(b, NULL);
    store->kids.at[1] = edit_bind(b, steps, "moved", ir_kid(store, 1));
    LIST_PUSH(w->arena, *block, ir_kid(steps, 0));
    LIST_PUSH(w->arena, *block, wait.at[0]);
}

static void keep_in_step(Watch *w, IrNode *block, Accesses *pending)
{
    IrNodes out = {0};
    LIST_FOR (each, block->kids) {
        IrNode *s = *each;
        w->r->o->b->place = s->place;
        if (s->op == IR_BARRIER) {
            pending->count = 0;
        } else if (s->op == IR_BLOCK) {
            keep_in_step(w, s, pending);
        } else if (ir_find(s, IR_BARRIER)) {
            LIST_FOR (kid, s->kids)
                if ((*kid)->op == IR_BLOCK) keep_in_step(w, *kid, pending);
        } else {
            Accesses own = {0};
            collect(w, s, &own);
            Suspicion *rule = picks_one_thread(w, s) ? passes_to_one_thread : passes_within_warp;
            if (wait_if(w, rule, *pending, own, &out)) pending->count = 0;
            if (s->op == IR_STORE) split_store(w, s, &out);
            for (int i = 1; s->op == IR_IF && i <= 2; i++)
                keep_in_step(w, ir_kid(s, i), &(Accesses){0});
            LIST_FOR (access, own) LIST_PUSH(w->arena, *pending, *access);
        }
        LIST_PUSH(w->arena, out, s);
    }
    block->kids = out;
}

/* ---- Groups ---- */

/* Only blocks that have a barrier are entered, since the group is cut there anyway. */
static void catch_up(Watch *w, IrNode *block)
{
    IrNodes out = {0};
    Accesses pending = {0};
    LIST_FOR (each, block->kids) {
        IrNode *s = *each;
        w->r->o->b->place = s->place;
        if (ir_find(s, IR_BARRIER)) {
            pending.count = 0;
            catch_up(w, s);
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
    Watch w = watch(r);

    /* Such an array cannot be kept for each item, so it must not come to live across a barrier. */
    LIST_FOR (array, w.own_arrays)
        if (ir_kid(*array, 0)->op != IR_CONST) return;
    if (o->b->module->has_warps) keep_in_step(&w, body, &(Accesses){0});
    if (o->limits->execution != IR_THREADS || !ir_find(body, IR_BARRIER)) return;
    w = watch(r);
    catch_up(&w, body);
}
