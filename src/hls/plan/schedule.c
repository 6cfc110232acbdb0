/* Modulo scheduling with operator chaining.
 *
 * Each operation is placed as early as its inputs allow, and several are chained in one cycle as
 * long as their delays fit. If an operation then comes too soon after something in an earlier
 * iteration, it is held back and everything is placed again. If that does not converge, the
 * interval is too short and a longer one is tried. The search ends at the latest when the interval
 * exceeds the pipeline's depth, since iterations then no longer overlap. */
#include "hls/plan/schedule.h"

#include <limits.h>

/* Delays are in tenths of a nanosecond on an ECP5, routing included. A cycle at 80 MHz is 125 of
 * these. CYCLE is what remains after a register's own delays and the fan-out of its enable
 * signal. */
enum { CYCLE = 100, GATE = 8, MUX = 14, ROUNDS = 24, BLOCK_INTERVAL = INT_MAX / 8192 };

/* What the step needs of one resource. */
typedef struct Demand {
    const HwResource *resource;
    int uses, instances;
    LIST(int) taken; /* by cycle of the interval: how many instances are in use */
} Demand;

typedef struct Scheduler {
    Arena *arena;
    const HwMachine *machine;
    HwStep *step;
    LIST(Demand) demands;
} Scheduler;

void hw_mark_live(HwNode *node, bool across_steps)
{
    if (node->is_live) return;
    node->is_live = true;
    if (across_steps && node->op <= HW_READ && node->reg) node->reg->is_read = true;
    LIST_FOR (input, node->in)
        if (across_steps || (*input)->step == node->step) hw_mark_live(*input, across_steps);
}

HwNodes hw_loop_inputs(Arena *arena, const HwStep *loop)
{
    HwNodes inputs = {0};
    LIST_FOR (level, loop->levels) LIST_PUSH(arena, inputs, level->last);
    LIST_FOR (stream, loop->streams) {
        if ((*stream)->writes) continue;
        LIST_PUSH(arena, inputs, (*stream)->base);
        LIST_PUSH(arena, inputs, (*stream)->row_last);
        if ((*stream)->tile_depth) LIST_PUSH(arena, inputs, (*stream)->tile_last);
        if ((*stream)->tile_depth) LIST_PUSH(arena, inputs, (*stream)->pass_last);
        LIST_FOR (dimension, (*stream)->dimensions) LIST_PUSH(arena, inputs, dimension->stride);
    }
    return inputs;
}

/* The combinational delay from the node's inputs to its result, or to the register in which it
 * ends. */
static int delay_of(const HwNode *node)
{
    int carry_chain = 20 + (node->in.count ? hw_in(node, 0)->type.bits : 0) / 2;
    bool by_constant = node->in.count == 2 && hw_in(node, 1)->op == HW_CONST;
    switch (node->op) {
    case HW_READ: return node->orders.count && !node->orders.at->cycles ? MUX : 0;
    case HW_ADD:
    case HW_SUB: return 20 + node->type.bits / 2;
    case HW_LT: return carry_chain + GATE;
    case HW_EQ: return GATE * (1 + hw_bits_for(hw_in(node, 0)->type.bits) / 2);
    case HW_AND:
    case HW_OR: return by_constant ? 0 : GATE;
    case HW_XOR: return GATE;
    case HW_SELECT: return MUX + node->type.bits / 8;
    case HW_SHL:
    case HW_SHR: return MUX * (1 + hw_in(node, 1)->type.bits / 2);
    case HW_UNIT: return CYCLE - MUX - GATE;
    case HW_LOAD:
    case HW_STORE: return node->memory->is_on_chip ? 2 * MUX : CYCLE;
    case HW_TAKE:
    case HW_PUT: return CYCLE; /* their conditions decide whether the machine advances */
    case HW_TRAP:
    case HW_LEAVE:
    case HW_JUMP: return 2 * GATE;
    default: return 0;
    }
}

/* The time within its ready stage at which the node's result is stable. */
static int settling_time(const HwNode *node, int start)
{
    if (node->op == HW_LOAD) return node->memory->is_on_chip ? 58 : 85;
    if (node->op == HW_UNIT || node->op == HW_TAKE) return 0;
    return start + delay_of(node);
}

static bool is_in_step(const HwNode *input, const HwNode *user)
{
    return input->step == user->step && input->is_live;
}

static void sort_from(Scheduler *s, HwNode *node, HwNodes *sorted, int visit)
{
    if (node->visit == visit) return;
    node->visit = visit;
    LIST_FOR (input, node->in)
        if (node->op != HW_CARRY && is_in_step(*input, node)) sort_from(s, *input, sorted, visit);
    LIST_FOR (order, node->orders)
        if (!order->distance && is_in_step(order->from, node))
            sort_from(s, order->from, sorted, visit);
    LIST_PUSH(s->arena, *sorted, node);
}

static Demand *demand_for(Scheduler *s, const HwResource *resource)
{
    LIST_FOR (demand, s->demands)
        if (demand->resource == resource) return demand;
    LIST_PUSH(s->arena, s->demands, {resource});
    return &s->demands.at[s->demands.count - 1];
}

/* Gives each resource enough instances for this interval. Returns NULL, or a resource of which
 * there cannot be that many. */
static const HwResource *allocate_instances(Scheduler *s, int interval)
{
    int multipliers = hw_multipliers(s->machine, NULL);
    const HwResource *over_budget = NULL;
    LIST_FOR (demand, s->demands) {
        const HwResource *resource = demand->resource;
        int needed = (demand->uses + interval - 1) / interval;
        if (resource->most && needed > resource->most) return resource;
        demand->instances = needed > resource->count ? needed : resource->count;
        int added = (demand->instances - resource->count) * resource->unit.multipliers;
        multipliers += added;
        if (added && needed > 1) over_budget = resource;
    }
    return multipliers > s->machine->multipliers ? over_budget : NULL;
}

static void take_instance(Scheduler *s, HwNode *node)
{
    Demand *demand = demand_for(s, node->resource);
    for (;; node->stage++) {
        int cycle = node->stage % s->step->interval;
        while (demand->taken.count <= cycle) LIST_PUSH(s->arena, demand->taken, 0);
        if (demand->taken.at[cycle] == demand->instances) continue;
        node->instance = demand->taken.at[cycle]++;
        return;
    }
}

static void place(Scheduler *s, HwNode *node)
{
    int stage = node->earliest, start = 0;
    LIST_FOR (order, node->orders)
        if (!order->distance && is_in_step(order->from, node) &&
            order->from->stage + order->cycles > stage)
            stage = order->from->stage + order->cycles;
    LIST_FOR (input, node->in) {
        if (node->op == HW_CARRY || !is_in_step(*input, node)) continue;
        int ready = hw_ready_stage(*input);
        if (ready > stage) start = 0;
        if (ready > stage) stage = ready;
        if (ready == stage && (*input)->settled > start) start = (*input)->settled;
    }
    bool overruns = start > 0 && start + delay_of(node) > CYCLE;
    node->stage = stage + overruns;
    if (node->resource) take_instance(s, node);
    node->settled = settling_time(node, node->stage == stage ? start : 0);
}

static bool hold_back(HwNode *node, int earliest)
{
    if (node->stage >= earliest) return false;
    if (earliest > node->earliest) node->earliest = earliest;
    return true;
}

/* Whether the node comes too soon after an earlier iteration. If so, it is held back in the next
 * round. */
static bool is_too_early(HwNode *node, int interval)
{
    bool too_early = false;
    if (node->op == HW_CARRY && is_in_step(hw_in(node, 0), node)) {
        const HwNode *source = hw_in(node, 0);
        int ready = hw_ready_stage(source) + (source->op != HW_UNIT);
        too_early = hold_back(node, ready - (int)node->number * interval);
    }
    LIST_FOR (order, node->orders)
        if (order->distance && is_in_step(order->from, node))
            too_early |=
                hold_back(node, order->from->stage + order->cycles - order->distance * interval);
    return too_early;
}

/* Schedules the step with its current interval. Returns NULL, or a node for which that is too
 * short. */
static const HwNode *try_interval(Scheduler *s)
{
    HwStep *step = s->step;
    const HwNode *culprit = NULL;
    LIST_FOR (node, step->nodes) (*node)->earliest = 0;
    for (int round = 0; round < ROUNDS; round++) {
        LIST_FOR (demand, s->demands) demand->taken.count = 0;
        LIST_FOR (node, step->nodes) place(s, *node);
        culprit = NULL;
        LIST_FOR (node, step->nodes) {
            if ((*node)->op == HW_LEAVE && (*node)->stage >= step->interval) return *node;
            if (is_too_early(*node, step->interval) && !culprit) culprit = *node;
        }
        if (!culprit) break;
    }
    return culprit;
}

static const char *explain(Arena *arena, const HwNode *culprit)
{
    if (culprit->op == HW_LEAVE) return "the test that ends the loop";
    if (culprit->resource)
        return arena_printf(arena, "a dependence through '%s'", culprit->memory->name);
    return arena_printf(arena, "the recurrence of '%s'", culprit->name);
}

static void find_interval(Scheduler *s)
{
    HwStep *step = s->step;
    int least = step->asked_interval > 1 ? step->asked_interval : 1;
    if (least > 1) step->limit = "its pragma";
    for (step->interval = least;; step->interval += 1 + step->interval / 32) {
        const HwResource *scarce = allocate_instances(s, step->interval);
        const HwNode *culprit = scarce ? NULL : try_interval(s);
        if (!scarce && !culprit) return;
        step->limit = scarce ? scarce->name : explain(s->arena, culprit);
    }
}

/* Moves logic whose result is wider than its inputs, such as an address computation, to just before
 * its first use. The pipeline's registers then carry the narrow inputs and not the wide result. */
static void sink_wide_logic(HwStep *step)
{
    /* From here on, `earliest` holds the stage in which each node is first used. */
    LIST_FOR (node, step->nodes) (*node)->earliest = INT_MAX;
    LIST_FOR (node, step->nodes)
        if ((*node)->op == HW_CARRY && is_in_step(hw_in(*node, 0), *node))
            hw_in(*node, 0)->earliest = 0;
    for (int i = step->nodes.count; i-- > 0;) {
        HwNode *node = step->nodes.at[i];
        int input_bits = 0;
        LIST_FOR (input, node->in) input_bits += is_in_step(*input, node) ? (*input)->type.bits : 0;
        bool is_logic = node->op >= HW_ADD && node->op <= HW_SCALE;
        if (is_logic && input_bits <= node->type.bits && node->earliest - 1 > node->stage &&
            node->earliest != INT_MAX)
            node->stage = node->earliest - 1;
        LIST_FOR (input, node->in)
            if (is_in_step(*input, node) && node->stage < (*input)->earliest)
                (*input)->earliest = node->stage;
    }
}

static void count_stages(HwStep *step)
{
    step->stages = step->is_loop ? step->interval : 1;
    LIST_FOR (each, step->nodes) {
        const HwNode *node = *each;
        int last = hw_ready_stage(node);
        if (node->op == HW_STORE && !node->memory->is_on_chip) last++; /* to update the cache */

        /* The registers that carry a value to a later iteration are loaded when the value's own
         * iteration passes their stage, so the pipeline must be long enough to have that stage. */
        if (node->op == HW_CARRY && step->interval > 1)
            last += (int)node->number * step->interval - 1;
        if (last >= step->stages) step->stages = last + 1;
    }
    LIST_FOR (node, step->nodes)
        if ((*node)->at_end) (*node)->stage = step->stages - 1;
}

void hw_schedule(Arena *arena, const HwMachine *machine, HwStep *step)
{
    Scheduler s = {arena, machine, step};
    HwNodes sorted = {0};
    LIST_FOR (node, step->nodes)
        if ((*node)->is_live) sort_from(&s, *node, &sorted, 1);
    step->nodes = sorted;
    LIST_FOR (node, sorted)
        if ((*node)->resource) demand_for(&s, (*node)->resource)->uses++;
    if (step->is_loop) {
        find_interval(&s);
        sink_wide_logic(step);
    } else {
        step->interval = BLOCK_INTERVAL;
        allocate_instances(&s, step->interval);
        try_interval(&s);
    }
    count_stages(step);
}

void hw_reserve(const HwStep *step)
{
    LIST_FOR (node, step->nodes)
        if ((*node)->resource && (*node)->instance >= (*node)->resource->count)
            (*node)->resource->count = (*node)->instance + 1;
}

int hw_multipliers(const HwMachine *machine, const HwStep *step)
{
    int total = 0;
    LIST_FOR (unit, machine->units) {
        int count = (*unit)->count;
        for (int i = 0; step && i < step->nodes.count; i++)
            if (step->nodes.at[i]->resource == *unit && step->nodes.at[i]->instance >= count)
                count = step->nodes.at[i]->instance + 1;
        total += count * (*unit)->unit.multipliers;
    }
    return total;
}
