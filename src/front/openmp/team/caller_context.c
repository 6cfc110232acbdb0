/* The hidden parameters of functions that are not inlined.
 *
 * Such a function asks the device for its team and thread. Its caller passes what the device cannot
 * know: whether a nested `parallel` has put it in a team of one thread, how deeply it is nested,
 * and the limit on threads. Other languages pass zeroes, which mean a single plain `parallel`. */
#include "front/openmp/team/team.h"

#include "ir/link.h"

enum { IS_ALONE, FURTHER_LEVELS, THREAD_LIMIT, CONTEXT_COUNT };

static const char *const names[CONTEXT_COUNT] = {IR_CONTEXT "is_alone", IR_CONTEXT "further_levels",
                                                 IR_CONTEXT "thread_limit"};

static bool takes_context(const IrFunc *func)
{
    return func->params.count &&
           starts_with(func->params.at[func->params.count - 1]->name, IR_CONTEXT);
}

void context_add_parameters(Lower *l, IrFunc *func)
{
    for (int i = 0; i < CONTEXT_COUNT; i++)
        LIST_PUSH(l->arena, func->params,
                  ir_var_new(l->b, names[i], IR_VAR_FIXED, ir_type(IR_I64)));
}

void context_pass(Lower *l, IrNode *call)
{
    const Team *team = team_of(l);
    if (!takes_context(call->callee)) return;
    ir_append(l->b, call, known_or(l, team->is_alone, !team->thread));
    ir_append(l->b, call, lower_binary(l, IR_SUB, known_or(l, team->level, 0), ir_i64(l->b, 1)));
    ir_append(l->b, call, known_or(l, team->thread_limit, 0));
}

static IrNode *geometry(Lower *l, IrOp op)
{
    return ir_node(l->b, op, ir_type(IR_I64), NULL, 0);
}

static IrNode *context_parameter(Lower *l, int part)
{
    if (!takes_context(l->func)) return ir_i64(l->b, 0);
    return ir_use(l->b, l->func->params.at[l->func->params.count - CONTEXT_COUNT + part]);
}

static IrNode *unless_alone(Lower *l, IrOp op, int otherwise)
{
    IrNode *is_in_team = lower_binary(l, IR_EQ, context_parameter(l, IS_ALONE), ir_i64(l->b, 0));
    return ir_select(l->b, is_in_team, geometry(l, op), ir_i64(l->b, otherwise));
}

void context_enter(Lower *l)
{
    *team_of(l) = (Team){
        .is_exact = true,
        .team = geometry(l, IR_GROUP_ID),
        .team_count = geometry(l, IR_GROUP_COUNT),
        .thread = unless_alone(l, IR_ITEM_ID, 0),
        .thread_count = unless_alone(l, IR_ITEM_COUNT, 1),
        .thread_limit = context_parameter(l, THREAD_LIMIT),
        .active_count = geometry(l, IR_ITEM_COUNT),
        .level = lower_binary(l, IR_ADD, context_parameter(l, FURTHER_LEVELS), ir_i64(l->b, 1)),
        .is_alone = context_parameter(l, IS_ALONE),
        .may_lack_limit = true,
        .has_one_thread = true,
        .is_concurrent = true};
}

/* The nesting level alone would answer this. The thread count is tested too, because using it makes
 * the calling region run in its exact form. */
IrNode *context_is_outside_parallel(Lower *l)
{
    return lower_binary(
        l, IR_AND, lower_binary(l, IR_LT, context_parameter(l, FURTHER_LEVELS), ir_i64(l->b, 0)),
        lower_binary(l, IR_EQ, geometry(l, IR_ITEM_COUNT), ir_i64(l->b, 1)));
}
