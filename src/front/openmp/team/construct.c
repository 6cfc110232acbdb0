/* The constructs inside a target region, other than `teams`, `parallel`, loops and atomics. */
#include "front/openmp/team/team.h"

void team_need_exact(Lower *l)
{
    openmp_of(l)->needs_exact = true;
    lower_fail(l, l->b->place, "this needs a team of a known size");
}

IrNode *team_known_value(Lower *l, const void *key)
{
    const IrNode *value = map_get(&openmp_of(l)->values, key);
    return value ? lower_again(l, value) : NULL;
}

IrNode *team_clause_value(Lower *l, const Construct *c, const Clause *clause)
{
    if (!clause || !clause->value.kid) return NULL;
    IrNode *known = team_known_value(l, clause);
    return known ? known : piece_value(l, c, PIECE_VALUE, clause->value.kid);
}

void team_open_copies(Lower *l, const Construct *c)
{
    piece_open(l, c, PIECE_FIRSTPRIVATE);
    piece_open(l, c, PIECE_PRIVATE);
}

void team_barrier(Lower *l)
{
    const Team *team = team_of(l);
    IrNode *outer = l->block;
    if (!team->thread) return;
    if (team->is_alone)
        lower_open_if(l, lower_binary(l, IR_EQ, lower_again(l, team->is_alone), ir_i64(l->b, 0)));
    lower_emit(l, ir_statement(l->b, IR_BARRIER, NULL, NULL));
    lower_enter(l, outer);
}

void team_enter_if_thread(Lower *l, IrNode *number)
{
    IrNode *is_chosen = lower_binary(l, IR_EQ, known_or(l, team_of(l)->thread, 0), number);
    if (is_chosen->op != IR_CONST || !is_chosen->value.u) lower_open_if(l, is_chosen);
}

/* ---- Locks ---- */

/* The symbol has no file tag, so all files share the lock. */
static IrVar *lock_word(Lower *l, const char *name)
{
    const char *symbol = arena_printf(l->arena, "__troika_%s", name);
    void **word = ir_name_slot(&openmp_of(l)->locks, symbol);
    if (*word) return *word;
    LIST_PUSH(l->arena, l->statics, {symbol, "lock", "i32", sizeof(int32_t)});
    return *word = ir_global_new(l->b, symbol);
}

/* Atomically stores the value, and returns the previous one. */
static IrNode *exchange(Lower *l, IrVar *word, int value)
{
    IrVar *old = ir_var_new(l->b, "was_held", IR_VAR_FIXED, ir_type(IR_I32));
    lower_atomic(l, ir_use(l->b, word), old, ir_number(l->b, old->type, value), true);
    return ir_use(l->b, old);
}

/* The critical section is inside the spin loop. Otherwise threads that run in lockstep could spin
 * for ever while the holder waits for them. */
Lock team_lock(Lower *l, const char *name)
{
    Lock lock = {l->block, lock_word(l, name), ir_label_new(l->b, "unlocked")};
    IrNode *whole = ir_block(l->b, lock.done), *spin = ir_loop(l->b, NULL);
    ir_append(l->b, whole, spin);
    lower_emit(l, whole);
    lower_enter(l, ir_body(spin));
    IrNode *was_held = exchange(l, lock.word, 1);
    lower_open_if(l, ir_binary(l->b, IR_EQ, was_held, ir_number(l->b, was_held->type, 0)));
    return lock;
}

void team_unlock(Lower *l, Lock lock)
{
    exchange(l, lock.word, 0);
    lower_emit(l, ir_statement(l->b, IR_EXIT, lock.done, NULL));
    lower_enter(l, lock.outer);
}

/* ---- Work for one thread ---- */

static bool ends_with_barrier(const Directive *d)
{
    return !(d->leaves & LEAF_PARALLEL) && !directive_clause(d, CLAUSE_NOWAIT);
}

/* Copies a `copyprivate` variable of the first thread to the others, through storage that they all
 * reach. */
static void broadcast(Lower *l, const Construct *c, int index)
{
    enum { MOST_ALIGNMENT = 64 };
    const Scope *scope = team_of(l)->scope;
    if (!scope)
        lower_fail(l, l->b->place,
                   "`copyprivate` cannot pass a variable on here; write the value to a shared "
                   "variable and read it back");
    IrVar *shared = ir_array_var_new(l->b, "broadcast", ir_type(IR_U8), MOST_ALIGNMENT);
    lower_prepend(l, scope->around,
                  ir_statement(l->b, IR_ARRAY, shared, piece_value(l, c, PIECE_SIZE, index)));
    pieces_give(l, GIVEN_OUT, ir_use(l->b, shared));
    IrNode *outer = l->block;
    team_enter_if_thread(l, ir_i64(l->b, 0));
    piece_copy(l, c, PIECE_SEND, index);
    lower_enter(l, outer);
    team_barrier(l);
    piece_copy(l, c, PIECE_RECEIVE, index);
}

/* The statement of `single`, `sections` or `task`, with its copies of variables. */
static void lower_with_copies(Lower *l, const Construct *c)
{
    Reductions reductions = reductions_open(l, c, false);
    IrNode *reducing = l->block;
    team_open_copies(l, c);
    piece_open(l, c, PIECE_BODY);
    piece_copy(l, c, PIECE_LAST_VALUES, 0);
    lower_enter(l, reducing);
    LIST_FOR (r, reductions) reduction_end(l, r, team_of(l)->is_exact);
}

/* One thread runs a `single`, and all sections in order. */
static void lower_on_one_thread(Lower *l, const Construct *c)
{
    IrNode *outer = l->block;
    team_enter_if_thread(l, ir_i64(l->b, 0));
    lower_with_copies(l, c);
    lower_enter(l, outer);
    for (int i = 0; team_of(l)->thread && i < c->marking->broadcast_count; i++) broadcast(l, c, i);
    if (ends_with_barrier(c->directive)) team_barrier(l);
}

static void lower_master(Lower *l, const Construct *c, unsigned inner_leaves)
{
    const Clause *filter = directive_clause(c->directive, CLAUSE_FILTER);
    if (filter && !team_of(l)->is_exact) team_need_exact(l);
    IrNode *outer = l->block;
    team_enter_if_thread(l, filter ? team_clause_value(l, c, filter) : ir_i64(l->b, 0));
    team_lower_leaves(l, c, inner_leaves);
    lower_enter(l, outer);
}

/* In the free form, loops that contain a `critical` run in order, so it needs no lock. */
static void lower_critical(Lower *l, const Construct *c)
{
    const char *name = c->directive->argument;
    if (!team_of(l)->is_concurrent) {
        team_lower_leaves(l, c, 0);
        return;
    }
    Lock lock = team_lock(l, arena_printf(l->arena, "critical_%s", name ? name : ""));
    team_lower_leaves(l, c, 0);
    team_unlock(l, lock);
}

static void lower_leaf(Lower *l, const Construct *c, Leaf leaf, unsigned inner_leaves)
{
    switch (leaf) {
    case LEAF_TARGET:
        fork_limit_threads(l, c);
        if (!inner_leaves) team_open_copies(l, c);
        team_lower_leaves(l, c, inner_leaves);
        break;
    case LEAF_TEAMS:
    case LEAF_PARALLEL: fork_lower(l, c, leaf, inner_leaves); break;
    case LEAF_MASTER: lower_master(l, c, inner_leaves); break;
    case LEAF_SINGLE:
    case LEAF_SECTIONS: lower_on_one_thread(l, c); break;
    case LEAF_CRITICAL: lower_critical(l, c); break;
    case LEAF_ATOMIC: team_lower_atomic(l, c); break;
    case LEAF_BARRIER: team_barrier(l); break;
    case LEAF_FLUSH:
        if (team_of(l)->is_concurrent) exchange(l, lock_word(l, "flush"), 0);
        break;

    /* A task runs immediately, which satisfies every dependence and every wait. */
    case LEAF_TASK: lower_with_copies(l, c); break;
    case LEAF_SECTION:
        if (!directive_clause(c->directive, CLAUSE_SCAN)) break;
        if (!team_of(l)->scan)
            lower_fail(
                l, c->directive->place,
                "`scan` needs a loop with an `inscan` reduction around it; add that modifier");
        reduction_scan(l, team_of(l)->scan, SCAN_DIRECTIVE);
        break;
    case LEAF_TASKGROUP:
    case LEAF_TASKWAIT:
    case LEAF_ORDERED: team_lower_leaves(l, c, 0); break;
    default: team_lower_loop(l, c, leaf | inner_leaves);
    }
}

void team_lower_leaves(Lower *l, const Construct *c, unsigned leaves)
{
    IrNode *outer = l->block;
    Leaf outermost = (Leaf)(leaves & -leaves);
    bool was_in_shared_work = team_of(l)->is_in_shared_work;
    team_of(l)->is_in_shared_work |=
        outermost & (LEAF_MASTER | LEAF_SINGLE | LEAF_SECTIONS | LEAF_TASK | LEAF_CRITICAL);
    if (leaves)
        lower_leaf(l, c, outermost, leaves & ~(unsigned)outermost);
    else
        piece_copy(l, c, PIECE_BODY, 0);
    team_of(l)->is_in_shared_work = was_in_shared_work;
    lower_enter(l, outer);
}

static bool has_effect(const IrNode *value)
{
    for (int i = 0; value && i + 1 < value->kids.count; i++)
        if (ir_kid(value, i)->op != IR_LET) return true;
    return false;
}

void construct_lower(Lower *l, const Construct *c)
{
    const Directive *d = c->directive;
    Map *values = &openmp_of(l)->values;
    l->b->place = d->place;
    piece_open(l, c, PIECE_CONSTRUCT);
    LIST_FOR (clause, d->clauses) {
        if (!piece_code(c, PIECE_VALUE, clause->value.kid)) continue;
        bool runs_once = has_effect(piece_code(c, PIECE_VALUE, clause->value.kid));
        map_put(l->arena, values, clause,
                runs_once
                    ? lower_pin(l, clause->name, piece_value(l, c, PIECE_VALUE, clause->value.kid))
                    : NULL);
    }
    team_lower_leaves(l, c, d->leaves);
}
