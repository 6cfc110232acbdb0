/* Integer expressions as polynomials. In this form it is easy to see, for example, that `(i - 1) *
 * n + j` and `i * n + j` differ by n.
 *
 * A factor is a variable, or any subexpression that cannot be multiplied out: a load, a quotient,
 * or unsigned arithmetic that might wrap. Factors are compared by their spelling. So polynomials
 * from different statements may only be compared if their factors are stable (see effects.h). */
#ifndef TROIKA_OPT_ANALYSIS_POLYNOMIAL_H
#define TROIKA_OPT_ANALYSIS_POLYNOMIAL_H

#include "ir/build.h"
#include "opt/analysis/range.h"

enum { POLY_MAX_DEGREE = 5, POLY_MAX_TERMS = 32 };

typedef struct PolyTerm {
    int64_t coefficient;
    int degree;                             /* at least 1 */
    const IrNode *factors[POLY_MAX_DEGREE]; /* borrowed from the expression */
} PolyTerm;

/* The constant plus the sum of the terms. Copies share their terms, so those are never changed. */
typedef struct Poly {
    int64_t constant;
    LIST(PolyTerm) terms;

    /* A coefficient overflowed or a limit above was passed, so nothing can be concluded from this
     * polynomial. */
    bool too_big;
} Poly;

/* A pointer as a base plus an offset in bytes. The base is a parameter, an array or a table where
 * that is known, and otherwise some other pointer expression. */
typedef struct Address {
    const IrNode *base;
    Poly offset;
} Address;

Poly poly_of(Arena *arena, const IrNode *integer);
Poly poly_of_term(Arena *arena, PolyTerm term); /* here a term of degree 0 is a constant */
Address poly_address(Arena *arena, const IrNode *pointer);

/* a + scale * b */
Poly poly_add(Arena *arena, Poly a, int64_t scale, Poly b);
Poly poly_scale(Arena *arena, Poly a, int64_t scale);
Poly poly_multiply(Arena *arena, Poly a, Poly b);
Poly poly_plus(Poly a, int64_t constant);

/* left - right, of two integer expressions. */
Poly poly_difference(Arena *arena, const IrNode *left, const IrNode *right);

bool poly_is_constant(Poly p, int64_t *value);
bool poly_is_zero(Poly p);
bool poly_is_multiple(Poly p, int64_t of); /* for all values of its factors */
bool poly_same_product(const PolyTerm *a, const PolyTerm *b);
bool poly_mentions(Poly p, const IrVar *var);
Range poly_range(Poly p);

/* The range of a - b. It leaves nothing in the arena, which matters where it is asked very often.
 */
Range poly_range_of_difference(Arena *arena, Poly a, Poly b);

/* How much `p` grows when `var` grows by one. Returns false unless `p` is linear in `var`. */
bool poly_stride(Arena *arena, Poly p, const IrVar *var, Poly *stride);
bool poly_constant_stride(Arena *arena, Poly p, const IrVar *var, int64_t *stride);

/* `p` with 0 in place of `var`. It must be linear in `var`. */
Poly poly_without(Arena *arena, Poly p, const IrVar *var);

/* Builds a new i64 expression with the value of `p`. */
IrNode *poly_node(IrBuilder *b, Poly p);

#endif
