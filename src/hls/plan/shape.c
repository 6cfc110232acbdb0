/* A search over shapes. Each candidate is built and scheduled, which gives its interval and size
 * exactly and its traffic roughly. From the plain pipeline it takes the best step, more lanes or
 * interleaving, for as long as one pays and fits. */
#include "hls/plan/shape.h"

#include "hls/plan/schedule.h"

#include <math.h>

enum {
    START_CYCLES = 16, /* from a request to a stream's first element, besides memory's latency */
    STEP_CYCLES = 4,   /* of the steps around a loop */
    MOST_LANES = 64,   /* of one loop */
    MOST_ASKED_LANES = 1024,
    MOST_TURNS = 128,
    MOST_STREAMS = 40, /* and one more for so many multipliers, whose rows each need their own: */
    MULTIPLIERS_PER_STREAM = 32,
    STREAM_SIZE = 100, /* the operations that take as much logic as a stream */

    WIDE_BITS = 16, /* a narrower operation counts as a part of one */

    /* Lanes may grow a loop to this many operations, and this many more for each multiplier. */
    MOST_OPERATIONS = 450,
    OPERATIONS_PER_MULTIPLIER = 12,
};

/* More hardware must save at least this share of the cycles. */
static const double WORTHWHILE = 0.2;

typedef struct Trial {
    HwShape shape;
    double cycles, iterations; /* HUGE_VAL cycles if it does not fit */
    int interval, size;
    bool waits_for_memory; /* its streams take longer than its iterations */
    int multipliers;       /* products that it starts in a cycle */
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

static HwLowering *build(Arena *arena, const Search *s, HwShape shape)
{
    HwLowering *l = hw_lower_nest(arena, s->kernel, s->nest, shape);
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

/* The stalls that one access through a port costs in each iteration, at a guess. A loop that runs
 * again is likely to find some of its data still in the cache. */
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

/* The source asks for no less than this shape, so it is built whatever its size. */
static bool is_plain(const Search *s, HwShape shape)
{
    for (int d = 0; d < s->nest->depth; d++)
        if (shape.lanes[d] > max64(asked_lanes(s, d), 1)) return false;
    return shape.interleave == 1 || s->nest->rotation;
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
    return is_plain(s, l->shape) ||
           (operations_in(loop) <= most && multipliers <= machine->multipliers &&
            loop->lanes <= machine->max_lanes);
}

static Trial judge(const Search *s, const HwLowering *l)
{
    const HwStep *loop = l->pipeline;
    Trial trial = {l->shape, .iterations = 1, .interval = loop->interval,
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

static Trial try_once(const Search *s, HwShape shape)
{
    Arena *scratch = arena_new();
    Trial trial = judge(s, build(scratch, s, shape));
    arena_free(scratch);
    return trial;
}

/* Of two that are about as fast, the smaller is the better. */
static void keep_better(Trial *best, Trial other)
{
    bool is_close = fabs(other.cycles - best->cycles) < 0.05 * fmin(other.cycles, best->cycles);
    if (is_close ? other.size < best->size : other.cycles < best->cycles) *best = other;
}

/* Tiles are for shapes that memory cannot feed: the largest that fit, of a few sizes. */
static Trial try_shape(const Search *s, HwShape shape)
{
    enum { SIZES = 3, SIZE_RATIO = 8 };
    const HwMachine *machine = s->kernel->machine;
    shape.tile_bytes = 0;
    Trial best = try_once(s, shape);
    if (!best.waits_for_memory || best.cycles == HUGE_VAL || s->nest->depth == 1) return best;
    shape.tile_bytes = machine->free_ram_bytes / 2;
    for (int i = 0; i < SIZES; i++, shape.tile_bytes /= SIZE_RATIO) {
        Trial tiled = try_once(s, shape);
        keep_better(&best, tiled);
        if (tiled.cycles != HUGE_VAL) break;
    }
    return best;
}

static Trial plain_shape(const Search *s)
{
    HwShape shape = {.interleave = 1, .streams = true};
    for (int d = 0; d < HW_MAX_LOOPS; d++)
        shape.lanes[d] = d < s->nest->depth ? (int)max64(asked_lanes(s, d), 1) : 1;
    Trial best = try_shape(s, shape);
    shape.streams = false;
    if (s->repeats || best.cycles == HUGE_VAL) keep_better(&best, try_shape(s, shape));
    return best;
}

static Trial best_neighbour(const Search *s, HwShape from)
{
    Trial best = {.cycles = HUGE_VAL};
    for (int d = s->nest->depth; d-- > 0;) {
        bool is_innermost = d + 1 == s->nest->depth;
        if (!is_innermost && !hw_loop_is_independent(s->nest->loops[d])) continue;
        int64_t trips = range_typical_trips(s->nest->loops[d]);
        HwShape wider = from;
        wider.lanes[d] *= 2;
        if (wider.lanes[d] <= MOST_LANES && from.lanes[d] < trips && !asked_lanes(s, d))
            keep_better(&best, try_shape(s, wider));
        for (int turns = 2; turns <= 64 && !is_innermost; turns *= 2) {
            HwShape mixed = from;
            mixed.interleaved_loop = d;
            mixed.interleave = turns;
            bool is_new = d != from.interleaved_loop || turns != from.interleave;
            if (is_new && turns * from.lanes[d] < 2 * trips && turns <= 4 * from.interleave + 4)
                keep_better(&best, try_shape(s, mixed));
        }
    }
    return best;
}

/* The interleave, near the shape's own, that pads its loop least. */
static HwShape with_fitting_turns(const Search *s, HwShape shape)
{
    int d = shape.interleaved_loop, around = shape.interleave;
    int64_t sets = ceil_div(range_typical_trips(s->nest->loops[d]), shape.lanes[d]);
    int64_t least = INT64_MAX;
    for (int turns = 2 * around; around > 1 && turns > around / 2; turns--) {
        if (ceil_div(sets, turns) * turns >= least) continue;
        least = ceil_div(sets, turns) * turns;
        shape.interleave = turns;
    }
    return shape;
}

/* Doubling can leave almost half of the multipliers idle. This tries the lanes in between, on the
 * two innermost loops that have any. */
static Trial fill_budget(const Search *s, Trial from)
{
    enum { TRIES = 3 };
    int inner = s->nest->depth - 1, lanes = 1;
    while (inner > 0 && from.shape.lanes[inner] == 1) inner--;
    int outer = inner > 0 && hw_loop_is_independent(s->nest->loops[inner - 1]) ? inner - 1 : -1;
    if (outer >= 0 && asked_lanes(s, outer)) outer = -1;
    for (int d = 0; d < s->nest->depth; d++) lanes *= from.shape.lanes[d];
    int budget = s->kernel->machine->multipliers, rows = outer < 0 ? 1 : from.shape.lanes[outer];
    Trial best = {.cycles = HUGE_VAL};
    if (lanes == 1 || asked_lanes(s, inner) || 2 * from.multipliers <= budget) return best;

    int room = from.shape.lanes[inner] * rows * budget / from.multipliers;
    for (int r = rows; r <= (outer < 0 ? 1 : 2 * rows + 1); r++)
        for (int fewer = 0; fewer < TRIES && room / r - fewer > 0; fewer++) {
            HwShape shape = from.shape;
            shape.lanes[inner] = (int)min64(room / r - fewer, MOST_LANES);
            if (outer >= 0) shape.lanes[outer] = r;
            keep_better(&best, try_shape(s, with_fitting_turns(s, shape)));
        }
    return best;
}

static bool pays(Trial next, Trial now)
{
    return next.cycles <= (1 - WORTHWHILE) * now.cycles;
}

/* The fewest turns that give the shortest interval. */
static Trial best_rotation(const Search *s, Trial best)
{
    HwShape shape = best.shape;
    shape.interleave = MOST_TURNS;
    int shortest = try_once(s, shape).interval;
    for (shape.interleave = 2; best.interval > shortest && shape.interleave <= MOST_TURNS;
         shape.interleave += 1 + shape.interleave / 8)
        best = try_once(s, shape);
    return best;
}

static Trial best_shape(const Search *s)
{
    Trial best = plain_shape(s);
    if (s->nest->rotation) return best_rotation(s, best);
    if (s->kernel->machine->module->as_written || !s->nest->runs_to_end) return best;
    for (Trial next; pays(next = best_neighbour(s, best.shape), best);) best = next;
    Trial fuller = fill_budget(s, best);
    return pays(fuller, best) ? fuller : best;
}

static Trial best_for(HwKernel *kernel, IrNode *loop)
{
    Arena *scratch = arena_new();
    HwNest nest;
    hw_find_nest(scratch, kernel->pointers, loop, &nest);
    nest.rotation = hw_rotation_at(kernel->rotations, loop);
    Trial best = best_shape(&(Search){kernel, &nest, true});
    arena_free(scratch);
    return best;
}

/* Flattening makes every iteration as slow as the slowest statement of the nest needs. */
static bool is_better_apart(const Search *s, Trial whole)
{
    if (whole.cycles < 1.5 * whole.iterations + 2 * memory_cycles(s) || asked_lanes(s, 0) > 1)
        return false;
    double cycles = best_for(s->kernel, s->nest->loops[1]).cycles + STEP_CYCLES;
    return cycles * (double)range_typical_trips(s->nest->loops[0]) <
           (1 - WORTHWHILE) * whole.cycles;
}

/* In the rotating form each inner iteration is as slow as all of the outer one needs. */
bool hw_rotation_pays(HwKernel *kernel, const HwRotation *rotation)
{
    enum { UNCOUNTED_TRIPS = 16 };
    bool is_counted = rotation->inner->op == IR_FOR;
    double trips = is_counted ? (double)range_typical_trips(rotation->inner) : UNCOUNTED_TRIPS;
    Trial apart = best_for(kernel, rotation->inner);
    double cycles = apart.cycles + STEP_CYCLES + (is_counted ? 0 : trips * apart.interval);
    return trips * best_for(kernel, rotation->loop).interval <= (1 - WORTHWHILE) * cycles;
}

HwLowering *hw_pipeline_for(HwKernel *kernel, IrNode *loop, bool repeats)
{
    HwMachine *machine = kernel->machine;
    HwNest *nest = NEW(machine->arena, HwNest);
    if (!hw_find_nest(machine->arena, kernel->pointers, loop, nest)) return NULL;
    if (nest->depth > 1 && machine->module->as_written) return NULL;
    nest->rotation = hw_rotation_at(kernel->rotations, loop);
    Search s = {kernel, nest, repeats};
    Trial best = best_shape(&s);
    if (nest->depth > 1 && is_better_apart(&s, best)) return NULL;

    HwLowering *l = build(machine->arena, &s, best.shape);
    hw_reserve(l->pipeline);
    machine->free_ram_bytes -= stream_ram_bytes(machine, l->pipeline);
    return l;
}
