/* The values that outlive a loop construct: lastprivate and linear variables, and the loop
 * counters. */
#include "front/openmp/team/nest.h"

static void give_counter(Lower *l, const Nest *n, int level, IrNode *index)
{
    pieces_give(l, GIVEN_COUNTER + level, range_counter(l, &n->ranges.at[level], index));
}

void nest_give_counters(Lower *l, const Nest *n, int count)
{
    for (int level = 0; level < count; level++)
        give_counter(l, n, level, lower_again(l, n->indices.at[level]));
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

void lastprivates_give_trip(Lower *l, const Nest *n)
{
    if (n->marking->has_linear) pieces_give(l, GIVEN_TRIP, trip_number(l, n));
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
    if (!piece_code(n->construct, PIECE_LAST_VALUES, 0)) return;
    IrNode *outer = l->block;
    lower_open_if(l, is_last_iteration(l, n));
    piece_copy(l, n->construct, PIECE_LAST_VALUES, 0);
    lower_enter(l, outer);
}

void lastprivates_keep_counter(Lower *l, const Nest *n, int level)
{
    if (!piece_code(n->construct, PIECE_LAST_COUNTER, level)) return;
    if (n->marking->loops.at[level].depends_on_outer) nest_give_counters(l, n, level);
    give_counter(l, n, level, range_past(l, &n->ranges.at[level]));
    piece_copy(l, n->construct, PIECE_LAST_COUNTER, level);
}

void lastprivates_keep_counters(Lower *l, const Nest *n)
{
    const Team *team = team_of(l);
    bool has_counter = false;
    for (int level = 0; level < n->ranges.count; level++)
        has_counter |= piece_code(n->construct, PIECE_LAST_COUNTER, level) != NULL;
    if (!has_counter) return;
    IrNode *outer = l->block;
    if (n->among_threads) team_enter_if_thread(l, ir_i64(l->b, 0));
    if (n->among_teams && team->team)
        lower_open_if(l, ir_binary(l->b, IR_EQ, lower_again(l, team->team), ir_i64(l->b, 0)));
    for (int level = 0; level < n->ranges.count; level++) {
        lastprivates_keep_counter(l, n, level);
        const Range *range = &n->ranges.at[level];
        if (level + 1 < n->ranges.count)
            lower_open_if(l, lower_binary(l, IR_LT, lower_again(l, range->first),
                                          lower_again(l, range->end)));
    }
    lower_enter(l, outer);
}
