/* Decides which accesses stream, and sorts them into reference groups.
 *
 * A stream reads ahead or writes behind, in no fixed order with any other stream or port. So if the
 * nest writes a memory, either every access to it streams or none does. They can all stream if no
 * load needs what a store has written, and stores that may overlap share one stream. A store may
 * overwrite what a load has read, since the load's data has arrived by then. */
#include "hls/plan/reference_groups.h"

#include "opt/analysis/delinearise.h"
#include "opt/analysis/effects.h"

enum { MOST_ROWS = 16, MOST_COLUMNS = 128 }; /* of a stencil */

HwRegister *hw_base_argument(HwLowering *l, const HwSite *site)
{
    const IrVar *var = site->address.base->op == IR_VAR ? site->address.base->var : NULL;
    return effect_lists(l->g.machine->kernel->params, var) ? hw_registers_of(l->kernel, var) : NULL;
}

static HwAccessPattern pattern_of(HwLowering *l, const HwSite *site)
{
    HwAccessPattern pattern = {0};
    int64_t bytes;
    for (int i = l->pipeline->levels.count; i-- > 0;) {
        const HwLevel *level = &l->pipeline->levels.at[i];
        Poly stride = poly_scale(l->g.arena, site->address.strides[level->loop], level->step);
        bool is_still = pattern.count == 0 && poly_is_zero(stride);
        if (level->loop > site->loop || is_still) continue;
        pattern.levels[pattern.count] = i;
        pattern.strides[pattern.count++] = stride;
    }
    if (pattern.count && poly_is_constant(pattern.strides[0], &bytes) && bytes > 0 &&
        bytes <= l->g.machine->beat_bytes)
        pattern.step_bytes = (int)bytes;
    return pattern;
}

static int scalar_bytes(const HwSite *site)
{
    return ir_scalars[ir_accessed_type(site->node).scalar].size_bytes;
}

/* Whether the stream would also cover iterations in which the access does not happen. */
static bool is_speculative(const HwLowering *l, const HwSite *site)
{
    bool may_not_happen = site->is_conditional;
    for (int d = 0; d <= site->loop; d++) may_not_happen |= !l->loops[d].is_exact;
    return may_not_happen;
}

static bool can_stream(HwLowering *l, const HwSite *site)
{
    if (!site->address.is_affine || site->reach.on_chip || site->node->op == IR_ATOMIC ||
        site->address.size_bytes > l->g.machine->beat_bytes)
        return false;
    HwAccessPattern pattern = pattern_of(l, site);
    for (int d = 0; d <= site->loop; d++)
        if (!poly_is_multiple(site->address.strides[d], scalar_bytes(site))) return false;
    if (site->node->op == IR_STORE) return true;

    /* In a memory that is only read, a load that never moves is hoisted into the setup block, and a
     * cache serves a backward walk better than a stream does. */
    int64_t bytes;
    if (!hw_nest_writes(l->nest, site->reach.off_chip)) {
        if (pattern.count == 0) return false;
        if (poly_is_constant(pattern.strides[0], &bytes) && bytes < 0 &&
            -bytes < l->g.machine->beat_bytes / 2)
            return false;
    }

    /* A speculative stream must be kept inside its buffer, and only a parameter's buffer is
     * known. */
    return !is_speculative(l, site) || hw_base_argument(l, site);
}

static bool moves_with(HwLowering *l, const HwSite *a, const HwSite *b)
{
    return a->node->op == b->node->op && a->loop == b->loop && a->side == b->side &&
           affine_same_strides(l->g.arena, &a->address, &b->address);
}

/* Whether the group walks along rows that lie one pitch apart and do not overlap, as a stencil's
 * do. */
static bool has_rows(const HwLowering *l, const HwReferenceGroup *group)
{
    const HwAccessPattern *pattern = &group->pattern;
    int64_t pitch;
    if (pattern->count < 2) return false;
    if (!poly_is_constant(pattern->strides[1], &pitch)) return true;
    HwInt row_last = l->pipeline->levels.at[pattern->levels[0]].last->span.least;
    return pitch > pattern->step_bytes * (row_last > 0 ? row_last : 1);
}

/* Splits a distance from the group's origin into whole rows and a constant number of bytes. */
static bool split_into_rows(HwLowering *l, const HwReferenceGroup *group, bool may_be_stencil,
                            Poly distance, HwElement *element)
{
    element->row = 0;
    if (may_be_stencil && has_rows(l, group)) {
        /* A constant distance is rounded to the nearest row, and toward zero if it lies
         * half-way. */
        Poly pitch = group->pattern.strides[1];
        ArrayShape config = {
            1, {{pitch, .slack_bytes = (pitch.constant - (distance.constant > 0)) / 2}}};
        Subscripts split = delinearise(l->g.arena, distance, &config);
        int64_t rows;
        if (!poly_is_constant(split.at[0], &rows) || rows < -MOST_ROWS || rows > MOST_ROWS)
            return false;
        element->row = (int)rows;
        distance = split.rest;
    }
    return poly_is_constant(distance, &element->offset_bytes) &&
           element->offset_bytes > INT32_MIN && element->offset_bytes < INT32_MAX;
}

/* Adds one lane of a site to the group if it fits there, and says in *element where it lies. */
static bool join(HwLowering *l, HwReferenceGroup *group, const HwSite *site, Poly origin,
                 HwElement *element)
{
    int step = group->pattern.step_bytes;
    bool may_be_stencil = site->node->op == IR_LOAD && step && hw_base_argument(l, site);
    Poly distance = poly_add(l->g.arena, origin, -1, group->origin);
    if (!moves_with(l, group->site, site) ||
        !split_into_rows(l, group, may_be_stencil, distance, element))
        return false;
    int top = (int)min64(group->top, element->row);
    int bottom = (int)max64(group->bottom, element->row);
    int64_t low = min64(group->low, element->offset_bytes);
    int64_t high = max64(group->high, element->offset_bytes + site->address.size_bytes);

    /* A group wider than a beat needs a stencil buffer, whose shift register holds everything
     * between its ends. So it may only grow by near neighbours. */
    int beat_bytes = l->g.machine->beat_bytes;
    bool is_near = high - low <= group->high - group->low + beat_bytes;
    bool fits_stencil = may_be_stencil && is_near && high - low <= (int64_t)MOST_COLUMNS * step;
    if ((high - low > beat_bytes && !fits_stencil) || bottom - top >= MOST_ROWS) return false;
    group->top = top;
    group->bottom = bottom;
    group->low = low;
    group->high = high;
    group->grain_bytes = (int)min64(group->grain_bytes, scalar_bytes(site));
    group->is_speculative |= is_speculative(l, site);
    element->group = group;
    return true;
}

static HwElement add_lane(HwLowering *l, const HwSite *site)
{
    HwElement element;
    Poly origin = hw_lane_origin(l, site);
    for (int i = l->groups.count; i-- > 0;)
        if (join(l, l->groups.at[i], site, origin, &element)) return element;
    HwReferenceGroup *group = NEW(l->g.arena, HwReferenceGroup);
    *group = (HwReferenceGroup){.site = site,
                                .pattern = pattern_of(l, site),
                                .origin = origin,
                                .high = site->address.size_bytes,
                                .grain_bytes = scalar_bytes(site),
                                .is_speculative = is_speculative(l, site)};
    LIST_PUSH(l->g.arena, l->groups, group);
    return (HwElement){group};
}

static HwElement **elements_of(HwLowering *l, const HwSite *site)
{
    return &l->elements[site - l->nest->sites.at];
}

static void add_site(HwLowering *l, const HwSite *site)
{
    int lanes = hw_lane_count(l, site->loop);
    HwElement *elements = *elements_of(l, site) = NEW_ARRAY(l->g.arena, HwElement, lanes);
    for (int lane = 0; lane < lanes; lane++) {
        hw_choose_lane(l, site->loop, lane);
        elements[lane] = add_lane(l, site);
    }
    l->loop = -1;
}

static bool share_one_stream(HwLowering *l, const HwSite *a, const HwSite *b, bool across_lanes)
{
    const HwElement *of_a = *elements_of(l, a), *of_b = *elements_of(l, b);
    if (a->loop != b->loop) return false;
    for (int lane = 0; lane < hw_lane_count(l, a->loop); lane++)
        if (of_a[lane].group != of_b[across_lanes ? 0 : lane].group) return false;
    return true;
}

/* Whether streaming still gives the right result if `other` runs after the store. */
static bool keeps_order(HwLowering *l, const HwSite *store, const HwSite *other)
{
    HwDependence dependence = hw_dependence(l->nest, store, other);
    if (!dependence.distance && !(dependence.in_same_iteration && store < other)) return true;
    return other->node->op == IR_STORE && share_one_stream(l, store, other, dependence.distance);
}

static bool streams_in_order(HwLowering *l, const HwMemory *memory)
{
    LIST_FOR (site, l->nest->sites)
        if (site->reach.off_chip == memory && !*elements_of(l, site)) return false;
    LIST_FOR (store, l->nest->sites)
        LIST_FOR (other, l->nest->sites)
            if (store->reach.off_chip == memory && store->node->op == IR_STORE &&
                !keeps_order(l, store, other))
                return false;
    return true;
}

void hw_find_reference_groups(HwLowering *l)
{
    l->elements = NEW_ARRAY(l->g.arena, HwElement *, l->nest->sites.count);
    if (!l->config.streams || !l->nest->runs_to_end) return;
    LIST_FOR (memory, l->g.machine->memories) {
        int groups_before = l->groups.count;
        LIST_FOR (site, l->nest->sites)
            if (site->reach.off_chip == *memory && can_stream(l, site)) add_site(l, site);
        if (!hw_nest_writes(l->nest, *memory) || streams_in_order(l, *memory)) continue;
        l->groups.count = groups_before;
        LIST_FOR (site, l->nest->sites)
            if (site->reach.off_chip == *memory) *elements_of(l, site) = NULL;
    }
}
