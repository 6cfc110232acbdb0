/* What a linked kernel may do, whatever its arguments are. The runtime uses this to leave out
 * needless copies, and to know which results may rightly differ from one device to another. */
#ifndef TROIKA_OPT_ANALYSIS_SUMMARY_H
#define TROIKA_OPT_ANALYSIS_SUMMARY_H

#include "ir/ir.h"

/* What the kernel may do to the memory behind one pointer. */
typedef struct Access {
    bool reads, writes;
    bool depends_on_order; /* what it writes may depend on the order in which atomics happen */
} Access;

typedef struct KernelSummary {
    Access *params;   /* one for each parameter */
    Access elsewhere; /* through pointers that were loaded or computed; included in `params` */
    bool observes_geometry;  /* it reads ids or counts of groups or items, or has barriers */
    bool observes_addresses; /* it converts pointers to numbers */
    bool stores_pointers;
    bool prints;
    bool allocates; /* it calls the device heap's allocator */
    bool uses_floats, reduces_floats;
    bool approximates; /* it calls a math function whose last bits no standard fixes */
} KernelSummary;

KernelSummary summarise_kernel(Arena *arena, const IrModule *linked);

/* Whether libraries may differ in this IR_MATH node's last bits. */
bool summary_is_approximate(const IrNode *math);

/* For `var + term`, `term + var` and `var - term`, the slot in the tree that holds the term;
 * otherwise NULL. */
IrNode **summary_term(const IrNode *sum, const IrVar *var);

#endif
