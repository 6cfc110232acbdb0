/* Decides which accesses stream, and sorts them into bundles.
 *
 * A stream reads ahead and writes behind, in no order with any other. So in a memory that the nest
 * writes, either every access streams or none does: no load may need what a store has written, and
 * stores that may meet must share a stream. A store may follow a load, whose data has arrived. */
#include "hls/plan/bundle.h"

#include "opt/analysis/delinearise.h"
#include "opt/analysis/effects.h"

enum { MOST_ROWS = 16, MOST_COLUMNS = 128 }; /* of a window */

HwRegister *hw_base_argument(HwLowering *l, const HwSite *site)
{
    const IrVar *var = site->address.base->op == IR_VAR ? site->address.base->var : NULL;
    return effect_lists(l->g.machine->kernel->params, var) ? hw_registers_of(l->kernel, var) : NULL;
}

static HwMotion motion_of(HwLowering *l, const HwSite *site)
{
    HwMotion motion = {0};
    int64_t bytes;
    for (int i = l->pipeline->levels.count; i-- > 0;) {
        const HwLevel *level = &l->pipeline->levels.at[i];
        Poly stride = poly_scale(l->g.arena, site->address.strides[level->loop], level->step);
        bool rests = motion.count == 0 && poly_is_zero(stride);
        if (level->loop > site->loop || rests) continue;
        motion.levels[motion.count] = i;
        motion.strides[motion.count++] = stride;
    }
    if (motion.count && poly_is_constant(motion.strides[0], &bytes) && bytes > 0 &&
        bytes <= l->g.machine->beat_bytes)
        motion.step_bytes = (int)bytes;
    return motion;
}

static int scalar_bytes(const HwSite *site)
{
    return ir_scalars[hw_accessed_type(site->node).scalar].size_bytes;
}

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
    HwMotion motion = motion_of(l, site);
    for (int d = 0; d <= site->loop; d++)
        if (!poly_is_multiple(site->address.strides[d], scalar_bytes(site))) return false;
    if (site->node->op == IR_STORE) return true;

    /* A load that never moves is done in the setup, and a cache serves a backward walk better. */
    int64_t bytes;
    if (!hw_nest_writes(l->nest, site->reach.off_chip)) {
        if (motion.count == 0) return false;
        if (poly_is_constant(motion.strides[0], &bytes) && bytes < 0 &&
            -bytes < l->g.machine->beat_bytes / 2)
            return false;
    }
    return !is_speculative(l, site) || hw_base_argument(l, site);
}

static bool travels_with(HwLowering *l, const HwSite *a, const HwSite *b)
{
    return a->node->op == b->node->op && a->loop == b->loop && a->side == b->side &&
           affine_same_strides(l->g.arena, &a->address, &b->address);
}

/* Whether the bundle sweeps along rows that lie one pitch apart, as a stencil's do. */
static bool has_rows(const HwLowering *l, const HwBundle *bundle)
{
    const HwMotion *motion = &bundle->motion;
    int64_t pitch;
    if (motion->count < 2) return false;
    if (!poly_is_constant(motion->strides[1], &pitch)) return true;
    HwInt row_last = l->pipeline->levels.at[motion->levels[0]].last->span.least;
    return pitch > motion->step_bytes * (row_last > 0 ? row_last : 1);
}

/* Splits a distance from the bundle's origin into whole rows and the bytes that remain. */
static bool split_distance(HwLowering *l, const HwBundle *bundle, bool may_slide, Poly distance,
                           HwElement *element)
{
    element->row = 0;
    if (may_slide && has_rows(l, bundle)) {
        /* A constant distance goes to the nearest row, and half-way between two to the closer one.
         */
        Poly pitch = bundle->motion.strides[1];
        ArrayShape shape = {
            1, {{pitch, .slack_bytes = (pitch.constant - (distance.constant > 0)) / 2}}};
        Subscripts split = delinearise(l->g.arena, distance, &shape);
        int64_t rows;
        if (!poly_is_constant(split.at[0], &rows) || rows < -MOST_ROWS || rows > MOST_ROWS)
            return false;
        element->row = (int)rows;
        distance = split.rest;
    }
    return poly_is_constant(distance, &element->offset_bytes) &&
           element->offset_bytes > INT32_MIN && element->offset_bytes < INT32_MAX;
}

static bool join(HwLowering *l, HwBundle *bundle, const HwSite *site, Poly origin,
                 HwElement *element)
{
    int step = bundle->motion.step_bytes;
    bool may_slide = site->node->op == IR_LOAD && step && hw_base_argument(l, site);
    Poly distance = poly_add(l->g.arena, origin, -1, bundle->origin);
    if (!travels_with(l, bundle->site, site) ||
        !split_distance(l, bundle, may_slide, distance, element))
        return false;
    int top = (int)min64(bundle->top, element->row);
    int bottom = (int)max64(bundle->bottom, element->row);
    int64_t low = min64(bundle->low, element->offset_bytes);
    int64_t high = max64(bundle->high, element->offset_bytes + site->address.size_bytes);

    /* Beyond a beat, grow only by near neighbours: a window keeps all that lies between. */
    int beat_bytes = l->g.machine->beat_bytes;
    bool is_near = high - low <= bundle->high - bundle->low + beat_bytes;
    bool slides = may_slide && is_near && high - low <= (int64_t)MOST_COLUMNS * step;
    if ((high - low > beat_bytes && !slides) || bottom - top >= MOST_ROWS) return false;
    bundle->top = top;
    bundle->bottom = bottom;
    bundle->low = low;
    bundle->high = high;
    bundle->grain_bytes = (int)min64(bundle->grain_bytes, scalar_bytes(site));
    bundle->is_speculative |= is_speculative(l, site);
    element->bundle = bundle;
    return true;
}

static HwElement place_lane(HwLowering *l, const HwSite *site)
{
    HwElement element;
    Poly origin = hw_lane_origin(l, site);
    for (int i = l->bundles.count; i-- > 0;)
        if (join(l, l->bundles.at[i], site, origin, &element)) return element;
    HwBundle *bundle = NEW(l->g.arena, HwBundle);
    *bundle = (HwBundle){.site = site,
                         .motion = motion_of(l, site),
                         .origin = origin,
                         .high = site->address.size_bytes,
                         .grain_bytes = scalar_bytes(site),
                         .is_speculative = is_speculative(l, site)};
    LIST_PUSH(l->g.arena, l->bundles, bundle);
    return (HwElement){bundle};
}

static HwElement **elements_of(HwLowering *l, const HwSite *site)
{
    return &l->elements[site - l->nest->sites.at];
}

static void place_site(HwLowering *l, const HwSite *site)
{
    int lanes = hw_lane_count(l, site->loop);
    HwElement *elements = *elements_of(l, site) = NEW_ARRAY(l->g.arena, HwElement, lanes);
    for (int lane = 0; lane < lanes; lane++) {
        hw_choose_lane(l, site->loop, lane);
        elements[lane] = place_lane(l, site);
    }
    l->loop = -1;
}

static bool share_one_stream(HwLowering *l, const HwSite *a, const HwSite *b, bool across_lanes)
{
    const HwElement *of_a = *elements_of(l, a), *of_b = *elements_of(l, b);
    if (a->loop != b->loop) return false;
    for (int lane = 0; lane < hw_lane_count(l, a->loop); lane++)
        if (of_a[lane].bundle != of_b[across_lanes ? 0 : lane].bundle) return false;
    return true;
}

static bool keeps_order(HwLowering *l, const HwSite *store, const HwSite *other)
{
    HwDependence dependence = hw_dependence(l->nest, store, other);
    if (!dependence.distance && !(dependence.at_once && store < other)) return true;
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

void hw_find_bundles(HwLowering *l)
{
    l->elements = NEW_ARRAY(l->g.arena, HwElement *, l->nest->sites.count);
    if (!l->shape.streams || !l->nest->runs_to_end) return;
    LIST_FOR (memory, l->g.machine->memories) {
        int bundles_before = l->bundles.count;
        LIST_FOR (site, l->nest->sites)
            if (site->reach.off_chip == *memory && can_stream(l, site)) place_site(l, site);
        if (!hw_nest_writes(l->nest, *memory) || streams_in_order(l, *memory)) continue;
        l->bundles.count = bundles_before;
        LIST_FOR (site, l->nest->sites)
            if (site->reach.off_chip == *memory) *elements_of(l, site) = NULL;
    }
}
