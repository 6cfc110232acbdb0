/* From a linked kernel to what a device compiles, at launch. docs/optimiser.md has the overview. */
#ifndef TROIKA_OPT_OPT_H
#define TROIKA_OPT_OPT_H

#include "opt/choices.h"
#include "opt/guard.h"

typedef struct OptRequest {
    const IrModule *linked;
    const IrLimits *limits;
    const Guard *guard;
    const IrArg *args;         /* of one launch that passes the guard; they only guide choices */
    const char *schedule;      /* replaces the recipes' choice unless it is NULL */
    Knobs knobs;               /* values for the recipes to take in place of their own */
    const char *schedule_path; /* the file that errors in the schedule point into, or NULL */
} OptRequest;

typedef struct OptResult {
    IrModule *module; /* for the device */

    /* Runs on the host with the kernel's parameters, and launches the module's kernels. NULL where
     * the device runs the module's first function in one launch. */
    const IrFunc *driver;
    const char *schedule; /* the rewrites that were made, in the form that can be replayed */
    Knobs knobs;          /* those that the recipes read, with the values that they took */
    Remarks remarks;
    RaceReport race;
    const char *race_launch; /* for the cache: the integer arguments for which that holds */

    /* What `schedule` is the text of, as in schedule.h. NULL if the nests were not scheduled. */
    const struct KernelSchedule *steps;
} OptResult;

bool opt_run(Arena *arena, const OptRequest *request, OptResult *result, Error *err);

/* Removes the first function of a lowered module, and returns it. */
const IrFunc *opt_take_driver(IrModule *module);

/* What opt_run would report, from the passes up to that one alone. */
RaceReport opt_find_races(Arena *arena, const OptRequest *request);

/* The kernel in canonical form, before anything is chosen for a device. NULL on failure, and for a
 * kernel that races. */
IrModule *opt_outline(Arena *arena, const OptRequest *request, Error *err);

#endif
