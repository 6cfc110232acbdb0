/* A trial is an altered copy of a kernel, which shows how far its results may legitimately vary. No
 * trial prints or contracts operations, and all accumulate reductions of float in double. */
#ifndef TROIKA_RUNTIME_CHECK_TRIALS_H
#define TROIKA_RUNTIME_CHECK_TRIALS_H

#include "runtime/memory/snapshot.h"

typedef enum Trial {
    TRIAL_REFERENCE, /* on the interpreter */
    TRIAL_SECOND,    /* the second try: on the kernel's own device, optimised as usual */

    /* The rest run unoptimised on the CPU, and are compared only with TRIAL_BASELINE. */
    TRIAL_BASELINE,
    TRIAL_NOISY_MATH, /* libm's results have their last bits flipped */
    TRIAL_LOW_MATH,   /* libm's results are a few rounding errors too small */
    TRIAL_MAGNITUDES, /* reductions and atomics add the absolute values of their terms */
    TRIAL_COUNT
} Trial;

typedef struct Trials {
    Arena *arena;
    const Kernel *original;
    Kernel *made[TRIAL_COUNT];
    bool has_raced;

    /* From the interpreter's last run: where the buffers were, and the address of an access that it
     * refused, or 0. */
    Placement placement;
    uint64_t refused_address;
} Trials;

/* Returns the memory after the trial, or NULL. The first data race that the reference meets is
 * printed as a note. */
Image trial_run(Trials *trials, Trial trial, const Snapshot *s, Image input, Error *err);
void trials_close(Trials *trials);

#endif
