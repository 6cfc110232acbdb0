/* The values that outlive a loop construct: lastprivate and linear variables, and the loop
 * counters. */
#include "front/openmp/nest.h"

static bool is_loop_counter(const Nest *n, const void *key)
{
    LIST_FOR (loop, n->loops)
        if (source_loop_counter(*loop) == key) return true;
    return false;
}

static Lastprivate lastprivate_of(Lower *l, const Nest *n, const Clause *clause,
                                  const ListItem *item)
{
    Node *variable = ast_kid(n->probe, item->base.kid);
    Lastprivate last = {data_checked_key(l, clause, item, variable), item->base.text,
                        lower_expression(l, variable)};
    last.is_counter = is_loop_counter(n, last.key);
    if (last.is_counter) return last;
    bool is_linear = clause->kind == CLAUSE_LINEAR;
    last.is_in_place = !n->is_rectangular || (is_linear && !n->is_perfect) ||
                       clause_has_word(clause, "conditional");
    if (is_linear && !last.is_in_place) {
        IrNode *step = team_clause_value(l, n->probe, clause);
        last.start = lower_pin(l, last.name, lower_read(l, last.original));
        last.step = lower_pin(l, "step", step ? step : ir_i64(l->b, 1));
    }
    return last;
}

void lastprivates_find(Lower *l, Nest *n)
{
    const Directive *d = n->directive;
    LIST_FOR (clause, d->clauses)
        LIST_FOR (item, clause->items)
            if (clause->kind == CLAUSE_LASTPRIVATE || clause->kind == CLAUSE_LINEAR) {
                Lastprivate last = lastprivate_of(l, n, clause, item);
                LIST_PUSH(l->arena, n->lastprivates, last);
            }

    /* The counters of `simd` and `loop` are implicitly lastprivate. */
    if (!(d->leaves & (LEAF_SIMD | LEAF_LOOP))) return;
    if (!n->is_rectangular && (n->among_teams || n->among_threads))
        return; /* OpenMP leaves the value unspecified */
    LIST_FOR (loop, n->loops) {
        const Decl *counter = source_loop_counter(*loop);
        if (!counter || ast_kid(*loop, 0)->kind != NODE_ASSIGN) continue;
        Lastprivate last = {counter, counter->name, .is_counter = true};
        if (!directive_listing(d, CLAUSE_PRIVATE, counter->name) &&
            lower_lookup(l, counter, &last.original))
            LIST_PUSH(l->arena, n->lastprivates, last);
    }
}

bool lastprivates_are_read_first(const Nest *n)
{
    LIST_FOR (last, n->lastprivates)
        if (last->step || directive_listing(n->directive, CLAUSE_FIRSTPRIVATE, last->name))
            return true;
    return false;
}

/* The number of the current iteration in the collapsed nest. */
static IrNode *trip_number(Lower *l, const Nest *n)
{
    IrNode *number = NULL;
    for (int i = 0; i < n->ranges.count; i++) {
        const Range *range = &n->ranges.at[i];
        IrNode *own = range_trip(l, range, lower_again(l, n->indices.at[i]));
        if (number)
            number = lower_binary(l, IR_MUL, number, range_trip(l, range, range_past(l, range)));
        number = number ? lower_binary(l, IR_ADD, number, own) : own;
    }
    return number;
}

void lastprivates_bind(Lower *l, const Nest *n)
{
    LIST_FOR (last, n->lastprivates) {
        if (last->is_in_place) lower_bind(l, last->key, last->original);
        if (!last->step) continue;
        CType *type = last->original.type;
        Value moved =
            value_scalar(ctype_scalar(l->unit, IR_I64),
                         ir_binary(l->b, IR_MUL, trip_number(l, n), lower_again(l, last->step)));
        Value value =
            lower_updated(l, CXBinaryOperator_Add, value_scalar(type, last->start), moved);
        lower_bind(l, last->key, lower_variable(l, last->name, type, lower_read(l, value)));
    }
}

static IrNode *is_last_iteration(Lower *l, const Nest *n)
{
    IrNode *all = NULL;
    for (int i = 0; i < n->ranges.count; i++) {
        IrNode *end = lower_again(l, n->ranges.at[i].end);
        IrNode *last = lower_binary(l, IR_SUB, end, ir_number(l->b, end->type, 1));
        IrNode *one = ir_binary(l->b, IR_EQ, lower_again(l, n->indices.at[i]), last);
        all = all ? ir_binary(l->b, IR_AND, all, one) : one;
    }
    return all;
}

void lastprivates_copy_out(Lower *l, const Nest *n)
{
    IrNode *outer = l->block;
    LIST_FOR (last, n->lastprivates) {
        Value copy;
        if (last->is_counter || last->is_in_place || !lower_lookup(l, last->key, &copy)) continue;
        if (l->block == outer) team_enter_if(l, is_last_iteration(l, n));
        class_copy(l, last->original, copy, true);
    }
    lower_enter(l, outer);
}

void lastprivates_keep_counter(Lower *l, const Nest *n, int level)
{
    const Range *range = &n->ranges.at[level];
    LIST_FOR (last, n->lastprivates)
        if (last->key == range->counter)
            lower_assign(l, last->original, range_counter(l, range, range_past(l, range)));
}

void lastprivates_keep_counters(Lower *l, const Nest *n)
{
    const Team *team = team_of(l);
    bool has_counter = false;
    LIST_FOR (last, n->lastprivates) has_counter |= last->is_counter;
    if (!has_counter) return;
    IrNode *outer = l->block;
    if (n->among_threads) team_enter_if_thread(l, ir_i64(l->b, 0));
    if (n->among_teams && team->team)
        team_enter_if(l, ir_binary(l->b, IR_EQ, lower_again(l, team->team), ir_i64(l->b, 0)));
    for (int level = 0; level < n->ranges.count; level++) {
        lastprivates_keep_counter(l, n, level);
        const Range *range = &n->ranges.at[level];
        if (level + 1 < n->ranges.count)
            team_enter_if(l, lower_binary(l, IR_LT, lower_again(l, range->first),
                                          lower_again(l, range->end)));
    }
    lower_enter(l, outer);
}
