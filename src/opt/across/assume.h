/* Narrows what range.h knows of variables to the branch that is being looked at. */
#ifndef TROIKA_OPT_ACROSS_ASSUME_H
#define TROIKA_OPT_ACROSS_ASSUME_H

#include "opt/analysis/polynomial.h"

enum { MOST_ASSUMPTIONS = 8 };

typedef struct Assumption {
    int count;
    IrVar *vars[MOST_ASSUMPTIONS];
    IrFacts before[MOST_ASSUMPTIONS];
    bool is_impossible;
} Assumption;

/* Each must be ended, the latest first. */
Assumption assume_begin(Arena *arena, const IrNode *condition, bool truth);
void assume_end(const Assumption *a);

#endif
