/* Altered copies of a kernel, which show how far its results may rightly move. All of them are
 * silent, do not contract, and accumulate reductions of float in double. */
#ifndef TROIKA_RUNTIME_CHECK_TRIALS_H
#define TROIKA_RUNTIME_CHECK_TRIALS_H

#include "runtime/memory/snapshot.h"

typedef enum Trial {
    TRIAL_REFERENCE, /* on the interpreter */
    TRIAL_SECOND,    /* on the kernel's own device, optimised as it is */

    /* The rest run as written, on the CPU, and are compared only with the first of them. */
    TRIAL_BASELINE,
    TRIAL_NOISY_MATH, /* libm's results have their last bits flipped */
    TRIAL_LOW_MATH,   /* they are a few roundings too small */
    TRIAL_MAGNITUDES, /* reductions and atomics add the absolute values of their terms */
    TRIAL_COUNT
} Trial;

typedef struct Trials {
    Arena *arena;
    const Kernel *original;
    Kernel *made[TRIAL_COUNT];
    bool has_raced;

    /* Of the interpreter's last run: where its pieces were, and an access that it refused, or 0. */
    Placement placement;
    uint64_t refused_address;
} Trials;

/* Returns what the trial leaves, or NULL. The reference's first race gets a note. */
Image trial_run(Trials *trials, Trial trial, const Snapshot *s, Image input, Error *err);
void trials_close(Trials *trials);

#endif
