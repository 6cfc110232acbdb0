/* The constructs inside a target region, other than `teams`, `parallel`, loops and atomics. */
#include "front/openmp/team.h"

#include <string.h>

void team_need_exact(Lower *l)
{
    openmp_of(l)->needs_exact = true;
    lower_fail(l, l->b->place, "this needs a team of a known size");
}

Directive *team_checked_directive(Lower *l, const Node *probe)
{
    Directive *d = directive_of(l, probe);
    l->b->place = d->place;
    const char *fault = directive_fault(l->arena, d);
    if (fault) lower_fail(l, d->place, "%s", fault);
    const UnitError *error = unit_error_within(l->unit, probe->begin, ast_kid(probe, 0)->begin - 1);
    if (error) lower_fail(l, d->place, "in a clause of this directive: %s", error->message);
    if (probe->kids.count != d->probed.count + 1)
        lower_fail(l, d->place, "a clause of this directive is not a valid expression; check each");
    return d;
}

IrNode *team_clause_value(Lower *l, const Node *probe, const Clause *clause)
{
    if (!clause || !clause->value.kid) return NULL;
    Value value;
    if (!lower_lookup(l, clause, &value))
        value = lower_expression(l, ast_kid(probe, clause->value.kid));
    if (clause->kind == CLAUSE_IF) value = lower_convert(l, value, ctype_scalar(l->unit, IR_BOOL));
    return lower_read_as(l, value, IR_I64);
}

void team_barrier(Lower *l)
{
    const Team *team = team_of(l);
    IrNode *outer = l->block;
    if (!team->thread) return;
    if (team->is_alone)
        team_enter_if(l, lower_binary(l, IR_EQ, lower_again(l, team->is_alone), ir_i64(l->b, 0)));
    lower_emit(l, ir_statement(l->b, IR_BARRIER, NULL, NULL));
    lower_enter(l, outer);
}

void team_enter_if(Lower *l, IrNode *condition)
{
    IrNode *test = ir_if(l->b, condition, NULL, NULL);
    lower_emit(l, test);
    lower_enter(l, ir_kid(test, 1));
}

void team_enter_if_thread(Lower *l, IrNode *number)
{
    IrNode *is_chosen = lower_binary(l, IR_EQ, known_or(l, team_of(l)->thread, 0), number);
    if (is_chosen->op != IR_CONST || !is_chosen->value.u) team_enter_if(l, is_chosen);
}

/* ---- Locks ---- */

static IrVar *lock_word(Lower *l, const char *name)
{
    Openmp *openmp = openmp_of(l);
    for (int i = 0; i < openmp->locks.count; i++)
        if (!strcmp(openmp->lock_names.at[i], name)) return openmp->locks.at[i];
    Decl *word = NEW(l->arena, Decl);
    *word = (Decl){.name = "lock", .type = ctype_scalar(l->unit, IR_I32), .is_local = true};
    /* The symbol has no file tag, so all files share the lock. */
    DeviceStatic lock = {arena_printf(l->arena, "__troika_%s", name), word};
    LIST_PUSH(l->arena, l->statics, lock);
    LIST_PUSH(l->arena, openmp->lock_names, name);
    LIST_PUSH(l->arena, openmp->locks, ir_global_new(l->b, lock.symbol));
    return openmp->locks.at[openmp->locks.count - 1];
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
    team_enter_if(l, ir_binary(l->b, IR_EQ, was_held, ir_number(l->b, was_held->type, 0)));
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

/* Storage that all threads of the team reach. */
static Value team_shared(Lower *l, const char *name, CType *type)
{
    const Scope *scope = team_of(l)->scope;
    if (!scope || ctype_has_variable_length(type))
        lower_fail(l, l->b->place,
                   "`copyprivate` cannot pass '%s' on here; write the value to a "
                   "shared variable and read it back",
                   name);
    IrNode *outer = lower_enter(l, ir_block(l->b, NULL));
    Value shared = lower_local(l, name, type);
    IrNodes made = lower_enter(l, outer)->kids;
    for (int i = made.count - 1; i >= 0; i--) lower_prepend(l, scope->around, made.at[i]);
    return value_memory(type, lower_address(l, shared));
}

static void broadcast(Lower *l, Node *variable, const char *name)
{
    Value shared = team_shared(l, name, variable->type);
    IrNode *outer = l->block;
    team_enter_if_thread(l, ir_i64(l->b, 0));
    lower_assign(l, shared, lower_expression(l, variable));
    lower_enter(l, outer);
    team_barrier(l);
    lower_assign(l, lower_expression(l, variable), shared);
}

static void lower_single(Lower *l, Node *probe)
{
    const Directive *d = directive_of(l, probe);
    IrNode *outer = l->block;
    team_enter_if_thread(l, ir_i64(l->b, 0));
    data_firstprivate(l, probe);
    data_private(l, probe, CLAUSE_PRIVATE);
    lower_statement(l, ast_kid(probe, 0));
    lower_enter(l, outer);
    LIST_FOR (clause, d->clauses)
        LIST_FOR (item, clause->items)
            if (clause->kind == CLAUSE_COPYPRIVATE && team_of(l)->thread)
                broadcast(l, ast_kid(probe, item->base.kid), item->base.text);
    if (ends_with_barrier(d)) team_barrier(l);
}

/* Makes the lastprivate copies of `sections`, or with `has_ended` copies them back. Each starts
 * from the original, so it is right whichever section sets it last, or if none does. */
static void section_lastprivates(Lower *l, Node *probe, bool has_ended)
{
    const Directive *d = directive_of(l, probe);
    LIST_FOR (clause, d->clauses)
        LIST_FOR (item, clause->items) {
            if (clause->kind != CLAUSE_LASTPRIVATE) continue;
            Node *variable = ast_kid(probe, item->base.kid);
            const void *key = data_checked_key(l, clause, item, variable);
            Value original = lower_expression(l, variable), copy;
            if (has_ended && lower_lookup(l, key, &copy)) {
                class_copy(l, original, copy, true);
                continue;
            }
            lower_bind(l, variable, original);
            copy = lower_local(l, item->base.text, variable->type);
            lower_assign(l, copy, original);
            lower_bind(l, key, copy);
        }
}

/* The part that sections and tasks share, after their firstprivate copies are bound. */
static void lower_reducing(Lower *l, Node *probe, Reductions reductions)
{
    data_private(l, probe, CLAUSE_PRIVATE);
    LIST_FOR (r, reductions) reduction_begin(l, r);
    lower_statement(l, ast_kid(probe, 0));
    LIST_FOR (r, reductions) reduction_end(l, r, team_of(l)->is_exact);
}

/* One thread runs all sections, in order. */
static void lower_sections(Lower *l, Node *probe)
{
    IrNode *outer = l->block;
    team_enter_if_thread(l, ir_i64(l->b, 0));
    Reductions reductions = reductions_of(l, probe);
    section_lastprivates(l, probe, false);
    data_firstprivate(l, probe);
    lower_reducing(l, probe, reductions);
    section_lastprivates(l, probe, true);
    lower_enter(l, outer);
    if (ends_with_barrier(directive_of(l, probe))) team_barrier(l);
}

/* A task runs immediately, which satisfies every dependence and every wait. */
static void lower_task(Lower *l, Node *probe)
{
    Reductions reductions = reductions_of(l, probe);
    data_task_copies(l, probe);
    lower_reducing(l, probe, reductions);
}

static void lower_master(Lower *l, Node *probe, unsigned inner_leaves)
{
    const Clause *filter = directive_clause(directive_of(l, probe), CLAUSE_FILTER);
    if (filter && !team_of(l)->is_exact) team_need_exact(l);
    IrNode *outer = l->block;
    team_enter_if_thread(l, filter ? team_clause_value(l, probe, filter) : ir_i64(l->b, 0));
    team_lower_leaves(l, probe, inner_leaves);
    lower_enter(l, outer);
}

/* In the free form, loops that contain a `critical` run in order, so it needs no lock. */
static void lower_critical(Lower *l, Node *probe)
{
    const char *name = directive_of(l, probe)->argument;
    if (!team_of(l)->is_concurrent) {
        lower_statement(l, ast_kid(probe, 0));
        return;
    }
    Lock lock = team_lock(l, arena_printf(l->arena, "critical_%s", name ? name : ""));
    lower_statement(l, ast_kid(probe, 0));
    team_unlock(l, lock);
}

static void lower_leaf(Lower *l, Node *probe, Leaf leaf, unsigned inner_leaves)
{
    switch (leaf) {
    case LEAF_TARGET:
        fork_limit_threads(l, probe);
        if (!inner_leaves) data_private(l, probe, CLAUSE_PRIVATE);
        team_lower_leaves(l, probe, inner_leaves);
        break;
    case LEAF_TEAMS:
    case LEAF_PARALLEL: fork_lower(l, probe, leaf, inner_leaves); break;
    case LEAF_MASTER: lower_master(l, probe, inner_leaves); break;
    case LEAF_SINGLE: lower_single(l, probe); break;
    case LEAF_SECTIONS: lower_sections(l, probe); break;
    case LEAF_CRITICAL: lower_critical(l, probe); break;
    case LEAF_ATOMIC: team_lower_atomic(l, probe); break;
    case LEAF_BARRIER: team_barrier(l); break;
    case LEAF_FLUSH:
        if (team_of(l)->is_concurrent) exchange(l, lock_word(l, "flush"), 0);
        break;
    case LEAF_TASK: lower_task(l, probe); break;
    case LEAF_SECTION:
    case LEAF_TASKGROUP:
    case LEAF_TASKWAIT:
    case LEAF_ORDERED: lower_statement(l, ast_kid(probe, 0)); break;
    default: team_lower_loop(l, probe, leaf | inner_leaves);
    }
}

void team_lower_leaves(Lower *l, Node *probe, unsigned leaves)
{
    Node *statement = ast_kid(probe, 0);
    if (!leaves) {
        lower_statements(l, statement->kind == NODE_BLOCK ? statement->kids
                                                          : (Nodes){&statement, 1, 1});
        return;
    }
    Leaf outermost = (Leaf)(leaves & -leaves);
    Jumps jumps = l->frame->jumps;
    int shadowed = l->shadowed.count;
    bool was_in_shared_work = team_of(l)->is_in_shared_work;
    l->frame->jumps = (Jumps){0};
    team_of(l)->is_in_shared_work |=
        outermost & (LEAF_MASTER | LEAF_SINGLE | LEAF_SECTIONS | LEAF_TASK | LEAF_CRITICAL);
    lower_leaf(l, probe, outermost, leaves & ~(unsigned)outermost);
    team_of(l)->is_in_shared_work = was_in_shared_work;
    l->frame->jumps = jumps;
    lower_unbind_to(l, shadowed);
}

/* ---- Clauses with side effects ---- */

static bool has_effect(Lower *l, Node *expression)
{
    if (!expression) return false;
    LIST_FOR (kid, expression->kids)
        if (has_effect(l, *kid)) return true;
    if (expression->kind == NODE_ASSIGN || ast_is_increment(expression)) return true;
    if (expression->kind != NODE_CALL || !expression->decl || expression->decl->is_in_system_header)
        return false;
    Node *body = ast_definition(l->unit, expression->decl);
    return body && fork_has_effect(l, body);
}

/* Clauses that say where a region runs, and with how many teams and threads, are evaluated by the
 * host, so their effects do not count here. */
bool team_clause_has_effect(Lower *l, const Node *probe, const Clause *clause)
{
    bool is_for_host = clause->kind == CLAUSE_DEVICE ||
                       (clause->kind == CLAUSE_IF && !clause_has_word(clause, "simd")) ||
                       (clause->kind >= CLAUSE_NUM_TEAMS && clause->kind <= CLAUSE_NUM_THREADS);
    return clause->value.kid && !(is_for_host && directive_of(l, probe)->leaves & LEAF_TARGET) &&
           has_effect(l, ast_kid(probe, clause->value.kid));
}

void team_lower_directive(Lower *l, Node *probe)
{
    const Directive *d = directive_of(l, probe);
    int shadowed = l->shadowed.count;
    LIST_FOR (clause, d->clauses) {
        if (!team_clause_has_effect(l, probe, clause)) continue;
        IrNode *value = lower_pin(l, clause->name, team_clause_value(l, probe, clause));
        lower_bind(l, clause, value_scalar(ctype_scalar(l->unit, IR_I64), value));
    }
    team_lower_leaves(l, probe, d->leaves);
    lower_unbind_to(l, shadowed);
}
