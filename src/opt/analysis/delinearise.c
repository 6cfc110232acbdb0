/* Splits an offset by dividing it by each stride in turn, from the outermost to the innermost. */
#include "opt/analysis/delinearise.h"

#include "opt/analysis/effects.h"

/* Returns false, and leaves *quotient alone, unless the division is exact. */
static bool divide_term(PolyTerm term, const PolyTerm *divisor, PolyTerm *quotient)
{
    if (term.coefficient % divisor->coefficient) return false;
    term.coefficient /= divisor->coefficient;
    for (int d = 0; d < divisor->degree; d++) {
        int i = 0;
        while (i < term.degree && !ir_equal(term.factors[i], divisor->factors[d])) i++;
        if (i == term.degree) return false;
        term.factors[i] = term.factors[--term.degree];
    }
    *quotient = term;
    return true;
}

/* The first term of the highest degree. A constant is a term of degree 0. */
static PolyTerm leading_term(Poly p)
{
    PolyTerm leading = {.coefficient = p.constant};
    LIST_FOR (term, p.terms)
        if (term->degree > leading.degree) leading = *term;
    return leading;
}

/* One step of long division: takes what the stride's leading term divides. */
static Poly subscript_of(Arena *arena, Poly offset, const ArrayDimension *dimension)
{
    PolyTerm divisor = leading_term(dimension->stride), quotient;
    Poly subscript = {0};
    if (divisor.coefficient == 0) return subscript;
    if (divisor.degree == 0)
        subscript.constant =
            floor_div(poly_plus(offset, dimension->slack_bytes).constant, divisor.coefficient);
    LIST_FOR (term, offset.terms)
        if (divide_term(*term, &divisor, &quotient))
            subscript = poly_add(arena, subscript, 1, poly_of_term(arena, quotient));
    return subscript;
}

Subscripts delinearise(Arena *arena, Poly offset, const ArrayShape *shape)
{
    Subscripts subscripts = {.rest = offset};
    for (int d = shape->rank - 1; d >= 0; d--) {
        const ArrayDimension *dimension = &shape->dimensions[d];
        subscripts.at[d] = subscript_of(arena, subscripts.rest, dimension);
        Poly taken = poly_multiply(arena, subscripts.at[d], dimension->stride);
        subscripts.rest = poly_add(arena, subscripts.rest, -1, taken);
    }
    return subscripts;
}

/* ---- Guessing the shape ---- */

static bool stride_divides(const ArrayDimension *dimension, PolyTerm term, PolyTerm *quotient)
{
    PolyTerm stride = leading_term(dimension->stride);
    return divide_term(term, &stride, quotient);
}

/* Inserts a stride, unless the shape has it, so that each stride still divides the next. */
static bool add_stride(Arena *arena, ArrayShape *shape, PolyTerm stride)
{
    PolyTerm quotient;
    int at = 0;
    for (; at < shape->rank && stride_divides(&shape->dimensions[at], stride, &quotient); at++)
        if (quotient.degree == 0) return true;
    if (shape->rank == MAX_DIMENSIONS) return false;
    if (at < shape->rank &&
        !divide_term(leading_term(shape->dimensions[at].stride), &stride, &quotient))
        return false;
    for (int d = shape->rank++; d > at; d--) shape->dimensions[d] = shape->dimensions[d - 1];
    shape->dimensions[at] = (ArrayDimension){poly_of_term(arena, stride)};
    return true;
}

bool delinearise_find_shape(Arena *arena, const IrNode *loop, const Poly *offsets, int count,
                            int element_bytes, ArrayShape *shape)
{
    *shape = (ArrayShape){1, {{.stride.constant = element_bytes}}};
    for (const Poly *offset = offsets; offset < offsets + count; offset++) {
        LIST_FOR (term, offset->terms) {
            PolyTerm stride = {.coefficient = element_bytes};
            for (int i = 0; i < term->degree; i++)
                if (effect_is_invariant(term->factors[i], loop))
                    stride.factors[stride.degree++] = term->factors[i];
            if (stride.degree < term->degree && !add_stride(arena, shape, stride)) return false;
        }
    }
    return true;
}

Poly delinearise_extent(Arena *arena, const ArrayShape *shape, int dimension)
{
    const ArrayDimension *inner = &shape->dimensions[dimension];
    return subscript_of(arena, inner[1].stride, inner);
}
