/* A variant is code plus a guard: what the code takes for granted about each argument. Every launch
 * checks the guard, so the optimiser may treat a size as a constant and two pointers as distinct.
 */
#ifndef TROIKA_OPT_GUARD_H
#define TROIKA_OPT_GUARD_H

#include "ir/build.h"
#include "ir/limits.h"
#include "opt/analysis/range.h"

typedef struct GuardParam {
    Range range;     /* of an integer; one value where it is specialised */
    int align_bytes; /* of a pointer */
    int buffer;      /* pointers with different numbers, neither 0, are in different allocations */
} GuardParam;

typedef struct Guard {
    GuardParam *params;
    int count;
} Guard;

/* The tightest useful guard for these arguments that also takes in the values that `earlier`, if it
 * is not NULL, allowed. So only what has stayed the same from launch to launch stays fixed. */
Guard guard_for(Arena *arena, const IrModule *linked, const IrLimits *limits, const IrArg *args,
                const Guard *earlier);

/* For code that must not depend on the sizes of one launch: a guard that takes all usual sizes and
 * these arguments, and in *typical the arguments that the code is to be made for. */
Guard guard_for_any_size(Arena *arena, const IrModule *linked, const IrLimits *limits,
                         const IrArg *args, IrArg **typical);

/* The guard that every launch passes. */
Guard guard_general(Arena *arena, const IrModule *linked);

bool guard_holds(const Guard *guard, const IrArg *args);

/* The specialise rewrite: writes what the guard promises into the kernel. */
void guard_specialise(IrFunc *kernel, const Guard *guard, const IrArg *args);

/* The guard and the launch's sizes as text. Launches with equal texts can share optimised code. */
const char *guard_describe(Arena *arena, const IrModule *linked, const Guard *guard,
                           const IrArg *args);

#endif
