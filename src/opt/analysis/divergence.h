/* Divergence analysis: finds out how the items of a group may take different paths around their
 * barriers. */
#ifndef TROIKA_OPT_ANALYSIS_DIVERGENCE_H
#define TROIKA_OPT_ANALYSIS_DIVERGENCE_H

#include "ir/ir.h"

/* Each answer is true where it cannot be ruled out. */
typedef struct Divergence {
    bool shuffles_lack_lanes; /* some lanes of a sub-group may not take part in a shuffle */

    /* A loose barrier may have to wait for an item that has taken another path, on which it reaches
     * a different barrier of the same kind. */
    bool needs_rendezvous;
} Divergence;

/* The item loop must be in the form that lower_linearise_grid gives it. */
Divergence divergence_of(const IrModule *module, const IrNode *items);

#endif
