/* A greedy search over configurations. Each candidate is built and scheduled, which gives its
 * initiation interval and its size exactly, and its memory traffic roughly. The search starts from
 * the plain pipeline, and moves to the best neighbour, with more lanes or another interleaving, for
 * as long as that pays and fits. */
#include "hls/plan/explore.h"

#include "hls/plan/schedule.h"

#include <math.h>

enum {
    START_CYCLES = 16, /* from a request to a stream's first element, on top of memory's latency */
    STEP_CYCLES = 4,   /* the overhead of the blocks before and after a loop */
    MOST_LANES = 64,   /* of one loop */
    MOST_ASKED_LANES = 1024,
    MOST_TURNS = 128,

    /* A loop may have this many streams, and one more for every MULTIPLIERS_PER_STREAM multipliers,
     * since each row of multipliers needs a stream of its own. */
    MOST_STREAMS = 40,

    MULTIPLIERS_PER_STREAM = 32,
    STREAM_SIZE = 100, /* a stream takes as much logic as this many operations */

    WIDE_BITS = 16, /* an operation narrower than this counts as a fraction of one */

    /* Lanes may grow a loop to this many operations, and this many more for each multiplier. */
    MOST_OPERATIONS = 450,
    OPERATIONS_PER_MULTIPLIER = 12,
};

/* More hardware must save at least this share of the cycles. */
static const double WORTHWHILE = 0.2;

/* A configuration, and the estimate of how it performs. */
typedef struct Trial {
    HwConfig config;
    double cycles, iterations; /* `cycles` is HUGE_VAL if it does not fit the board */
    int interval, size;
    bool waits_for_memory; /* its streams take longer than its iterations */
    int multipliers;       /* how many multiplications it starts in a cycle */
} Trial;

typedef struct Search {
    HwKernel *kernel;
    const HwNest *nest;
    bool repeats;
} Search;

static int memory_cycles(const Search *s)
{
    return s->kernel->machine->latency_cycles + START_CYCLES;
}

static HwLowering *build(Arena *arena, const Search *s, HwConfig config)
{
    HwLowering *l = hw_lower_nest(arena, s->kernel, s->nest, config);
    LIST_FOR (node, l->pipeline->nodes)
        if (hw_is_effect(*node)) hw_mark_live(*node, false);
    hw_schedule(arena, s->kernel->machine, l->pipeline);
    return l;
}

static int64_t stream_ram_bytes(const HwMachine *machine, const HwStep *loop)
{
    int64_t bytes = 0;
    LIST_FOR (each, loop->streams) {
        const HwStream *stream = *each;
        bytes += (int64_t)stream->depth_beats * machine->beat_bytes;
        bytes += (int64_t)(stream->rows - 1) * stream->line * stream->element_bytes;
        bytes += (int64_t)stream->tile_depth * stream->element_bytes;
    }
    return bytes;
}

/* Estimates the stall cycles that one access through a port adds to each iteration. A loop that
 * runs several times is likely to find some of its data still in the cache. */
static double stall_cycles(const Search *s, const HwLowering *l, const HwAccess *access)
{
    const HwSite *site = access->site;
    if (!site || access->node->memory->is_on_chip || !access->node->is_live) return 0;
    int64_t stride = 0;
    bool is_regular =
        site->address.is_affine && poly_is_constant(site->address.strides[site->loop], &stride);
    double share = is_regular ? fmin(fabs((double)stride) / HW_CACHE_LINE_BYTES, 1) : 0.05;
    if (site->address.is_affine && !is_regular) share = 1;
    if (access->node->op == HW_STORE) return is_regular ? fmin(16 * share, 4) : 2;
    LIST_FOR (level, l->pipeline->levels)
        if (level->loop > site->loop) share /= level->typical_trips;
    double miss_cycles =
        memory_cycles(s) + HW_CACHE_LINE_BYTES / fmin(l->g.machine->beat_bytes, 16);
    return miss_cycles * share * (s->repeats || s->nest->depth > 1 ? 0.25 : 1);
}

const char *hw_unroll_obstacle(const HwMachine *machine, const HwNest *nest, int loop)
{
    int asked = nest->loops[loop]->hints.unroll;
    if (asked == IR_UNROLL_UNKNOWN) return "the pragma's count is not a plain number";
    if (!nest->runs_to_end) return "it is not a counted loop that always runs to its end";
    if (loop + 1 < nest->depth && !hw_loop_is_independent(nest->loops[loop]))
        return "it holds other loops, and its iterations depend on each other";
    if (asked == IR_UNROLL_FULLY)
        return "its length is too large or changes; give the pragma a count";
    int64_t lanes = asked;
    for (int d = loop + 1; d < nest->depth; d++)
        if (nest->loops[d]->hints.unroll && !hw_unroll_obstacle(machine, nest, d))
            lanes *= nest->loops[d]->hints.unroll;
    return lanes > min64(machine->max_lanes, MOST_ASKED_LANES) ? "the board has too few lanes"
                                                               : NULL;
}

/* The lanes that a pragma fixes for that loop, or 0. */
static int asked_lanes(const Search *s, int d)
{
    return hw_unroll_obstacle(s->kernel->machine, s->nest, d) ? 0 : s->nest->loops[d]->hints.unroll;
}

/* Whether this is the smallest configuration that the source and its pragmas allow. That one is
 * built however many operations it has. */
static bool is_plain(const Search *s, HwConfig config)
{
    for (int d = 0; d < s->nest->depth; d++)
        if (config.lanes[d] > max64(asked_lanes(s, d), 1)) return false;
    return config.interleave == 1 || s->nest->threaded;
}

static int operations_in(const HwStep *loop)
{
    int bits = 0;
    LIST_FOR (each, loop->nodes) {
        const HwNode *node = *each;
        if (node->op == HW_SLICE || node->op == HW_SCALE || node->op == HW_PART) continue;
        bool is_logic = node->op >= HW_ADD && node->op <= HW_SELECT;
        const HwNode *widest = node->op == HW_EQ || node->op == HW_LT ? hw_in(node, 0) : node;
        bits += is_logic ? (int)min64(widest->type.bits, WIDE_BITS) : WIDE_BITS;
    }
    return bits / WIDE_BITS;
}

static bool fits(const Search *s, const HwLowering *l, int own_multipliers)
{
    const HwMachine *machine = s->kernel->machine;
    const HwStep *loop = l->pipeline;
    if (loop->streams.count > MOST_STREAMS + own_multipliers / MULTIPLIERS_PER_STREAM ||
        (loop->streams.count && stream_ram_bytes(machine, loop) > machine->free_ram_bytes / 2))
        return false;
    int multipliers = hw_multipliers(machine, loop);
    int most =
        MOST_OPERATIONS + OPERATIONS_PER_MULTIPLIER * (int)min64(own_multipliers, multipliers);
    return is_plain(s, l->config) ||
           (operations_in(loop) <= most && multipliers <= machine->multipliers &&
            loop->lanes <= machine->max_lanes);
}

static Trial estimate(const Search *s, const HwLowering *l)
{
    const HwStep *loop = l->pipeline;
    Trial trial = {l->config, .iterations = 1, .interval = loop->interval,
                   .size = loop->nodes.count};
    LIST_FOR (level, loop->levels) trial.iterations *= level->typical_trips;
    double each = loop->interval, waiting = 0;
    LIST_FOR (access, l->accesses) each += stall_cycles(s, l, access);
    LIST_FOR (stream, loop->streams) {
        double cycles = memory_cycles(s) * ((*stream)->memory->is_written && s->repeats ? 2 : 1);
        if (!(*stream)->writes || (*stream)->memory->read_ports.count)
            waiting = fmax(waiting, cycles);
        trial.size += STREAM_SIZE;
    }
    double traffic = fmax(fmax(l->read_cycles, l->write_cycles), l->fetch_cycles);
    trial.waits_for_memory = traffic > trial.iterations * each;
    trial.cycles = fmax(trial.iterations * each + l->fill_cycles, traffic) + waiting +
                   loop->stages + STEP_CYCLES;

    int own_multipliers = 0;
    LIST_FOR (node, loop->nodes)
        if ((*node)->op == HW_UNIT) own_multipliers += (*node)->resource->unit.multipliers;
    trial.multipliers = (int)ceil_div(own_multipliers, loop->interval);
    if (!fits(s, l, own_multipliers)) trial.cycles = HUGE_VAL;
    return trial;
}

static Trial try_once(const Search *s, HwConfig config)
{
    Arena *scratch = arena_new();
    Trial trial = estimate(s, build(scratch, s, config));
    arena_free(scratch);
    return trial;
}

/* Keeps the faster trial, or the smaller if the two are about as fast. */
static void keep_better(Trial *best, Trial other)
{
    bool is_close = fabs(other.cycles - best->cycles) < 0.05 * fmin(other.cycles, best->cycles);
    if (is_close ? other.size < best->size : other.cycles < best->cycles) *best = other;
}

/* If memory cannot keep up with the configuration, this also tries it with tiles, at the largest of
 * a few sizes that fits. */
static Trial try_config(const Search *s, HwConfig config)
{
    enum { SIZES = 3, SIZE_RATIO = 8 };
    const HwMachine *machine = s->kernel->machine;
    config.tile_bytes = 0;
    Trial best = try_once(s, config);
    if (!best.waits_for_memory || best.cycles == HUGE_VAL || s->nest->depth == 1) return best;
    config.tile_bytes = machine->free_ram_bytes / 2;
    for (int i = 0; i < SIZES; i++, config.tile_bytes /= SIZE_RATIO) {
        Trial tiled = try_once(s, config);
        keep_better(&best, tiled);
        if (tiled.cycles != HUGE_VAL) break;
    }
    return best;
}

static Trial plain_config(const Search *s)
{
    HwConfig config = {.interleave = 1, .streams = true};
    for (int d = 0; d < HW_MAX_LOOPS; d++)
        config.lanes[d] = d < s->nest->depth ? (int)max64(asked_lanes(s, d), 1) : 1;
    Trial best = try_config(s, config);
    config.streams = false;
    if (s->repeats || best.cycles == HUGE_VAL) keep_better(&best, try_config(s, config));
    return best;
}

static Trial best_neighbour(const Search *s, HwConfig from)
{
    Trial best = {.cycles = HUGE_VAL};
    for (int d = s->nest->depth; d-- > 0;) {
        bool is_innermost = d + 1 == s->nest->depth;
        if (!is_innermost && !hw_loop_is_independent(s->nest->loops[d])) continue;
        int64_t trips = range_typical_trips(s->nest->loops[d]);
        HwConfig wider = from;
        wider.lanes[d] *= 2;
        if (wider.lanes[d] <= MOST_LANES && from.lanes[d] < trips && !asked_lanes(s, d))
            keep_better(&best, try_config(s, wider));
        for (int turns = 2; turns <= 64 && !is_innermost; turns *= 2) {
            HwConfig interleaved = from;
            interleaved.interleaved_loop = d;
            interleaved.interleave = turns;
            bool is_new = d != from.interleaved_loop || turns != from.interleave;
            if (is_new && turns * from.lanes[d] < 2 * trips && turns <= 4 * from.interleave + 4)
                keep_better(&best, try_config(s, interleaved));
        }
    }
    return best;
}

/* Adjusts the interleave, by at most a factor of two, so that it wastes the fewest turns at the end
 * of its loop. */
static HwConfig with_least_padding(const Search *s, HwConfig config)
{
    int d = config.interleaved_loop, around = config.interleave;
    int64_t sets = ceil_div(range_typical_trips(s->nest->loops[d]), config.lanes[d]);
    int64_t least = INT64_MAX;
    for (int turns = 2 * around; around > 1 && turns > around / 2; turns--) {
        if (ceil_div(sets, turns) * turns >= least) continue;
        least = ceil_div(sets, turns) * turns;
        config.interleave = turns;
    }
    return config;
}

/* Doubling the lanes can leave almost half of the multipliers idle. This tries the lane counts in
 * between, for the innermost unrolled loop and the loop around it. */
static Trial fill_budget(const Search *s, Trial from)
{
    enum { TRIES = 3 };
    int inner = s->nest->depth - 1, lanes = 1;
    while (inner > 0 && from.config.lanes[inner] == 1) inner--;
    int outer = inner > 0 && hw_loop_is_independent(s->nest->loops[inner - 1]) ? inner - 1 : -1;
    if (outer >= 0 && asked_lanes(s, outer)) outer = -1;
    for (int d = 0; d < s->nest->depth; d++) lanes *= from.config.lanes[d];
    int budget = s->kernel->machine->multipliers, rows = outer < 0 ? 1 : from.config.lanes[outer];
    Trial best = {.cycles = HUGE_VAL};
    if (lanes == 1 || asked_lanes(s, inner) || 2 * from.multipliers <= budget) return best;

    int room = from.config.lanes[inner] * rows * budget / from.multipliers;
    for (int r = rows; r <= (outer < 0 ? 1 : 2 * rows + 1); r++)
        for (int fewer = 0; fewer < TRIES && room / r - fewer > 0; fewer++) {
            HwConfig config = from.config;
            config.lanes[inner] = (int)min64(room / r - fewer, MOST_LANES);
            if (outer >= 0) config.lanes[outer] = r;
            keep_better(&best, try_config(s, with_least_padding(s, config)));
        }
    return best;
}

static bool pays(Trial next, Trial now)
{
    return next.cycles <= (1 - WORTHWHILE) * now.cycles;
}

/* Finds the fewest threads that give the shortest initiation interval. */
static Trial best_thread_count(const Search *s, Trial best)
{
    HwConfig config = best.config;
    config.interleave = MOST_TURNS;
    int shortest = try_once(s, config).interval;
    for (config.interleave = 2; best.interval > shortest && config.interleave <= MOST_TURNS;
         config.interleave += 1 + config.interleave / 8)
        best = try_once(s, config);
    return best;
}

static Trial best_config(const Search *s)
{
    Trial best = plain_config(s);
    if (s->nest->threaded) return best_thread_count(s, best);
    if (s->kernel->machine->module->as_written || !s->nest->runs_to_end) return best;
    for (Trial next; pays(next = best_neighbour(s, best.config), best);) best = next;
    Trial fuller = fill_budget(s, best);
    return pays(fuller, best) ? fuller : best;
}

static Trial best_for(HwKernel *kernel, IrNode *loop)
{
    Arena *scratch = arena_new();
    HwNest nest;
    hw_find_nest(scratch, kernel->pointers, loop, &nest);
    nest.threaded = hw_threaded_loop_at(kernel->threaded_loops, loop);
    Trial best = best_config(&(Search){kernel, &nest, true});
    arena_free(scratch);
    return best;
}

/* In a flattened nest, every iteration is as slow as the slowest statement of any loop requires. It
 * can then be faster to pipeline only the inner loops. */
static bool is_better_unflattened(const Search *s, Trial whole)
{
    if (whole.cycles < 1.5 * whole.iterations + 2 * memory_cycles(s) || asked_lanes(s, 0) > 1)
        return false;
    double cycles = best_for(s->kernel, s->nest->loops[1]).cycles + STEP_CYCLES;
    return cycles * (double)range_typical_trips(s->nest->loops[0]) <
           (1 - WORTHWHILE) * whole.cycles;
}

/* In the multithreaded form, every inner iteration has the interval that the whole outer body
 * needs. */
bool hw_multithreading_pays(HwKernel *kernel, const HwThreadedLoop *threaded)
{
    enum { UNCOUNTED_TRIPS = 16 };
    bool is_counted = threaded->inner->op == IR_FOR;
    double trips = is_counted ? (double)range_typical_trips(threaded->inner) : UNCOUNTED_TRIPS;
    Trial apart = best_for(kernel, threaded->inner);
    double cycles = apart.cycles + STEP_CYCLES + (is_counted ? 0 : trips * apart.interval);
    return trips * best_for(kernel, threaded->loop).interval <= (1 - WORTHWHILE) * cycles;
}

HwLowering *hw_pipeline_for(HwKernel *kernel, IrNode *loop, bool repeats)
{
    HwMachine *machine = kernel->machine;
    HwNest *nest = NEW(machine->arena, HwNest);
    if (!hw_find_nest(machine->arena, kernel->pointers, loop, nest)) return NULL;
    if (nest->depth > 1 && machine->module->as_written) return NULL;
    nest->threaded = hw_threaded_loop_at(kernel->threaded_loops, loop);
    Search s = {kernel, nest, repeats};
    Trial best = best_config(&s);
    if (nest->depth > 1 && is_better_unflattened(&s, best)) return NULL;

    HwLowering *l = build(machine->arena, &s, best.config);
    hw_reserve(l->pipeline);
    machine->free_ram_bytes -= stream_ram_bytes(machine, l->pipeline);
    return l;
}
