/* One launch of a target region, from its maps to its unmaps. */
#ifndef TROIKA_API_OPENMP_LAUNCHER_H
#define TROIKA_API_OPENMP_LAUNCHER_H

#include "api/openmp/data/clauses.h"
#include "api/openmp/plan.h"

typedef struct Launcher {
    Plan *plan;
    Clauses clauses;
    Call call;
    IrArg *args;
    Buffer **copies; /* of firstprivate data, by parameter */
    bool has_foreign_pointer;
    bool copies_result_back; /* at the end of this very region */
} Launcher;

typedef struct Pending {
    Arena *arena;
    Launcher launcher; /* without a plan if the region runs on the host */
    Check check;
    double start;
    int environment;         /* saved, since a twin may start constructs on other devices */
    LIST(Mapping *) swapped; /* mappings whose host and device copies are swapped for a twin */
    void *parameters[];
} Pending;

/* ---- target.c ---- */

Pending *pending_new(int item_count);
bool launcher_should_check(Launcher *l);
bool launcher_run_unchecked(const Call *call, Error *err);

/* ---- twin.c ---- */

/* Starts a region that has a core. The *twin* is the region's own code, which does in software what
 * the core does. Returns the twin's parameters, or NULL if it need not run. A twin runs in this
 * process, since it may keep state from launch to launch as its core does. */
void **twin_start(Launcher *l);
bool twin_finish(Pending *pending, Error *err);

#endif
