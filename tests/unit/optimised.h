/* Lets a test see what the optimiser makes of a kernel. */
#ifndef TROIKA_TESTS_OPTIMISED_H
#define TROIKA_TESTS_OPTIMISED_H

#include "kernel.h"
#include "opt/choices.h"

typedef struct Optimised {
    const char *code; /* the device's IR as text; NULL if it was refused, and then `err` says why */
    const char *schedule; /* the steps that were taken */
    const char *remarks;  /* what `troika explain` would say, one remark on each line */
    int launches;         /* the launch statements in the host driver */
} Optimised;

/* Optimises the kernel for the named device and runs it there. Fails the test if the result differs
 * from the interpreter's. `steps` are for the first nest; NULL lets the recipes choose. */
Optimised optimised(const char *device, const char *kernel, KernelArg *args, const char *steps);

/* Optimises the module for these arguments without running it. `schedule` is a whole schedule, or
 * NULL. */
Optimised optimised_for(const IrLimits *limits, const IrModule *module, const KernelArg *args,
                        const char *schedule);

/* Likewise with the recipes' own steps, but for these values of their knobs. */
Optimised optimised_with_knobs(const IrLimits *limits, const IrModule *module,
                               const KernelArg *args, Knobs knobs);

/* The text of a kernel with the parameters n, a, b and c. */
const char *kernel_with(const char *body);

#define assert_lacks(text, part)                                           \
    do {                                                                   \
        if (strstr(text, part)) fail_msg("\"%s\" is in:\n%s", part, text); \
    } while (0)

#endif
