/* Finds the loop nests that can be flattened, and lists their accesses. The dependence test gives
 * distances loop by loop, and this file turns them into distances in the flattened loop. It skips
 * the loops that the optimiser has already marked as carrying no dependence. */
#include "hls/plan/nest.h"

#include "opt/analysis/dependence.h"
#include "opt/analysis/effects.h"
#include "opt/edit.h"

typedef struct Search {
    Arena *arena;
    HwPointers *pointers;
    HwNest *nest;
    int loop;
    HwSide side;
    bool may_have_left; /* an exit or a trap comes before the current statement */
} Search;

static bool is_harmless_poly(Poly p)
{
    LIST_FOR (term, p.terms)
        for (int i = 0; i < term->degree; i++)
            if (!effect_is_harmless(term->factors[i])) return false;
    return true;
}

static bool is_harmless_address(const AffineAccess *address)
{
    for (int d = 0; d < address->depth; d++)
        if (!is_harmless_poly(address->strides[d])) return false;
    return effect_is_harmless(address->base) && is_harmless_poly(address->origin);
}

static void find_sites(Search *s, IrNode *node, bool is_conditional)
{
    bool chooses = node->op == IR_IF || node->op == IR_SELECT;
    for (int i = 0; i < node->kids.count; i++)
        find_sites(s, ir_kid(node, i), is_conditional || (chooses && i > 0));
    s->may_have_left |= node->op == IR_EXIT || node->op == IR_TRAP;
    IrType type = ir_accessed_type(node);
    if (type.scalar == IR_VOID) return;
    bool is_masked = node->kids.count > (node->op == IR_LOAD ? 1 : 2);
    HwSite site = {.node = node,
                   .reach = hw_reach(s->pointers, ir_kid(node, 0)),
                   .loop = s->loop,
                   .side = s->side,
                   .is_conditional = is_conditional || is_masked || s->may_have_left};
    IrNodes around = {s->nest->loops, s->loop + 1};
    site.address = affine_access(s->arena, ir_kid(node, 0), ir_size_bytes(type), around);

    /* The parts of an affine address are computed before the nest, even if the access never
     * happens. So those of a conditional access must not be able to fault. */
    if (site.is_conditional && !is_harmless_address(&site.address)) site.address.is_affine = false;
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

/* Whether the RAM holds an array that the loop's body declares. Each iteration has its own array in
 * the source, but in hardware they all use the same RAM, which makes them depend on each other. */
static bool shares_ram(const IrNode *loop, const HwMemory *ram)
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

/* Converts a distance in loop d to a lower bound on the distance in the flattened nest. */
static int64_t flattened_distance(Arena *arena, const HwNest *nest, const AffineAccess *access,
                                  bool same_element, int d, int64_t distance)
{
    enum { FAR = 1 << 12 }; /* more than any pipeline is deep */
    int64_t inner_trips = 1, stride;
    for (int e = d + 1; e < nest->depth; e++)
        inner_trips =
            min64(FAR, inner_trips * min64(FAR, affine_trips(arena, nest->loops[e]).least));

    /* In `sum[j] += ...`, an element is next used a whole pass of the innermost loop later. */
    if (same_element && d + 2 == nest->depth && poly_is_zero(access->strides[d]) &&
        poly_is_constant(access->strides[d + 1], &stride) && stride >= access->size_bytes)
        return inner_trips;
    return min64(FAR, (min64(FAR, distance) - 1) * inner_trips + 1);
}

static HwDependence dependence_of(Arena *arena, const HwNest *nest, const HwSite *a,
                                  const HwSite *b)
{
    HwDependence found = {0};
    HwMemory *ram = a->reach.on_chip == b->reach.on_chip ? a->reach.on_chip : NULL;
    if (!ram && (!a->reach.off_chip || a->reach.off_chip != b->reach.off_chip)) return found;
    if (a->node->op == IR_LOAD && b->node->op == IR_LOAD) return found;

    Dependence by_loop = depend_distances(arena, &a->address, &b->address);
    bool same_element = by_loop.is_uniform && by_loop.gap_bytes == 0 &&
                        a->address.size_bytes == b->address.size_bytes;
    found.in_same_iteration = by_loop.in_same_iteration;
    for (int d = 0; d < nest->depth; d++) {
        IrNode *loop = nest->loops[d];
        if (by_loop.distance[d] == 0) continue;
        if (has_free_order(loop) && !ir_find(loop, IR_ATOMIC) && !shares_ram(loop, ram)) continue;

        /* Compilers differ on whether ivdep covers a store that follows a load, so such a
         * dependence is kept. */
        if (loop->hints.ivdep && !by_loop.is_uniform && a->node->op == IR_STORE &&
            !shares_ram(loop, ram))
            continue;
        int64_t distance =
            flattened_distance(arena, nest, &a->address, same_element, d, by_loop.distance[d]);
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
        LIST_FOR (b, nest->sites) *next++ = dependence_of(arena, nest, a, b);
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
