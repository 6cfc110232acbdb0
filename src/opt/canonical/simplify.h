/* Rewrites expressions to simpler ones with the same value. Floating-point arithmetic is only ever
 * folded, never rearranged. */
#ifndef TROIKA_OPT_CANONICAL_SIMPLIFY_H
#define TROIKA_OPT_CANONICAL_SIMPLIFY_H

#include "opt/analysis/polynomial.h"

/* Start with `Simplifier s = {.b = b}`. */
typedef struct Simplifier {
    IrBuilder *b;
    LIST(Poly) facts; /* polynomials in unchanging values that are known to be >= 0 here */
} Simplifier;

/* Overwrites the expression with its simplified form. */
void simplify_expr(Simplifier *s, IrNode *expr);

/* Simplifies every expression within a statement, and leaves the statements themselves as they
 * are. */
void simplify_within(Simplifier *s, IrNode *statement);

/* These add the facts that hold within a branch or a loop. When the caller leaves that code, it
 * must restore `facts.count`. */
void simplify_assume(Simplifier *s, const IrNode *condition, bool truth);
void simplify_enter_loop(Simplifier *s, const IrNode *loop);

/* Whether left <= right is certain, for integers of one type. */
bool simplify_proves_le(Simplifier *s, const IrNode *left, const IrNode *right);

/* Gives left - right as a polynomial. Fails unless the sign of that difference says how the two
 * compare. */
bool simplify_comparable(Arena *arena, const IrNode *left, const IrNode *right, Poly *difference);

#endif
