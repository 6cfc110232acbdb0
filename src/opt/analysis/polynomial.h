/* Integer expressions as polynomials, so that `(i - 1) * n + j` and `i * n + j` visibly differ by
 * n.
 *
 * A factor is a variable or any subexpression that is not a sum or a product: a load, a quotient,
 * unsigned arithmetic that might wrap. Factors are compared as they are written, so across
 * statements a polynomial means something only if it is stable (see effects.h). */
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

/* Never changed once made. */
typedef struct Poly {
    int64_t constant;
    LIST(PolyTerm) terms;
    bool too_big; /* arithmetic overflowed; nothing can be concluded from it */
} Poly;

/* A pointer as its origin plus bytes. The origin is a parameter, an array or a table where that is
 * known, and otherwise some other pointer expression. */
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
bool poly_is_multiple(Poly p, int64_t of); /* whatever its factors are */
bool poly_same_product(const PolyTerm *a, const PolyTerm *b);
bool poly_mentions(Poly p, const IrVar *var);
Range poly_range(Poly p);

/* How much `p` grows when `var` does by one. False unless p is linear in var. */
bool poly_stride(Arena *arena, Poly p, const IrVar *var, Poly *stride);
bool poly_constant_stride(Arena *arena, Poly p, const IrVar *var, int64_t *stride);

/* `p` where `var`, in which it must be linear, is 0. */
Poly poly_without(Arena *arena, Poly p, const IrVar *var);

/* A fresh i64 expression. */
IrNode *poly_node(IrBuilder *b, Poly p);

#endif
