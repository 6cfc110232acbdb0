/* What is worked out about a target region once, at its first launch. */
#ifndef TROIKA_API_OPENMP_PLAN_H
#define TROIKA_API_OPENMP_PLAN_H

#include "api/openmp/mistakes/mistakes.h"
#include "api/openmp/modules.h"

typedef enum Runner {
    RUN_KERNEL,
    RUN_CORE,
    RUN_TWIN /* a core's twin that is not device code, on the CPU device's memory */
} Runner;

typedef struct Plan {
    Arena *arena;
    Runner runner;
    Kernel kernel;
    Kernel unmapped; /* only for its outlines, which assume nothing of the pointers */
    int *items;      /* of each parameter, up to those of the globals */
    Globals globals; /* the remaining parameters */
    int item_params;
    Access *access; /* by item */

    bool is_for_its_copies; /* it has no loop, so a program that times it measures its maps */
    bool is_checked, has_host_reference;
    Checker checker;
    Producer producer;
} Plan;

/* Lives until the region's library is unloaded. NULL on failure. */
Plan *plan_new(TroikaRegion *region, Queue *home, Error *err);

#endif
