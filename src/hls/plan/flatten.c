/* Flattens a loop nest into one pipelined loop. Its counters become levels, which count like the
 * wheels of an odometer. An empty inner loop still takes one iteration, in which nothing inside it
 * takes effect. */
#include "hls/plan/lower.h"

#include "opt/analysis/effects.h"

HwPosition hw_enter_setup(HwLowering *l, int loop)
{
    HwPosition saved = {l->g.step, l->when, l->loop};
    l->g.step = l->g.setup;
    l->when = loop < 0 ? hw_const(&l->g, 1) : hw_and(&l->g, l->loops[0].runs, l->loops[loop].runs);
    l->loop = -1;
    return saved;
}

void hw_leave_setup(HwLowering *l, HwPosition saved)
{
    l->g.step = saved.step;
    l->when = saved.when;
    l->loop = saved.loop;
}

int hw_lane_count(const HwLowering *l, int loop)
{
    return loop < 0 ? 1 : hw_lane_count(l, loop - 1) * l->config.lanes[loop];
}

int hw_lane_number(const HwLowering *l, int loop)
{
    return loop < 0 ? 0 : hw_lane_number(l, loop - 1) * l->config.lanes[loop] + l->lane[loop];
}

void hw_choose_lane(HwLowering *l, int loop, int number)
{
    l->loop = loop;
    for (int d = loop; d >= 0; number /= l->config.lanes[d--])
        l->lane[d] = number % l->config.lanes[d];
}

static int interleave_of(const HwLowering *l, int loop)
{
    return loop == l->config.interleaved_loop ? l->config.interleave : 1;
}

/* The predicate that this lane of loop d has an iteration to run. */
static HwNode *exists(HwLowering *l, int d, int lane)
{
    HwGraph *g = &l->g;
    const HwLoop *loop = &l->loops[d];
    HwNode *runs = d == 0 ? hw_const(g, 1) : loop->runs; /* the setup skips an empty nest */
    if (lane == 0 && (interleave_of(l, d) == 1 || l->nest->threaded)) return runs;
    HwNode *further = hw_sub(g, HW_I64, loop->last, loop->elapsed);
    return hw_and(g, runs, hw_not(g, hw_less(g, further, hw_const(g, lane))));
}

HwNode *hw_lane_exists(HwLowering *l, int outer)
{
    HwNode *all = hw_const(&l->g, 1);
    for (int d = outer + 1; d <= l->loop; d++) all = hw_and(&l->g, all, exists(l, d, l->lane[d]));
    return all;
}

HwNode *hw_predicate(HwLowering *l)
{
    return hw_and(&l->g, l->when, hw_lane_exists(l, -1));
}

HwNode *hw_level_is(HwLowering *l, HwOp first_or_last, int level)
{
    return hw_shared(&l->g, HW_BIT, (HwNode){first_or_last, .span = {0, 1}, .number = level});
}

HwNode *hw_level_times(HwLowering *l, HwType type, int level, HwNode *stride)
{
    const HwLevel *counter = &l->pipeline->levels.at[level];
    HwNode index = {.type = counter->last->type, .span = {0, counter->last->span.most}};
    HwSpan span = hw_product_span(&index, stride);
    HwNode *node = hw_shared(
        &l->g, type, (HwNode){HW_INDEX, .span = span, .number = level, .in = HW_INPUTS(stride)});
    if (node->op == HW_INDEX && !node->name)
        node->name = arena_printf(l->g.arena, "%s_offset", counter->name);
    return node;
}

HwNode *hw_side_runs(HwLowering *l, int loop, HwSide side)
{
    HwNode *turn = hw_const(&l->g, 1);
    for (int i = l->pipeline->levels.count; i-- > 0;)
        if (l->pipeline->levels.at[i].loop > loop)
            turn = hw_and(&l->g, turn, hw_level_is(l, side == HW_BEFORE ? HW_FIRST : HW_LAST, i));
    return turn;
}

static void add_level(HwLowering *l, int d, int64_t step, HwNode *last, int64_t typical_trips)
{
    if (hw_is(last, 0)) return;
    double trips = last->op == HW_CONST ? hw_roughly(last->span.most) + 1 : (double)typical_trips;
    LIST_PUSH(l->g.arena, l->pipeline->levels,
              {l->nest->loops[d]->var->name, d, step, last, trips});
}

static void measure_loop(HwLowering *l, int d)
{
    HwGraph *g = &l->g;
    const IrNode *source = l->nest->loops[d];
    HwLoop *loop = &l->loops[d];
    HwNode *zero = hw_const(g, 0);
    *loop = (HwLoop){.first = zero, .runs = hw_const(g, 1), .last = zero, .elapsed = zero};
    if (source->op != IR_FOR) return;

    loop->first = hw_lower_scalar(l, ir_kid(source, 0));
    HwNode *end = hw_lower_scalar(l, ir_kid(source, 1));
    loop->runs = hw_less(g, loop->first, end);
    if (d > 1) loop->runs = hw_and(g, loop->runs, l->loops[d - 1].runs);
    HwInt most = end->span.most - loop->first->span.least - 1;
    HwSpan span = {0, most < 0 ? 0 : most > INT64_MAX ? INT64_MAX : most};
    HwNode *last = hw_sub(g, HW_I64, hw_sub(g, HW_I64, end, loop->first), hw_const(g, 1));
    last = hw_within(g, last, span);
    loop->last = d == 0 ? last : hw_select(g, loop->runs, last, zero);

    int64_t step = (int64_t)l->config.lanes[d] * interleave_of(l, d);
    g->is_addressing = true;
    add_level(l, d, step, hw_divide(g, IR_DIV, HW_I64, loop->last, hw_const(g, step)),
              ceil_div(range_typical_trips(source), step));
    g->is_addressing = false;
}

static void make_levels(HwLowering *l)
{
    HwPosition saved = hw_enter_setup(l, -1);
    for (int d = 0; d < l->nest->depth; d++) measure_loop(l, d);
    int turns = l->config.interleave, interleaved = l->config.interleaved_loop;
    HwNode *last_turn = hw_const(&l->g, turns - 1);
    if (l->nest->threaded)
        hw_bind(l, l->nest->threaded->turns, (HwNode *[]){hw_const(&l->g, turns)});
    else
        add_level(l, interleaved, l->config.lanes[interleaved], last_turn, turns);
    hw_leave_setup(l, saved);

    for (int i = 0; i < l->pipeline->levels.count; i++) {
        const HwLevel *level = &l->pipeline->levels.at[i];
        HwNode *moved = hw_level_times(l, HW_I64, i, hw_const(&l->g, level->step));
        l->loops[level->loop].elapsed = hw_add(&l->g, HW_I64, l->loops[level->loop].elapsed, moved);
    }
    for (int d = 0; d < l->nest->depth; d++)
        l->loops[d].is_exact = hw_is(exists(l, d, l->config.lanes[d] - 1), 1);
}

static void bind_counter(HwLowering *l, int d)
{
    const IrVar *counter = l->nest->loops[d]->var;
    if (!counter) return;
    HwType type = hw_type_of(counter->type);
    HwNode *start = hw_add(&l->g, type, l->loops[d].first, hw_const(&l->g, l->lane[d]));
    hw_bind(l, counter, (HwNode *[]){hw_add(&l->g, type, l->loops[d].elapsed, start)});
}

static bool declares_value(const IrNode *statement)
{
    return statement->op == IR_LET || statement->op == IR_DECLARE || statement->op == IR_ATOMIC;
}

static void lower_loop(HwLowering *l, int d)
{
    IrNodes body = ir_body(l->nest->loops[d])->kids;
    bool is_innermost = d + 1 == l->nest->depth;
    int inner = 0, lanes = hw_lane_count(l, d);
    while (inner < body.count && (is_innermost || body.at[inner] != l->nest->loops[d + 1])) inner++;

    for (int lane = 0; lane < lanes; lane++) {
        hw_choose_lane(l, d, lane);
        HwNode *turn = l->when = hw_side_runs(l, d, HW_BEFORE);
        bind_counter(l, d);
        for (int i = 0; i < inner; i++) hw_lower_statement(l, body.at[i]);
        for (int i = 0; i < inner && !is_innermost; i++)
            if (declares_value(body.at[i])) hw_begin_carry(l, body.at[i]->var, turn);
    }
    if (is_innermost) return;
    lower_loop(l, d + 1);
    for (int lane = 0; lane < lanes; lane++) {
        hw_choose_lane(l, d, lane);
        for (int i = 0; i < inner; i++)
            if (declares_value(body.at[i])) hw_end_carry(l, body.at[i]->var);
        l->when = hw_side_runs(l, d, HW_AFTER);
        for (int i = inner + 1; i < body.count; i++) hw_lower_statement(l, body.at[i]);
    }
}

/* Any exit ends the loop. Each label has a register that tells the next step whether the loop was
 * left by an exit to it. */
static void leave_by_exits(HwLowering *l)
{
    HwGraph *g = &l->g;
    HwNode *any = hw_const(g, 0);
    LIST_FOR (exit, l->exits) {
        HwRegister *taken = hw_registers_of(l->kernel, exit->label);
        hw_effect(g, (HwNode){HW_WRITE, .in = HW_INPUTS(exit->when), .reg = taken});
        any = hw_or(g, any, exit->when);
    }
    if (!hw_is(any, 0)) hw_effect(g, (HwNode){HW_LEAVE, .in = HW_INPUTS(any)});
}

HwLowering *hw_lower_nest(Arena *arena, HwKernel *kernel, const HwNest *nest, HwConfig config)
{
    HwLowering *l = hw_lowering_new(arena, kernel, nest->loops[0]->place);
    l->nest = nest;
    l->config = config;
    l->g.setup = l->g.step;
    l->g.setup->next = l->g.step = l->pipeline = NEW(arena, HwStep);
    *l->pipeline = (HwStep){.place = l->g.place,
                            .repeats = true,
                            .is_loop = true,
                            .is_counted = nest->loops[0]->op == IR_FOR,
                            .loops = nest->threaded ? 2 : nest->depth,
                            .is_threaded = nest->threaded != NULL,
                            .asked_interval = nest->loops[nest->depth - 1]->hints.interval,
                            .lanes = hw_lane_count(l, nest->depth - 1),
                            .interleave = config.interleave};
    make_levels(l);
    hw_plan_streams(l);
    lower_loop(l, 0);
    l->loop = -1;
    hw_save_variables(l);
    leave_by_exits(l);
    hw_order_iterations(l);
    hw_finish_streams(l);
    return l;
}
