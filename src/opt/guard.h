/* A variant is compiled code plus a *guard*, which says what that code assumes about each argument.
 * Every launch checks the guard, so the optimiser may treat a size as a constant and two pointers
 * as distinct. */
#ifndef TROIKA_OPT_GUARD_H
#define TROIKA_OPT_GUARD_H

#include "ir/build.h"
#include "ir/limits.h"
#include "opt/analysis/range.h"

typedef struct GuardParam {
    Range range;     /* of an integer; a single value if the code is specialised for it */
    int align_bytes; /* of a pointer */
    int buffer;      /* pointers with different numbers, neither 0, are in different allocations */
} GuardParam;

typedef struct Guard {
    GuardParam *params;
    int count;
} Guard;

/* The tightest useful guard that accepts these arguments, and also the values that `earlier`
 * accepted, unless that is NULL. So a value stays a constant only if it has been the same in every
 * launch. */
Guard guard_for(Arena *arena, const IrModule *linked, const IrLimits *limits, const IrArg *args,
                const Guard *earlier);

/* For code that must not depend on the sizes of one launch: a guard that accepts these arguments
 * and all usual sizes. Sets *typical to the made-up arguments for which the code should be
 * tuned. */
Guard guard_for_any_size(Arena *arena, const IrModule *linked, const IrLimits *limits,
                         const IrArg *args, IrArg **typical);

/* The guard that every launch passes. */
Guard guard_general(Arena *arena, const IrModule *linked);

bool guard_holds(const Guard *guard, const IrArg *args);

/* Records the guard's promises in the kernel's parameters, where the passes find them. */
void guard_specialise(IrFunc *kernel, const Guard *guard, const IrArg *args);

/* The guard and the launch's sizes as text. Launches with equal texts can share optimised code. */
const char *guard_describe(Arena *arena, const IrModule *linked, const Guard *guard,
                           const IrArg *args);

#endif
