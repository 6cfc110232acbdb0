/* Turns bundles into streams: the rows that each reads, its window, its buffer, and its nodes. */
#include "hls/plan/bundle.h"

#include <math.h>

enum {
    LINE_PIXELS = 4096,    /* in a line buffer, when the width is not known or is larger */
    LATENCIES_COVERED = 3, /* by a stream's buffer, at its average rate */
    OUTSTANDING_BURSTS = 16,
    SHELL_CYCLES = 10, /* that a burst is under way, besides the memory's latency */
    LEAST_DEPTH_BEATS = 8,
};

static int64_t lowest_bit(int64_t a, int64_t b)
{
    uint64_t both = (uint64_t)a | (uint64_t)b;
    return (int64_t)(both & -both);
}

static int64_t poly_alignment(int64_t bytes, Poly p)
{
    LIST_FOR (term, p.terms) bytes = lowest_bit(bytes, term->coefficient);
    return lowest_bit(bytes, p.constant);
}

static Poly corner_of(HwLowering *l, const HwBundle *bundle)
{
    Poly top_row = poly_add(l->g.arena, bundle->origin, bundle->top, bundle->motion.strides[1]);
    return poly_plus(top_row, bundle->low);
}

/* Of the address of every element. */
static int alignment_of(HwLowering *l, const HwBundle *bundle)
{
    const HwSite *site = bundle->site;
    int64_t bytes = hw_base_argument(l, site) ? max64(site->address.base->var->align_bytes, 1) : 1;
    bytes = poly_alignment(lowest_bit(bytes, l->g.machine->beat_bytes), corner_of(l, bundle));
    for (int i = 0; i < bundle->motion.count; i++)
        bytes = poly_alignment(bytes, bundle->motion.strides[i]);
    for (int d = 0; d <= site->loop; d++)
        if (ir_kid(l->nest->loops[d], 0)->op != IR_CONST)
            bytes = poly_alignment(bytes, site->address.strides[d]);
    return (int)max64(bytes, bundle->grain_bytes);
}

static const HwLevel *level_of(const HwLowering *l, const HwBundle *bundle, int dimension)
{
    return &l->pipeline->levels.at[bundle->motion.levels[dimension]];
}

/* How many dimensions, from the innermost, make up one evenly spaced row. */
static int row_dimensions(const HwLowering *l, const HwBundle *bundle, HwInt *steps)
{
    const HwMotion *motion = &bundle->motion;
    int count = 0;
    int64_t stride;
    *steps = 1;
    for (; motion->step_bytes && count < motion->count; count++) {
        const HwNode *last = level_of(l, bundle, count)->last;
        if (count > 0 && (bundle->stream->rows > 1 || last->op != HW_CONST ||
                          level_of(l, bundle, 0)->last->op != HW_CONST ||
                          !poly_is_constant(motion->strides[count], &stride) ||
                          stride != *steps * motion->step_bytes ||
                          (last->span.most + 1) * stride > INT32_MAX / 2))
            break;
        *steps *= last->span.most + 1;
    }
    return count;
}

static void shape_window(HwLowering *l, const HwBundle *bundle)
{
    HwStream *stream = bundle->stream;
    stream->rows = bundle->bottom - bundle->top + 1;
    stream->columns = 1;
    if (stream->rows == 1 && stream->element_bytes <= l->g.machine->beat_bytes) return;
    stream->columns = (int)ceil_div(stream->element_bytes, bundle->motion.step_bytes);
    stream->element_bytes = bundle->motion.step_bytes;

    int64_t lanes = l->shape.lanes[level_of(l, bundle, 0)->loop];
    HwInt needed = level_of(l, bundle, 0)->last->span.most + stream->columns;
    int64_t column_bytes = (int64_t)stream->rows * stream->element_bytes;
    int64_t most =
        min64(ceil_div(LINE_PIXELS, lanes), l->g.machine->free_ram_bytes / 4 / column_bytes);
    stream->line = (int)max64(needed < most ? (int64_t)needed : most, stream->columns + 1);
}

/* The innermost dimension that reads the same elements again, if those fit in a tile; else -1. */
static int replayed_dimension(const HwLowering *l, const HwBundle *bundle)
{
    const HwStream *stream = bundle->stream;
    HwInt bytes = stream->element_bytes;
    for (int i = 0; i < bundle->motion.count && bytes <= l->shape.tile_bytes; i++) {
        if (stream->writes || stream->line) break;
        if (poly_is_zero(bundle->motion.strides[i])) return i;
        bytes *= level_of(l, bundle, i)->last->span.most + 1;
    }
    return -1;
}

static void plan_tile(HwLowering *l, const HwBundle *bundle, int replayed)
{
    HwGraph *g = &l->g;
    HwStream *stream = bundle->stream;
    HwDetour detour = hw_enter_setup(l, bundle->site->loop);
    HwNode *one = hw_const(g, 1), *elements = one;
    g->is_addressing = true;
    for (int i = 0; i < replayed; i++)
        elements =
            hw_multiply(g, HW_I64, elements, hw_add(g, HW_I64, level_of(l, bundle, i)->last, one));
    g->is_addressing = false;
    stream->tile_last = hw_sub(g, HW_I64, elements, one);
    hw_leave_setup(l, detour);
    stream->pass_last = level_of(l, bundle, replayed)->last;
    stream->tile_depth = (int)elements->span.most;
    stream->is_double_buffered = replayed + 1 < bundle->motion.count;
    if (stream->is_double_buffered) stream->tile_depth *= 2;
}

static void plan_reads(HwLowering *l, const HwBundle *bundle, int inner, HwInt steps)
{
    HwGraph *g = &l->g;
    HwStream *stream = bundle->stream;
    const HwSite *site = bundle->site;
    stream->base = hw_site_start(l, g->machine->address, site, corner_of(l, bundle));
    stream->step_bytes = inner ? bundle->motion.step_bytes : stream->element_bytes;
    stream->align_bytes =
        (int)lowest_bit(lowest_bit(stream->align_bytes, stream->element_bytes), stream->step_bytes);
    stream->row_last = inner == 1 ? level_of(l, bundle, 0)->last : hw_const(g, steps - 1);
    int replayed = replayed_dimension(l, bundle);
    if (replayed >= 0) plan_tile(l, bundle, replayed);
    for (int i = inner; i < bundle->motion.count; i++)
        if (i != replayed)
            LIST_PUSH(
                g->arena, stream->dimensions,
                {level_of(l, bundle, i)->last, hw_site_stride(l, site, bundle->motion.strides[i])});
    if (bundle->is_speculative || stream->line) stream->bounds = hw_base_argument(l, site);

    HwDetour detour = hw_enter_setup(l, site->loop);
    HwNode *longest = hw_const(g, (INT32_MAX - (1 << 16)) / stream->step_bytes);
    hw_trap(l, hw_and(g, l->when, hw_less(g, longest, stream->row_last)),
            "the FPGA cannot read more than 2 GiB in one pass of a loop; split the loop");
    hw_leave_setup(l, detour);

    /* An element stays through the inner levels that do not move it. */
    HwNode *needed = hw_turn_of(l, site->loop, site->side), *used_up = needed;
    int moving = bundle->motion.count ? bundle->motion.levels[0] : -1;
    for (int i = moving + 1; i < l->pipeline->levels.count; i++)
        if (l->pipeline->levels.at[i].loop <= site->loop)
            used_up = hw_and(g, used_up, hw_level_is(l, HW_LAST, i));
    stream->node =
        hw_effect(g, (HwNode){HW_TAKE, .in = HW_INPUTS(needed, used_up), .stream = stream});
}

/* Adds the stream's traffic to the lowering's estimates, and sizes its buffer for it. */
static void estimate_traffic(HwLowering *l, const HwBundle *bundle, int inner, int align_bytes)
{
    HwStream *stream = bundle->stream;
    double steps = 1, rows = 1, iterations = 1, beat_bytes = l->g.machine->beat_bytes;
    for (int i = 0; i < bundle->motion.count; i++)
        *(i < inner ? &steps : &rows) *= level_of(l, bundle, i)->typical_trips;
    LIST_FOR (level, l->pipeline->levels) iterations *= level->typical_trips;
    steps += stream->columns - 1;
    double row_bytes = (steps - 1) * bundle->motion.step_bytes + stream->element_bytes;
    double beats = (row_bytes + beat_bytes - align_bytes) / beat_bytes;
    double latency = l->g.machine->latency_cycles + SHELL_CYCLES;
    int replayed = replayed_dimension(l, bundle);
    double fetched_rows = rows / (replayed < 0 ? 1 : level_of(l, bundle, replayed)->typical_trips);
    double cycles = fetched_rows * fmax(beats, fmax(latency / OUTSTANDING_BURSTS, 2));
    *(stream->writes ? &l->write_cycles : &l->read_cycles) += cycles;
    if (replayed >= 0 && replayed + 1 == bundle->motion.count) l->fill_cycles += cycles;
    l->fetch_cycles =
        fmax(l->fetch_cycles, fetched_rows * (steps + (stream->element_bytes > align_bytes)));

    int most = stream->writes ? HLS_FULL_WRITE_DEPTH : HLS_FULL_READ_DEPTH;
    if (beats < 2) most = HLS_FULL_WRITE_DEPTH; /* only 16 rows can be under way */
    stream->depth_beats = LEAST_DEPTH_BEATS;
    while (stream->depth_beats < most && stream->depth_beats < rows * beats &&
           stream->depth_beats < LATENCIES_COVERED * latency * rows * beats / iterations)
        stream->depth_beats *= 2;
}

static void plan_stream(HwLowering *l, HwBundle *bundle)
{
    const HwSite *site = bundle->site;
    HwStream *stream = bundle->stream = NEW(l->g.arena, HwStream);
    int align_bytes = alignment_of(l, bundle);
    *stream =
        (HwStream){.name = site->address.base->var ? site->address.base->var->name : "pointer",
                   .place = site->node->place,
                   .memory = site->reach.off_chip,
                   .writes = site->node->op == IR_STORE,
                   .element_bytes = (int)(bundle->high - bundle->low),
                   .align_bytes = align_bytes};
    LIST_PUSH(l->g.arena, l->pipeline->streams, stream);
    shape_window(l, bundle);
    HwInt steps;
    int inner = row_dimensions(l, bundle, &steps);
    estimate_traffic(l, bundle, inner, align_bytes);
    if (!stream->writes) {
        plan_reads(l, bundle, inner, steps);
        return;
    }
    stream->align_bytes = bundle->grain_bytes;
    int grains = stream->element_bytes / bundle->grain_bytes;
    bundle->whens = NEW_ARRAY(l->g.arena, HwNode *, grains);
    bundle->values = NEW_ARRAY(l->g.arena, HwNode *, grains);
}

void hw_plan_streams(HwLowering *l)
{
    hw_find_bundles(l);
    LIST_FOR (bundle, l->bundles) plan_stream(l, *bundle);
}

HwNode *hw_stream_read(HwLowering *l, const HwElement *element, int offset_bytes, HwType type)
{
    const HwBundle *bundle = element->bundle;
    HwStream *stream = bundle->stream;
    int64_t row_bytes = (int64_t)stream->columns * stream->element_bytes;
    int64_t at = (element->row - bundle->top) * row_bytes + element->offset_bytes - bundle->low;
    HwNode *part =
        hw_shared(&l->g, type,
                  (HwNode){HW_PART, .span = hw_span_of(type), .stream = stream,
                           .number = 8 * (at + offset_bytes), .in = HW_INPUTS(stream->node)});
    part->name = stream->name;
    return part;
}

void hw_stream_write(HwLowering *l, const HwElement *element, int offset_bytes, int size_bytes,
                     HwNode *when, HwNode *value)
{
    HwGraph *g = &l->g;
    const HwBundle *bundle = element->bundle;
    int grain = bundle->grain_bytes;
    for (int at = 0; at < size_bytes; at += grain) {
        int64_t i = (element->offset_bytes - bundle->low + offset_bytes + at) / grain;
        HwNode *part = hw_slice(g, (HwType){8 * grain}, value, 8 * at);
        bundle->values[i] = bundle->whens[i] ? hw_select(g, when, part, bundle->values[i]) : part;
        bundle->whens[i] = bundle->whens[i] ? hw_or(g, when, bundle->whens[i]) : when;
    }
}

static void finish_writes(HwLowering *l, const HwBundle *bundle)
{
    HwGraph *g = &l->g;
    HwStream *stream = bundle->stream;
    HwNode put = {HW_PUT, .stream = stream};
    HwType type = g->machine->address;
    HwNode *start = hw_site_start(l, type, bundle->site, corner_of(l, bundle));
    LIST_PUSH(g->arena, put.in, hw_add(g, type, start, hw_site_progress(l, type, bundle->site)));
    for (int i = 0; i < stream->element_bytes / bundle->grain_bytes; i++) {
        LIST_PUSH(g->arena, put.in, bundle->whens[i] ? bundle->whens[i] : hw_const(g, 0));
        LIST_PUSH(g->arena, put.in, bundle->whens[i] ? bundle->values[i] : hw_const(g, 0));
    }
    stream->node = hw_effect(g, put);
    LIST_FOR (other, l->pipeline->streams)
        if (!(*other)->writes && (*other)->memory == stream->memory)
            hw_order(g, (*other)->node, stream->node, 0, 0);
}

void hw_finish_streams(HwLowering *l)
{
    LIST_FOR (bundle, l->bundles)
        if ((*bundle)->stream->writes) finish_writes(l, *bundle);
}
