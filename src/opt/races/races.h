/* Some CUDA and OpenCL kernels race, and their authors never knew, since a GPU runs threads side by
 * side and so wins the race. This pass gives them that outcome on every device, and says so.
 *
 * It only adds waits, and leaves out threads that do just what another does, so a kernel without a
 * race cannot tell. It repairs wherever it suspects a race, and speaks only when it has proof. */
#ifndef TROIKA_OPT_RACES_RACES_H
#define TROIKA_OPT_RACES_RACES_H

#include "opt/pass.h"

/* The pass; fills o->race. The kernel is inlined, and still has the loops of its grid. */
bool races_repair(Opt *o);

/* ---- For the files in races/ ---- */

typedef struct Conflict {
    const IrNode *load, *store;
} Conflict;

/* A group, and what has been done to it. */
typedef struct Repairs {
    Opt *o;
    IrNode *group; /* the innermost group loop */
    IrNodes items; /* the item loops, x last */
    IrNodes waits;
    LIST(Conflict) ordered; /* by those */
} Repairs;

void races_add_waits(Repairs *r);

/* A load and a store of one address that any item makes, the load first; or NULLs. */
Conflict races_find_update(Repairs *r);

/* A load and a store by which two items of the launch's first group would race without the waits:
 * any such pair, or one that the waits order. NULLs if that cannot be shown without the data. */
Conflict races_prove(const Repairs *r, bool takes_any_pair);

#endif
