/* Finds out how the items of a group may part ways around their barriers. */
#ifndef TROIKA_OPT_ANALYSIS_DIVERGENCE_H
#define TROIKA_OPT_ANALYSIS_DIVERGENCE_H

#include "ir/ir.h"

/* Each answer is true where it cannot be ruled out. */
typedef struct Divergence {
    bool shuffles_lack_lanes; /* some of a sub-group stay away from a shuffle */

    /* An item that a loose barrier waits for has gone another way, on which it comes to a barrier
     * of the same sort. */
    bool meets_elsewhere;
} Divergence;

/* Of an item loop as lower_boxes leaves it. */
Divergence divergence_of(const IrModule *module, const IrNode *items);

#endif
