/* Runs the optimiser's race detection (opt/races/races.h) on the kernels of a translation. */
#ifndef TROIKA_TRANSLATE_DEVICE_RACE_PROBE_H
#define TROIKA_TRANSLATE_DEVICE_RACE_PROBE_H

#include "opt/choices.h"

typedef struct ProbedKernel {
    const char *name;
    RaceReport race; /* for launches of any size */
} ProbedKernel;

typedef LIST(ProbedKernel) ProbedKernels;

/* Leaves out the kernels that troika itself could not run. `root` is troika's own folder. */
ProbedKernels probe_kernels(Arena *arena, const char *root, const char *opencl_text);

#endif
