/* Makes a stream for each reference group. This plans the rows that the stream reads, its stencil
 * buffer or tile if it has one, and the depth of its FIFO, and connects it to the dataflow
 * graph. */
#include "hls/plan/reference_groups.h"

#include <math.h>

enum {
    LINE_PIXELS = 4096, /* the longest line buffer, for rows that are longer or of unknown length */
    LATENCIES_COVERED = 3, /* a FIFO holds what its stream moves in this many memory latencies */
    OUTSTANDING_BURSTS = 16,
    SHELL_CYCLES = 10, /* what the shell adds to memory's latency for each burst */
    LEAST_DEPTH_BEATS = 8,
};

/* The largest power of two that divides both numbers. */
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

static Poly top_left_of(HwLowering *l, const HwReferenceGroup *group)
{
    Poly top_row = poly_add(l->g.arena, group->origin, group->top, group->pattern.strides[1]);
    return poly_plus(top_row, group->low);
}

/* The alignment in bytes that the address of every element is sure to have. */
static int alignment_of(HwLowering *l, const HwReferenceGroup *group)
{
    const HwSite *site = group->site;
    int64_t bytes = hw_base_argument(l, site) ? max64(site->address.base->var->align_bytes, 1) : 1;
    bytes = poly_alignment(lowest_bit(bytes, l->g.machine->beat_bytes), top_left_of(l, group));
    for (int i = 0; i < group->pattern.count; i++)
        bytes = poly_alignment(bytes, group->pattern.strides[i]);
    for (int d = 0; d <= site->loop; d++)
        if (ir_kid(l->nest->loops[d], 0)->op != IR_CONST)
            bytes = poly_alignment(bytes, site->address.strides[d]);
    return (int)max64(bytes, group->grain_bytes);
}

static const HwLevel *level_of(const HwLowering *l, const HwReferenceGroup *group, int dimension)
{
    return &l->pipeline->levels.at[group->pattern.levels[dimension]];
}

/* How many of the pattern's levels, from the innermost, together make one evenly spaced row. *steps
 * gets the most elements that such a row can have. */
static int row_dimensions(const HwLowering *l, const HwReferenceGroup *group, HwInt *steps)
{
    const HwAccessPattern *pattern = &group->pattern;
    int count = 0;
    int64_t stride;
    *steps = 1;
    for (; pattern->step_bytes && count < pattern->count; count++) {
        const HwNode *last = level_of(l, group, count)->last;
        if (count > 0 && (group->stream->rows > 1 || last->op != HW_CONST ||
                          level_of(l, group, 0)->last->op != HW_CONST ||
                          !poly_is_constant(pattern->strides[count], &stride) ||
                          stride != *steps * pattern->step_bytes ||
                          (last->span.most + 1) * stride > INT32_MAX / 2))
            break;
        *steps *= last->span.most + 1;
    }
    return count;
}

/* A group with several rows, or one wider than a beat, is read one step at a time into a shift
 * register, with line buffers for the rows above. */
static void plan_stencil_buffer(HwLowering *l, const HwReferenceGroup *group)
{
    HwStream *stream = group->stream;
    stream->rows = group->bottom - group->top + 1;
    stream->columns = 1;
    if (stream->rows == 1 && stream->element_bytes <= l->g.machine->beat_bytes) return;
    stream->columns = (int)ceil_div(stream->element_bytes, group->pattern.step_bytes);
    stream->element_bytes = group->pattern.step_bytes;

    int64_t lanes = l->config.lanes[level_of(l, group, 0)->loop];
    HwInt needed = level_of(l, group, 0)->last->span.most + stream->columns;
    int64_t column_bytes = (int64_t)stream->rows * stream->element_bytes;
    int64_t most =
        min64(ceil_div(LINE_PIXELS, lanes), l->g.machine->free_ram_bytes / 4 / column_bytes);
    stream->line = (int)max64(needed < most ? (int64_t)needed : most, stream->columns + 1);
}

/* The innermost level of the pattern that reads the same elements again, or -1 if there is none or
 * those elements do not fit in a tile. */
static int replayed_dimension(const HwLowering *l, const HwReferenceGroup *group)
{
    const HwStream *stream = group->stream;
    HwInt bytes = stream->element_bytes;
    for (int i = 0; i < group->pattern.count && bytes <= l->config.tile_bytes; i++) {
        if (stream->writes || stream->line) break;
        if (poly_is_zero(group->pattern.strides[i])) return i;
        bytes *= level_of(l, group, i)->last->span.most + 1;
    }
    return -1;
}

static void plan_tile(HwLowering *l, const HwReferenceGroup *group, int replayed)
{
    HwGraph *g = &l->g;
    HwStream *stream = group->stream;
    HwPosition saved = hw_enter_setup(l, group->site->loop);
    HwNode *one = hw_const(g, 1), *elements = one;
    g->is_addressing = true;
    for (int i = 0; i < replayed; i++)
        elements =
            hw_multiply(g, HW_I64, elements, hw_add(g, HW_I64, level_of(l, group, i)->last, one));
    g->is_addressing = false;
    stream->tile_last = hw_sub(g, HW_I64, elements, one);
    hw_leave_setup(l, saved);
    stream->pass_last = level_of(l, group, replayed)->last;
    stream->tile_depth = (int)elements->span.most;
    stream->is_double_buffered = replayed + 1 < group->pattern.count;
    if (stream->is_double_buffered) stream->tile_depth *= 2;
}

static void plan_reads(HwLowering *l, const HwReferenceGroup *group, int inner, HwInt steps)
{
    HwGraph *g = &l->g;
    HwStream *stream = group->stream;
    const HwSite *site = group->site;
    stream->base = hw_site_start(l, g->machine->address, site, top_left_of(l, group));
    stream->step_bytes = inner ? group->pattern.step_bytes : stream->element_bytes;
    stream->align_bytes =
        (int)lowest_bit(lowest_bit(stream->align_bytes, stream->element_bytes), stream->step_bytes);
    stream->row_last = inner == 1 ? level_of(l, group, 0)->last : hw_const(g, steps - 1);
    int replayed = replayed_dimension(l, group);
    if (replayed >= 0) plan_tile(l, group, replayed);
    for (int i = inner; i < group->pattern.count; i++)
        if (i != replayed)
            LIST_PUSH(
                g->arena, stream->dimensions,
                {level_of(l, group, i)->last, hw_site_stride(l, site, group->pattern.strides[i])});
    if (group->is_speculative || stream->line) stream->bounds = hw_base_argument(l, site);

    HwPosition saved = hw_enter_setup(l, site->loop);
    HwNode *longest = hw_const(g, (INT32_MAX - (1 << 16)) / stream->step_bytes);
    hw_trap(l, hw_and(g, l->when, hw_less(g, longest, stream->row_last)),
            "the FPGA cannot read more than 2 GiB in one pass of a loop; split the loop");
    hw_leave_setup(l, saved);

    /* An element is used up only in the last iteration of the inner levels that do not move its
     * address. */
    HwNode *needed = hw_side_runs(l, site->loop, site->side), *used_up = needed;
    int moving = group->pattern.count ? group->pattern.levels[0] : -1;
    for (int i = moving + 1; i < l->pipeline->levels.count; i++)
        if (l->pipeline->levels.at[i].loop <= site->loop)
            used_up = hw_and(g, used_up, hw_level_is(l, HW_LAST, i));
    stream->node =
        hw_effect(g, (HwNode){HW_TAKE, .in = HW_INPUTS(needed, used_up), .stream = stream});
}

/* Adds the stream's traffic to the lowering's estimates, and chooses the depth of its FIFO to
 * suit. */
static void estimate_traffic(HwLowering *l, const HwReferenceGroup *group, int inner,
                             int align_bytes)
{
    HwStream *stream = group->stream;
    double steps = 1, rows = 1, iterations = 1, beat_bytes = l->g.machine->beat_bytes;
    for (int i = 0; i < group->pattern.count; i++)
        *(i < inner ? &steps : &rows) *= level_of(l, group, i)->typical_trips;
    LIST_FOR (level, l->pipeline->levels) iterations *= level->typical_trips;
    steps += stream->columns - 1;
    double row_bytes = (steps - 1) * group->pattern.step_bytes + stream->element_bytes;
    double beats = (row_bytes + beat_bytes - align_bytes) / beat_bytes;
    double latency = l->g.machine->latency_cycles + SHELL_CYCLES;
    int replayed = replayed_dimension(l, group);
    double fetched_rows = rows / (replayed < 0 ? 1 : level_of(l, group, replayed)->typical_trips);
    double cycles = fetched_rows * fmax(beats, fmax(latency / OUTSTANDING_BURSTS, 2));
    *(stream->writes ? &l->write_cycles : &l->read_cycles) += cycles;
    if (replayed >= 0 && replayed + 1 == group->pattern.count) l->fill_cycles += cycles;
    l->fetch_cycles =
        fmax(l->fetch_cycles, fetched_rows * (steps + (stream->element_bytes > align_bytes)));

    int most = stream->writes ? HLS_FULL_WRITE_DEPTH : HLS_FULL_READ_DEPTH;

    /* Each short row is a burst of its own, and only OUTSTANDING_BURSTS can be under way, so a
     * deeper FIFO would never fill. */
    if (beats < 2) most = HLS_FULL_WRITE_DEPTH;
    stream->depth_beats = LEAST_DEPTH_BEATS;
    while (stream->depth_beats < most && stream->depth_beats < rows * beats &&
           stream->depth_beats < LATENCIES_COVERED * latency * rows * beats / iterations)
        stream->depth_beats *= 2;
}

static void plan_stream(HwLowering *l, HwReferenceGroup *group)
{
    const HwSite *site = group->site;
    HwStream *stream = group->stream = NEW(l->g.arena, HwStream);
    int align_bytes = alignment_of(l, group);
    *stream =
        (HwStream){.name = site->address.base->var ? site->address.base->var->name : "pointer",
                   .place = site->node->place,
                   .memory = site->reach.off_chip,
                   .writes = site->node->op == IR_STORE,
                   .element_bytes = (int)(group->high - group->low),
                   .align_bytes = align_bytes};
    LIST_PUSH(l->g.arena, l->pipeline->streams, stream);
    plan_stencil_buffer(l, group);
    HwInt steps;
    int inner = row_dimensions(l, group, &steps);
    estimate_traffic(l, group, inner, align_bytes);
    if (!stream->writes) {
        plan_reads(l, group, inner, steps);
        return;
    }
    stream->align_bytes = group->grain_bytes;
    int grains = stream->element_bytes / group->grain_bytes;
    group->whens = NEW_ARRAY(l->g.arena, HwNode *, grains);
    group->values = NEW_ARRAY(l->g.arena, HwNode *, grains);
}

void hw_plan_streams(HwLowering *l)
{
    hw_find_reference_groups(l);
    LIST_FOR (group, l->groups) plan_stream(l, *group);
}

HwNode *hw_stream_read(HwLowering *l, const HwElement *element, int offset_bytes, HwType type)
{
    const HwReferenceGroup *group = element->group;
    HwStream *stream = group->stream;
    int64_t row_bytes = (int64_t)stream->columns * stream->element_bytes;
    int64_t at = (element->row - group->top) * row_bytes + element->offset_bytes - group->low;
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
    const HwReferenceGroup *group = element->group;
    int grain = group->grain_bytes;
    for (int at = 0; at < size_bytes; at += grain) {
        int64_t i = (element->offset_bytes - group->low + offset_bytes + at) / grain;
        HwNode *part = hw_slice(g, (HwType){8 * grain}, value, 8 * at);
        group->values[i] = group->whens[i] ? hw_select(g, when, part, group->values[i]) : part;
        group->whens[i] = group->whens[i] ? hw_or(g, when, group->whens[i]) : when;
    }
}

static void finish_writes(HwLowering *l, const HwReferenceGroup *group)
{
    HwGraph *g = &l->g;
    HwStream *stream = group->stream;
    HwNode put = {HW_PUT, .stream = stream};
    HwType type = g->machine->address;
    HwNode *start = hw_site_start(l, type, group->site, top_left_of(l, group));
    LIST_PUSH(g->arena, put.in, hw_add(g, type, start, hw_site_progress(l, type, group->site)));
    for (int i = 0; i < stream->element_bytes / group->grain_bytes; i++) {
        LIST_PUSH(g->arena, put.in, group->whens[i] ? group->whens[i] : hw_const(g, 0));
        LIST_PUSH(g->arena, put.in, group->whens[i] ? group->values[i] : hw_const(g, 0));
    }
    stream->node = hw_effect(g, put);
    LIST_FOR (other, l->pipeline->streams)
        if (!(*other)->writes && (*other)->memory == stream->memory)
            hw_order(g, (*other)->node, stream->node, 0, 0);
}

void hw_finish_streams(HwLowering *l)
{
    LIST_FOR (group, l->groups)
        if ((*group)->stream->writes) finish_writes(l, *group);
}
