/* Many programs leave out a barrier between threads of one warp, and work since a GPU runs those in
 * step. Where that shows in the code, the warp is made to wait here too:
 *
 *     s[i] = x;      wait;  y = s[j];          in shared memory
 *     y = s[i];      wait;  s[order[i]] = y;   likewise
 *     a[i] = x;      wait;  if (threadIdx.x == 0) y = a[j];
 *
 * No wait goes into a loop that has no barrier, where it would cost too much. A wait never changes
 * what a correct program does. */
#include "front/cuda/dialect.h"

#include "ir/tree.h"

/* What an expression amounts to, with the variables in it that never change looked through. */
typedef struct Meaning {
    uint64_t digest;
    const IrVar *root; /* of a pointer */
    bool has_load, has_item;
} Meaning;

typedef struct Access {
    Meaning address;
    bool is_store;
} Access;

typedef LIST(Access) Accesses;

typedef struct Steps {
    IrBuilder *b;
    Arena *arena;
    Map values, changed, meanings, shared; /* by variable */
} Steps;

static void note_variables(Steps *s, IrNode *node)
{
    if (node->op == IR_SET) map_put(s->arena, &s->changed, node->var, node);
    bool gives_value = node->op == IR_LET || node->op == IR_DECLARE || node->op == IR_SET;
    if (gives_value && node->kids.count && !map_get(&s->values, node->var))
        map_put(s->arena, &s->values, node->var, ir_kid(node, 0));
    if (node->op == IR_FOR && node->role == IR_GROUP)
        LIST_FOR (statement, ir_body(node)->kids)
            if ((*statement)->op == IR_ARRAY)
                map_put(s->arena, &s->shared, (*statement)->var, node);
    LIST_FOR (kid, node->kids) note_variables(s, *kid);
}

static Meaning meaning_of(Steps *s, const IrNode *node);

static Meaning meaning_of_variable(Steps *s, const IrVar *var)
{
    Meaning *known = map_get(&s->meanings, var);
    if (known) return *known;
    known = NEW(s->arena, Meaning);
    *known = (Meaning){(uint64_t)var->id, var};
    map_put(s->arena, &s->meanings, var, known);
    const IrNode *value = map_get(&s->values, var);
    if (value) *known = meaning_of(s, value);
    if (map_get(&s->changed, var)) known->digest = (uint64_t)var->id;
    return *known;
}

static Meaning meaning_of(Steps *s, const IrNode *node)
{
    if (node->op == IR_VAR) return meaning_of_variable(s, node->var);
    Meaning all = {node->op * 0x9e3779b97f4a7c15 + (uint64_t)node->number, NULL,
                   node->op == IR_LOAD, node->op == IR_ITEM_ID};
    LIST_FOR (kid, node->kids) {
        Meaning part = meaning_of(s, *kid);
        all.digest = (all.digest ^ part.digest) * 0x100000001b3 + (all.digest >> 29);
        all.has_load |= part.has_load;
        all.has_item |= part.has_item;
        if (!all.root && node->op != IR_LOAD && (*kid)->type.scalar == IR_PTR) all.root = part.root;
    }
    return all;
}

static void collect(Steps *s, const IrNode *node, Accesses *found)
{
    LIST_FOR (kid, node->kids) collect(s, *kid, found);
    if (node->op != IR_LOAD && node->op != IR_STORE) return;
    Access access = {meaning_of(s, ir_kid(node, 0)), node->op == IR_STORE};
    if (access.address.root) LIST_PUSH(s->arena, *found, access);
}

static bool picks_one_thread(Steps *s, const IrNode *statement)
{
    if (statement->op != IR_IF || ir_kid(statement, 0)->op != IR_EQ) return false;
    const IrNode *position = ir_kid(ir_kid(statement, 0), 0);
    while (position && (position->op == IR_CAST || position->op == IR_VAR))
        position =
            position->op == IR_CAST ? ir_kid(position, 0) : map_get(&s->values, position->var);
    return position && position->op == IR_ITEM_ID;
}

static bool must_wait(Steps *s, Accesses earlier, Accesses later, bool is_for_one)
{
    LIST_FOR (first, earlier) {
        LIST_FOR (second, later) {
            const Meaning *a = &first->address, *b = &second->address;
            if (a->root != b->root || a->digest == b->digest) continue;
            bool is_shared = map_get(&s->shared, a->root);
            if (first->is_store && !second->is_store &&
                (is_shared || (is_for_one && a->has_item && a->root->kind != IR_VAR_ARRAY)))
                return true;
            if (is_shared && !first->is_store && second->is_store && b->has_load && a->has_item)
                return true;
        }
    }
    return false;
}

static IrNode *wait(Steps *s)
{
    return ir_statement(s->b, IR_BARRIER, NULL, ir_i64(s->b, IR_AMONG_ARRIVED));
}

/* A store whose value may be what another thread's store overwrites. */
static void split_store(Steps *s, IrNode *store, IrNodes *out)
{
    Accesses loads = {0}, target = {0};
    collect(s, ir_kid(store, 1), &loads);
    LIST_PUSH(s->arena, target, {meaning_of(s, ir_kid(store, 0)), true});
    if (!must_wait(s, loads, target, false)) return;
    IrVar *value = ir_var_new(s->b, "moved", IR_VAR_FIXED, ir_kid(store, 1)->type);
    LIST_PUSH(s->arena, *out, ir_statement(s->b, IR_LET, value, ir_kid(store, 1)));
    LIST_PUSH(s->arena, *out, wait(s));
    store->kids.at[1] = ir_use(s->b, value);
}

static void keep_block(Steps *s, IrNode *block, Accesses *pending);

static void keep_inside(Steps *s, IrNode *statement, Accesses *pending)
{
    if (statement->op == IR_BLOCK) keep_block(s, statement, pending);
    LIST_FOR (kid, statement->kids)
        if (statement->op != IR_BLOCK && (*kid)->op == IR_BLOCK) keep_block(s, *kid, pending);
}

static void keep_block(Steps *s, IrNode *block, Accesses *pending)
{
    IrNodes out = {0};
    LIST_FOR (each, block->kids) {
        IrNode *statement = *each;
        bool is_loop = statement->op == IR_LOOP ||
                       (statement->op == IR_FOR && statement->role == IR_SEQUENTIAL);
        s->b->place = statement->place;
        if (statement->op == IR_BARRIER) {
            pending->count = 0;
        } else if (ir_find(statement, IR_BARRIER) || statement->op == IR_BLOCK ||
                   (statement->op == IR_FOR && !is_loop)) {
            keep_inside(s, statement, pending);
        } else {
            Accesses own = {0};
            collect(s, statement, &own);
            if (must_wait(s, *pending, own, picks_one_thread(s, statement))) {
                LIST_PUSH(s->arena, out, wait(s));
                pending->count = 0;
            }
            if (statement->op == IR_STORE) split_store(s, statement, &out);
            for (int i = 0; statement->op == IR_IF && i < 2; i++)
                keep_block(s, ir_kid(statement, 1 + i), &(Accesses){0});
            LIST_FOR (access, own) LIST_PUSH(s->arena, *pending, *access);
        }
        LIST_PUSH(s->arena, out, statement);
    }
    block->kids = out;
}

void cuda_keep_in_step(IrBuilder *b, IrFunc *kernel)
{
    Steps s = {b, b->module->arena};
    note_variables(&s, kernel->body);
    keep_block(&s, kernel->body, &(Accesses){0});
}
