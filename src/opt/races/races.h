/* Some CUDA and OpenCL kernels have data races that their authors never noticed, because a GPU runs
 * threads side by side and so nearly always gives the intended order. This pass gives them that
 * order on every device, and tells the user.
 *
 * It only adds barriers, called *waits*, and drops threads that do exactly what another thread
 * does. Neither changes the result of a kernel without races. So it repairs wherever it suspects a
 * race, but reports only the races that it can prove. */
#ifndef TROIKA_OPT_RACES_RACES_H
#define TROIKA_OPT_RACES_RACES_H

#include "opt/pass.h"

/* The pass, which fills in o->race. The kernel must be inlined, and still have the loops of its
 * grid. */
bool races_repair(Opt *o);

/* ---- For the files in races/ ---- */

typedef struct Conflict {
    const IrNode *load, *store;
} Conflict;

/* The loops of a kernel's grid, and the repairs that have been made in them. */
typedef struct Repairs {
    Opt *o;
    IrNode *group; /* the innermost group loop */
    IrNodes items; /* the item loops, x last */
    IrNodes waits;
    LIST(Conflict) ordered_pairs; /* the accesses that those waits put in order */
} Repairs;

void races_add_waits(Repairs *r);

/* Finds a load that is followed by a store to the same address, as in `a[i] += 1`. Both are NULL if
 * there is none. */
Conflict races_find_update(Repairs *r);

/* Finds a load and a store by which two items of the launch's first group would race without the
 * waits. Unless `takes_any_pair` is set, it must be a pair that the waits put in order. Both are
 * NULL if no race can be proved without knowing the data. */
Conflict races_prove(const Repairs *r, bool takes_any_pair);

#endif
