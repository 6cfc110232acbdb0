/* What a linked kernel may do, whatever its arguments are: which copies it makes needless, and
 * which of its results may rightly differ from one device to another. */
#ifndef TROIKA_OPT_ANALYSIS_SUMMARY_H
#define TROIKA_OPT_ANALYSIS_SUMMARY_H

#include "ir/ir.h"

/* Of the memory behind one pointer. */
typedef struct Access {
    bool reads, writes;
    bool depends_on_order; /* what it leaves there does, through atomics */
} Access;

typedef struct KernelSummary {
    Access *params;   /* one for each */
    Access elsewhere; /* through pointers that were loaded or computed; included in `params` */
    bool observes_geometry, observes_addresses, prints;
    bool uses_floats, reduces_floats;
    bool approximates; /* calls a function that no standard fixes to the last bit */
} KernelSummary;

KernelSummary summarise_kernel(Arena *arena, const IrModule *linked);

/* Whether libraries may differ in this IR_MATH node's last bits. */
bool summary_is_approximate(const IrNode *math);

/* For `var + term`, `term + var` and `var - term`, where the term is kept; otherwise NULL. */
IrNode **summary_term(const IrNode *sum, const IrVar *var);

#endif
