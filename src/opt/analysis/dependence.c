/* The two quick stages of the dependence test, and the questions about whole loops. */
#include "opt/analysis/dependence.h"

#include "opt/analysis/dependence_solver.h"

#include <inttypes.h>

enum { MAX_PAIRS = 600 }; /* a loop with more pairs of accesses to test counts as dependent */

/* ---- Ranges and distances ---- */

static bool is_moderate(int64_t bytes)
{
    return bytes >= -RANGE_ENDLESS && bytes <= RANGE_ENDLESS;
}

/* The most bytes by which the loops inside loop d can move the access, in either direction. If that
 * is unknown or huge, the result exceeds any moderate gap plus any moderate stride. */
static int64_t inner_spread(const AffineAccess *access, int d)
{
    Range spread = {0, 0};
    for (int inner = d + 1; inner < access->depth; inner++) {
        int64_t stride;
        if (!poly_is_constant(access->strides[inner], &stride)) return 4 * RANGE_ENDLESS;
        if (stride == 0) continue;
        Range steps = {0, access->most_trips[inner] - 1};
        spread = range_add(spread, range_mul(steps, (Range){0, imaxabs(stride)}));
    }
    return min64(spread.most, 4 * RANGE_ENDLESS);
}

/* The distance in loop d between two accesses with the same strides. Of the loops inside it, only
 * their spread is used, so the result is a lower bound; for an innermost loop it is exact. */
static int64_t distance_in_loop(const AffineAccess *first, const AffineAccess *second,
                                int64_t gap_bytes, int d)
{
    int64_t stride;
    if (!poly_is_constant(first->strides[d], &stride) || !is_moderate(stride) ||
        !is_moderate(gap_bytes))
        return 1;

    /* The accesses can overlap if stride * distance lies strictly between these two. */
    int64_t spread = inner_spread(first, d);
    int64_t low = -second->size_bytes - spread - gap_bytes;
    int64_t high = first->size_bytes + spread - gap_bytes;
    if (stride == 0) return low < 0 && 0 < high;

    /* A negative stride is the mirror image of a positive one. */
    int64_t step = imaxabs(stride), above = stride < 0 ? -high : low,
            below = stride < 0 ? -low : high;
    int64_t distance = above < 0 ? 1 : above / step + 1;
    bool overlaps = distance * step < below && distance < first->most_trips[d];
    return overlaps ? distance : 0;
}

/* This test separates two arrays that are members of one struct, for example. */
static bool ranges_are_disjoint(const AffineAccess *a, const AffineAccess *b)
{
    return a->is_affine && b->is_affine && ir_equal(a->base, b->base) &&
           range_is_none(range_meet(a->reach, b->reach));
}

Dependence depend_distances(Arena *arena, const AffineAccess *first, const AffineAccess *second)
{
    Dependence found = {0};
    if (ranges_are_disjoint(first, second)) return found;
    found.is_uniform =
        affine_same_strides(arena, first, second) &&
        poly_is_constant(poly_add(arena, second->origin, -1, first->origin), &found.gap_bytes);
    found.in_same_iteration = !found.is_uniform || (found.gap_bytes < first->size_bytes &&
                                                    -found.gap_bytes < second->size_bytes);
    for (int d = 0; d < first->depth && first->loops[d] == second->loops[d]; d++)
        found.distance[d] =
            found.is_uniform ? distance_in_loop(first, second, found.gap_bytes, d) : 1;
    return found;
}

/* ---- All three stages ---- */

static Reference reference_to(Opt *o, const IrNode *access)
{
    return (Reference){edit_path(o->arena, o->kernel->body, access),
                       poly_address(o->arena, ir_kid(access, 0)),
                       ir_size_bytes(ir_accessed_type(access))};
}

/* The solver knows constants and loop bounds, but no upper limits of variables. The quick stages
 * are given no more than that, so that they save time but never change an answer. */
static void forget_variable_ranges(AffineAccess *access)
{
    bool is_constant = access->origin.terms.count == 0;
    for (int d = 0; d < access->depth; d++) {
        const IrNode *loop = access->loops[d];
        bool has_constant_bounds = loop->op == IR_FOR && ir_kid(loop, 0)->op == IR_CONST &&
                                   ir_kid(loop, 1)->op == IR_CONST;
        if (!has_constant_bounds) access->most_trips[d] = INT64_MAX;
        if (!poly_is_zero(access->strides[d]))
            is_constant &= has_constant_bounds && access->strides[d].terms.count == 0;
    }
    if (!is_constant) access->reach = RANGE_ANY;
}

/* The reference as an affine access in `root` and the loops inside it. A rewrite may just have
 * changed the bounds of a loop, so the range of each counter on the way is recorded afresh. */
static AffineAccess affine_form(Opt *o, const Reference *reference, const IrNode *root)
{
    IrNodes path = reference->path, loops = {0};
    for (int i = 0; i + 1 < path.count; i++) {
        IrNode *node = path.at[i];
        if ((node->op != IR_FOR && node->op != IR_LOOP) || path.at[i + 1] != ir_body(node))
            continue;
        if (node->op == IR_FOR) range_record(node);
        if (node == root || loops.count) LIST_PUSH(o->arena, loops, node);
    }
    if (!loops.count) return (AffineAccess){.is_affine = false};
    return affine_access(o->arena, ir_kid(path.at[path.count - 1], 0), reference->size_bytes,
                         loops);
}

/* Whether the first two stages show that the accesses never overlap in this direction. */
static bool is_quickly_disproved(Opt *o, const Reference pair[2], Direction outermost)
{
    AffineAccess first = affine_form(o, &pair[0], outermost.loop);
    AffineAccess second = affine_form(o, &pair[1], outermost.loop);
    if (!first.is_affine || !second.is_affine) return false;
    forget_variable_ranges(&first);
    forget_variable_ranges(&second);
    if (outermost.relation != EARLIER_ITERATION) return ranges_are_disjoint(&first, &second);
    return depend_distances(o->arena, &first, &second).distance[0] == 0;
}

static bool may_meet(Opt *o, const IrNode *const accesses[2], const Direction *directions,
                     int count)
{
    Reference pair[] = {reference_to(o, accesses[0]), reference_to(o, accesses[1])};
    const Address *a = &pair[0].address, *b = &pair[1].address;
    if (!ir_equal(a->base, b->base) || !effect_is_invariant(a->base, directions[0].loop))
        return true;
    if (a->offset.too_big || b->offset.too_big) return true;
    return !is_quickly_disproved(o, pair, directions[0]) &&
           depend_solve(o, pair, directions, count);
}

/* ---- Whole loops ---- */

/* Records why a dependence is possible, and returns true. */
static bool blame(Opt *o, const char *obstacle)
{
    o->obstacle = obstacle;
    return true;
}

static const char *describe_conflict(Opt *o, const IrNode *const pair[2])
{
    const IrNode *write = pair[pair[0]->op == IR_LOAD], *other = pair[pair[0]->op != IR_LOAD];
    const IrVar *written = effect_origin(ir_kid(write, 0)),
                *touched = effect_origin(ir_kid(other, 0));
    const char *verb = other->op == IR_LOAD ? "reads" : "writes";
    if (!written || !touched)
        return arena_printf(o->arena, "line %d uses a pointer that may reach any array",
                            (written ? other : write)->place.line);
    if (written != touched)
        return arena_printf(
            o->arena, "'%s', which line %d writes, may overlap '%s', which line %d %s",
            written->name, write->place.line, touched->name, other->place.line, verb);
    return arena_printf(o->arena,
                        "line %d may write an element of '%s' that line %d %s in another iteration",
                        write->place.line, written->name, other->place.line, verb);
}

static const char *describe_carried(Opt *o, const IrVar *var)
{
    bool is_rounded = ir_is_float(var->type) && !o->b->module->float_rules.reassociate;
    return arena_printf(
        o->arena, "'%s' passes from one iteration to the next%s", var->name,
        is_rounded ? "; a reduction clause or -ffast-math lets a sum of floats be reordered" : "");
}

/* Whether a variable from outside the body is set in it, other than as a reduction. */
static bool carries_variable(Opt *o, IrNode *root, const IrNode *body)
{
    IrNodes sets = ir_outer_sets(o->b->module, root, body);
    LIST_FOR (set, sets)
        if (!effect_reduces(root, (*set)->var)) return blame(o, describe_carried(o, (*set)->var));
    return false;
}

/* Tests each access of parts[0] against each of parts[1]. An array that the body declares is new in
 * every iteration, so it carries nothing. */
static bool any_meet(Opt *o, IrNode *const parts[2], const Direction *directions, int count)
{
    IrNode *body = ir_body(directions[count - 1].loop);
    IrNodes firsts = {0}, seconds = {0};
    opt_accesses(o, parts[0], &firsts);
    opt_accesses(o, parts[1], &seconds);
    int pairs = 0;
    LIST_FOR (first, firsts) {
        const IrVar *origin = effect_origin(ir_kid(*first, 0));
        if (origin && ir_declares(body, origin)) continue;
        LIST_FOR (second, seconds) {
            if ((*first)->op == IR_LOAD && (*second)->op == IR_LOAD) continue;
            if (!effect_may_alias(origin, effect_origin(ir_kid(*second, 0)))) continue;
            const IrNode *const pair[2] = {*first, *second};
            if (++pairs > MAX_PAIRS) return blame(o, "it has too many accesses to compare");
            if (may_meet(o, pair, directions, count)) return blame(o, describe_conflict(o, pair));
        }
    }
    return false;
}

bool depend_possible(Opt *o, const Direction *directions, int count)
{
    IrNode *root = directions[0].loop, *body = ir_body(directions[count - 1].loop);
    if (effect_escapes(root)) return blame(o, "it can be left early");
    if (effect_is_ordered(root))
        return blame(o, "it prints, waits, asserts or calls a recursive function");
    return carries_variable(o, root, body) ||
           any_meet(o, (IrNode *[]){body, body}, directions, count);
}

bool depend_between(Opt *o, IrNode *loop, IrNode *earlier, IrNode *later)
{
    return any_meet(o, (IrNode *[]){earlier, later}, &(Direction){loop, EARLIER_ITERATION}, 1);
}

bool depend_may_meet(Opt *o, IrNode *loop, const IrNode *access, const IrNode *other)
{
    return may_meet(o, (const IrNode *[]){access, other}, &(Direction){loop, ANY_ITERATION}, 1);
}

bool depend_carried(Opt *o, IrNode *loop)
{
    return depend_possible(o, &(Direction){loop, EARLIER_ITERATION}, 1);
}
