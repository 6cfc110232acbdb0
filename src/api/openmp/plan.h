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
    /* Used only for its outlines, which give footprints before the data is mapped, and so assume
     * nothing about the pointers. */
    Kernel unmapped;
    int *items;      /* the item of each parameter that is not a global */
    Globals globals; /* the remaining parameters */
    int item_params;
    Access *access; /* by item */

    /* A program that times a region without a loop is measuring its maps, so no copy is skipped. */
    bool is_loop_free;
    bool is_checked, has_host_reference;
    Checker checker;
    Producer producer;
} Plan;

/* Lives until the region's library is unloaded. NULL on failure. */
Plan *plan_new(TroikaRegion *region, Queue *home, Error *err);

#endif
