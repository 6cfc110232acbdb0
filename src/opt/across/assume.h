/* Temporarily narrows the ranges of variables to what a branch's condition implies, so that
 * range_of gives tighter answers inside that branch. */
#ifndef TROIKA_OPT_ACROSS_ASSUME_H
#define TROIKA_OPT_ACROSS_ASSUME_H

#include "opt/analysis/polynomial.h"

enum { MOST_ASSUMPTIONS = 8 };

typedef struct Assumption {
    int count;
    IrVar *vars[MOST_ASSUMPTIONS];
    IrFacts before[MOST_ASSUMPTIONS]; /* what assume_end restores */
    bool is_impossible; /* the condition cannot have that truth value, so the branch never runs */
} Assumption;

/* Assumes that the condition has this truth value. Assumptions must be ended in the reverse of the
 * order in which they began. */
Assumption assume_begin(Arena *arena, const IrNode *condition, bool truth);
void assume_end(const Assumption *a);

#endif
