/* Rewrites expressions to simpler ones with the same value. Floating-point arithmetic is only ever
 * folded, never rearranged. */
#ifndef TROIKA_OPT_CANONICAL_SIMPLIFY_H
#define TROIKA_OPT_CANONICAL_SIMPLIFY_H

#include "opt/analysis/polynomial.h"

/* Start with `Simplifier s = {.b = b}`. */
typedef struct Simplifier {
    IrBuilder *b;
    LIST(Poly) facts; /* stable values that are not negative where the expression stands */
} Simplifier;

/* In place. */
void simplify_expr(Simplifier *s, IrNode *expr);

/* Every expression of a statement, whose shape stays as it is. */
void simplify_within(Simplifier *s, IrNode *statement);

/* These add facts; restore `facts.count` when leaving the code that they hold in. */
void simplify_assume(Simplifier *s, const IrNode *condition, bool truth);
void simplify_enter_loop(Simplifier *s, const IrNode *loop);

/* Whether left <= right is certain, for integers of one type. */
bool simplify_proves_le(Simplifier *s, const IrNode *left, const IrNode *right);

/* left - right, if comparing that with zero says how the two compare. */
bool simplify_comparable(Arena *arena, const IrNode *left, const IrNode *right, Poly *difference);

#endif
