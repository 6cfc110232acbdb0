/* Shows a test what the optimiser makes of a kernel, after checking that it still computes the
 * same. */
#ifndef TROIKA_TESTS_OPTIMISED_H
#define TROIKA_TESTS_OPTIMISED_H

#include "kernel.h"

typedef struct Optimised {
    const char *code; /* the device's IR as text; NULL if it was refused, and then `err` says why */
    const char *schedule; /* the steps that were taken */
    int launches;         /* written in the driver */
} Optimised;

/* `steps` are for the first nest; NULL lets the recipes choose. Fails the test if the result
 * differs from the interpreter's on the named device. */
Optimised optimised(const char *device, const char *kernel, KernelArg *args, const char *steps);

/* What the optimiser says to these arguments and steps, without running anything. */
Optimised optimised_for(const IrLimits *limits, const IrModule *module, const KernelArg *args,
                        const char *schedule);

/* The text of a kernel with the parameters n, a, b and c. */
const char *kernel_with(const char *body);

#define assert_lacks(text, part)                                           \
    do {                                                                   \
        if (strstr(text, part)) fail_msg("\"%s\" is in:\n%s", part, text); \
    } while (0)

#endif
