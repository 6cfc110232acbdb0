/* Reads the strides off the polynomial of an address, and checks that they are loop invariants. */
#include "opt/analysis/affine.h"

#include "opt/analysis/effects.h"
#include "opt/canonical/simplify.h"

Range affine_trips(Arena *arena, const IrNode *loop)
{
    Poly trips;
    if (loop->op != IR_FOR || !simplify_comparable(arena, ir_kid(loop, 1), ir_kid(loop, 0), &trips))
        return (Range){1, INT64_MAX};
    return range_max(poly_range(trips), (Range){1, 1});
}

static bool is_invariant(Poly p, const IrNode *loop)
{
    LIST_FOR (term, p.terms)
        for (int i = 0; i < term->degree; i++)
            if (!effect_is_invariant(term->factors[i], loop)) return false;
    return !p.too_big;
}

/* An inner loop that starts at a different value each time, as `for j in i .. i + 4` does, lets an
 * outer counter move the address by more than its stride says. */
static bool starts_alike(const AffineAccess *access, int d)
{
    return d == 0 || effect_is_invariant(ir_kid(access->loops[d], 0), access->loops[0]);
}

static bool find_strides(Arena *arena, Poly offset, AffineAccess *access)
{
    const IrNode *outermost = access->loops[0];
    access->origin = offset;
    for (int d = 0; d < access->depth; d++) {
        const IrNode *loop = access->loops[d];
        Poly *stride = &access->strides[d];
        int64_t first;
        if (loop->op != IR_FOR) continue;
        if (!poly_stride(arena, offset, loop->var, stride)) return false;
        if (poly_is_zero(*stride)) continue;
        if (!is_invariant(*stride, outermost) || !starts_alike(access, d)) return false;
        access->origin = poly_without(arena, access->origin, loop->var);
        if (ir_is_number(ir_kid(loop, 0), &first))
            access->origin = poly_add(arena, access->origin, first, *stride);
    }
    return is_invariant(access->origin, outermost);
}

static Range reach_of(const AffineAccess *access)
{
    Range reach = range_add(poly_range(access->origin), (Range){0, access->size_bytes - 1});
    for (int d = 0; d < access->depth; d++) {
        const IrNode *loop = access->loops[d];
        if (poly_is_zero(access->strides[d])) continue;
        Range counter = {0, access->most_trips[d] - 1};
        if (ir_kid(loop, 0)->op != IR_CONST)
            counter = range_add(counter, range_of(ir_kid(loop, 0)));
        reach = range_add(reach, range_mul(counter, poly_range(access->strides[d])));
    }
    return reach;
}

AffineAccess affine_access(Arena *arena, const IrNode *pointer, int size_bytes, IrNodes loops)
{
    Address address = poly_address(arena, pointer);
    AffineAccess access = {size_bytes, (int)min64(loops.count, AFFINE_MAX_LOOPS),
                           .base = address.base};
    for (int d = 0; d < access.depth; d++) {
        access.loops[d] = loops.at[d];
        access.most_trips[d] = affine_trips(arena, loops.at[d]).most;
    }
    bool is_array = access.base->op == IR_VAR && access.base->var->kind == IR_VAR_ARRAY;
    access.is_affine = find_strides(arena, address.offset, &access) &&
                       (is_array || effect_is_invariant(access.base, access.loops[0]));
    if (access.is_affine) access.reach = reach_of(&access);
    return access;
}

bool affine_same_strides(Arena *arena, const AffineAccess *a, const AffineAccess *b)
{
    if (!a->is_affine || !b->is_affine || !ir_equal(a->base, b->base)) return false;
    for (int d = 0; d < AFFINE_MAX_LOOPS; d++) {
        if (!poly_is_zero(poly_add(arena, a->strides[d], -1, b->strides[d]))) return false;
        if (a->loops[d] != b->loops[d] && !poly_is_zero(a->strides[d])) return false;
    }
    return true;
}
