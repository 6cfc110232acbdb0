/* Finds nests and tests their accesses against each other. The optimiser has already marked the
 * loops that carry nothing; the interval test here only has to measure the others. */
#include "hls/plan/nest.h"

#include "opt/analysis/effects.h"
#include "opt/edit.h"

typedef struct Search {
    Arena *arena;
    HwPointers *pointers;
    HwNest *nest;
    int loop;
    HwSide side;
    bool may_have_left; /* an exit or a trap has been passed */
} Search;

static bool is_invariant(const Search *s, const HwSite *site, const IrNode *expr)
{
    return effect_is_invariant(expr, s->nest->loops[0]) &&
           (!site->is_conditional || effect_is_harmless(expr));
}

static bool is_invariant_poly(const Search *s, const HwSite *site, Poly p)
{
    LIST_FOR (term, p.terms)
        for (int i = 0; i < term->degree; i++)
            if (!is_invariant(s, site, term->factors[i])) return false;
    return !p.too_big;
}

static bool find_strides(const Search *s, HwSite *site)
{
    Address address = poly_address(s->arena, ir_kid(site->node, 0));
    site->base = address.base;
    site->origin = address.offset;
    for (int d = 0; d <= site->loop; d++) {
        const IrNode *loop = s->nest->loops[d];
        int64_t first;
        if (loop->op != IR_FOR) continue;
        if (!poly_stride(s->arena, address.offset, loop->var, &site->strides[d]) ||
            !is_invariant_poly(s, site, site->strides[d]))
            return false;
        site->origin = poly_without(s->arena, site->origin, loop->var);
        if (ir_is_number(ir_kid(loop, 0), &first))
            site->origin = poly_add(s->arena, site->origin, first, site->strides[d]);
    }
    bool is_array = site->base->op == IR_VAR && site->base->var->kind == IR_VAR_ARRAY;
    return (is_array || is_invariant(s, site, site->base)) &&
           is_invariant_poly(s, site, site->origin);
}

static void find_sites(Search *s, IrNode *node, bool is_conditional)
{
    bool chooses = node->op == IR_IF || node->op == IR_SELECT;
    for (int i = 0; i < node->kids.count; i++)
        find_sites(s, ir_kid(node, i), is_conditional || (chooses && i > 0));
    s->may_have_left |= node->op == IR_EXIT || node->op == IR_TRAP;
    IrType type = hw_accessed_type(node);
    if (type.scalar == IR_VOID) return;
    bool is_masked = node->kids.count > (node->op == IR_LOAD ? 1 : 2);
    HwSite site = {.node = node,
                   .reach = hw_reach(s->pointers, ir_kid(node, 0)),
                   .size_bytes = ir_size_bytes(type),
                   .loop = s->loop,
                   .side = s->side,
                   .is_conditional = is_conditional || is_masked || s->may_have_left};
    site.is_affine = find_strides(s, &site);
    LIST_PUSH(s->arena, s->nest->sites, site);
}

static void find_loop_sites(Search *s, int d)
{
    HwSide side = d + 1 == s->nest->depth ? HW_INNERMOST : HW_BEFORE;
    LIST_FOR (statement, ir_body(s->nest->loops[d])->kids) {
        if (side == HW_BEFORE && *statement == s->nest->loops[d + 1]) {
            find_loop_sites(s, d + 1);
            side = HW_AFTER;
        } else {
            s->loop = d;
            s->side = side;
            find_sites(s, *statement, false);
        }
    }
}

static bool is_rectangular(const HwNest *nest, const IrNode *inner)
{
    for (int i = 0; i < 2; i++) {
        const IrNode *bound = ir_kid(inner, i);
        if (!effect_is_invariant(bound, nest->loops[0]) || !effect_is_harmless(bound)) return false;
    }
    return true;
}

static bool find_loops(HwNest *nest, IrNode *loop)
{
    nest->loops[nest->depth++] = loop;
    IrNode *inner = NULL;
    bool escapes = false;
    LIST_FOR (statement, ir_body(loop)->kids) {
        escapes |= effect_escapes(*statement);
        if (!edit_has_loop(*statement)) continue;
        if (inner || (*statement)->op != IR_FOR) return false;
        inner = *statement;
    }
    nest->runs_to_end = loop->op == IR_FOR && !escapes;
    if (!inner) return true;
    return nest->runs_to_end && nest->depth < HW_MAX_LOOPS && is_rectangular(nest, inner) &&
           find_loops(nest, inner);
}

static bool has_free_order(const IrNode *loop)
{
    if (loop->op != IR_FOR) return false;
    return loop->var->facts.independent ||
           (loop->role != IR_SEQUENTIAL && loop->role != IR_UNROLLED);
}

/* The iterations of a loop take turns with the one RAM of an array that each of them declares. */
static bool is_reused(const IrNode *loop, const HwMemory *ram)
{
    if (!ram) return false;
    LIST_FOR (array, ram->arrays)
        if (ir_declares(loop, array->var)) return true;
    return false;
}

bool hw_loop_is_independent(IrNode *statement)
{
    return has_free_order(statement) && !ir_find(statement, IR_ARRAY) &&
           !ir_find(statement, IR_ATOMIC);
}

static Range trips_of(Arena *arena, const IrNode *loop)
{
    if (loop->op != IR_FOR) return (Range){1, INT64_MAX};
    Range trips = poly_range(poly_difference(arena, ir_kid(loop, 1), ir_kid(loop, 0)));
    return (Range){max64(trips.least, 1), max64(trips.most, 1)};
}

static bool is_zero(Poly p)
{
    int64_t value;
    return poly_is_constant(p, &value) && value == 0;
}

/* Whether the two always lie the same number of bytes apart, given equal counters. */
static bool move_together(Arena *arena, const HwSite *a, const HwSite *b, int64_t *gap)
{
    if (!a->is_affine || !b->is_affine || !ir_equal(a->base, b->base)) return false;
    for (int d = 0; d < HW_MAX_LOOPS; d++)
        if (!is_zero(poly_add(arena, a->strides[d], -1, b->strides[d]))) return false;
    return poly_is_constant(poly_add(arena, b->origin, -1, a->origin), gap);
}

/* The bytes from its base that a site can reach in the whole nest. */
static Range extent_of(Arena *arena, const HwNest *nest, const HwSite *site)
{
    Range extent = range_add(poly_range(site->origin), (Range){0, site->size_bytes - 1});
    for (int d = 0; d <= site->loop; d++) {
        const IrNode *loop = nest->loops[d];
        if (is_zero(site->strides[d])) continue;
        Range counter = {0, trips_of(arena, loop).most - 1};
        if (ir_kid(loop, 0)->op != IR_CONST)
            counter = range_add(counter, range_of(ir_kid(loop, 0)));
        extent = range_add(extent, range_mul(counter, poly_range(site->strides[d])));
    }
    return extent;
}

/* As two arrays in one struct do. */
static bool lie_apart(Arena *arena, const HwNest *nest, const HwSite *a, const HwSite *b)
{
    if (!a->is_affine || !b->is_affine || !ir_equal(a->base, b->base)) return false;
    Range of_a = extent_of(arena, nest, a), of_b = extent_of(arena, nest, b);
    return of_a.most < of_b.least || of_b.most < of_a.least;
}

/* The fewest iterations of loop d after which `b` may meet `a`, or 0. The loops inside d are only
 * known by how far they can move an address. */
static int64_t iterations_apart(Arena *arena, const HwNest *nest, const HwSite *a, const HwSite *b,
                                int64_t gap, int d)
{
    int64_t stride;
    HwInt spread = 0;
    for (int e = d + 1; e < nest->depth; e++) {
        if (!poly_is_constant(a->strides[e], &stride) || spread > INT64_MAX) return 1;
        spread +=
            (HwInt)(stride < 0 ? -stride : stride) * (trips_of(arena, nest->loops[e]).most - 1);
    }
    if (!poly_is_constant(a->strides[d], &stride)) return 1;

    /* They meet if stride * iterations lies strictly between these. */
    HwInt low = -b->size_bytes - spread - gap, high = a->size_bytes + spread - gap;
    if (stride == 0) return low < 0 && 0 < high;
    HwInt size = stride < 0 ? -stride : stride;
    HwInt above = stride < 0 ? -high : low, below = stride < 0 ? -low : high;
    HwInt iterations = above < 0 ? 1 : above / size + 1;
    bool meets = iterations * size < below && iterations < trips_of(arena, nest->loops[d]).most;
    return meets ? (int64_t)iterations : 0;
}

/* A lower bound on the iterations of the flattened nest within so many of loop d. */
static int64_t flattened(Arena *arena, const HwNest *nest, const HwSite *a, bool same_place, int d,
                         int64_t iterations)
{
    enum { FAR = 1 << 12 }; /* more than any pipeline is deep */
    int64_t inner = 1, stride;
    for (int e = d + 1; e < nest->depth; e++)
        inner = min64(FAR, inner * min64(FAR, trips_of(arena, nest->loops[e]).least));

    /* As in sum[j] += ..., which each j meets again only a whole pass later. */
    if (same_place && d + 2 == nest->depth && is_zero(a->strides[d]) &&
        poly_is_constant(a->strides[d + 1], &stride) && stride >= a->size_bytes)
        return inner;
    return min64(FAR, (min64(FAR, iterations) - 1) * inner + 1);
}

static HwDependence test(Arena *arena, const HwNest *nest, const HwSite *a, const HwSite *b)
{
    HwDependence found = {0};
    HwMemory *ram = a->reach.on_chip == b->reach.on_chip ? a->reach.on_chip : NULL;
    if (!ram && (!a->reach.off_chip || a->reach.off_chip != b->reach.off_chip)) return found;
    if (a->node->op == IR_LOAD && b->node->op == IR_LOAD) return found;
    if (lie_apart(arena, nest, a, b)) return found;

    int64_t gap = 0;
    bool is_known = move_together(arena, a, b, &gap);
    bool same_place = is_known && gap == 0 && a->size_bytes == b->size_bytes;
    found.at_once = !is_known || (gap < a->size_bytes && -gap < b->size_bytes);
    for (int d = 0; d <= a->loop && d <= b->loop; d++) {
        const IrNode *loop = nest->loops[d];
        if (has_free_order(loop) && !ir_find(nest->loops[d], IR_ATOMIC) && !is_reused(loop, ram))
            continue;

        /* Compilers differ on whether ivdep covers a store that follows a load, so that stays. */
        if (loop->hints.ivdep && !is_known && a->node->op == IR_STORE && !is_reused(loop, ram))
            continue;
        int64_t iterations = is_known ? iterations_apart(arena, nest, a, b, gap, d) : 1;
        if (iterations == 0) continue;
        int64_t distance = flattened(arena, nest, a, same_place, d, iterations);
        if (!found.distance || distance < found.distance) found.distance = distance;
    }
    return found;
}

bool hw_find_nest(Arena *arena, HwPointers *pointers, IrNode *loop, HwNest *nest)
{
    *nest = (HwNest){0};
    if (!find_loops(nest, loop)) return false;
    find_loop_sites(&(Search){arena, pointers, nest}, 0);
    HwDependence *next = NEW_ARRAY(arena, HwDependence, nest->sites.count * nest->sites.count);
    nest->dependences = next;
    LIST_FOR (a, nest->sites)
        LIST_FOR (b, nest->sites) *next++ = test(arena, nest, a, b);
    return true;
}

const HwSite *hw_site_of(const HwNest *nest, const IrNode *node)
{
    LIST_FOR (site, nest->sites)
        if (site->node == node) return site;
    return NULL;
}

HwDependence hw_dependence(const HwNest *nest, const HwSite *earlier, const HwSite *later)
{
    const HwSite *first = nest->sites.at;
    return nest->dependences[(earlier - first) * nest->sites.count + (later - first)];
}

bool hw_nest_writes(const HwNest *nest, const HwMemory *memory)
{
    LIST_FOR (site, nest->sites)
        if (site->node->op != IR_LOAD &&
            (site->reach.on_chip == memory || site->reach.off_chip == memory))
            return true;
    return false;
}
