/* Dependence analysis: can two iterations touch the same memory, with one of them writing? */
#ifndef TROIKA_OPT_ANALYSIS_DEPENDENCE_H
#define TROIKA_OPT_ANALYSIS_DEPENDENCE_H

#include "opt/pass.h"

typedef enum Relation {
    SAME_ITERATION,
    EARLIER_ITERATION,
    LATER_ITERATION,
    ANY_ITERATION
} Relation;

/* How the first of two executions stands to the second in one loop. */
typedef struct Direction {
    IrNode *loop;
    Relation relation;
} Direction;

/* Whether two executions of the innermost given loop's body may depend on each other, when they
 * stand as the directions say and share one iteration of the loops around the first given one. The
 * loops are given outermost first, and are part of the kernel. True also when it cannot be told. */
bool depend_possible(Opt *o, const Direction *directions, int count);

/* Whether some iteration of the loop may depend on another, its reductions aside. */
bool depend_carried(Opt *o, IrNode *loop);

/* Whether one part of the loop's body may touch memory that another part touches in a later
 * iteration, with one of them writing. */
bool depend_between(Opt *o, IrNode *loop, IrNode *earlier, IrNode *later);

/* Whether two accesses within the loop may ever touch the same memory during one run of it. */
bool depend_may_meet(Opt *o, IrNode *loop, const IrNode *access, const IrNode *other);

void depend_close(Opt *o);

#endif
