/* The optimiser, which runs at launch. It turns a linked kernel into the module that a device
 * compiles. docs/optimiser.md has the overview. */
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
    Knobs knobs;               /* values that override the recipes' own choices */
    const char *schedule_path; /* the file that errors in the schedule point into, or NULL */
} OptRequest;

typedef struct OptResult {
    IrModule *module; /* for the device */

    /* The *driver* runs on the host with the kernel's parameters, and launches the module's
     * kernels. It is NULL if the device runs the module's first function in one launch. */
    const IrFunc *driver;
    const char *schedule; /* the rewrites that were made, in the form that can be replayed */
    Knobs knobs;          /* the knobs that the recipes read, with the values that they used */
    Remarks remarks;
    RaceReport race;
    const char *race_launch; /* for the cache: the integer arguments for which `race` holds */

    /* What `schedule` is the text of, as in schedule.h. NULL if the nests were not scheduled. */
    const struct KernelSchedule *steps;
} OptResult;

bool opt_run(Arena *arena, const OptRequest *request, OptResult *result, Error *err);

/* Removes the first function of a lowered module, and returns it. */
const IrFunc *opt_take_driver(IrModule *module);

/* The races that opt_run would report. This runs only the passes up to the one that repairs
 * races. */
RaceReport opt_find_races(Arena *arena, const OptRequest *request);

/* The kernel in canonical form, before anything is chosen for a device. NULL on failure, and for a
 * kernel that races. */
IrModule *opt_canonical_form(Arena *arena, const OptRequest *request, Error *err);

#endif
