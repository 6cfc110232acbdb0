/* Finds what is broken in a set-up, for `troika devices`. */
#ifndef TROIKA_CLI_DIAGNOSE_H
#define TROIKA_CLI_DIAGNOSE_H

#include "device/device.h"

/* Whether an open device can compile and run a kernel. */
bool diagnose_device(Arena *arena, Device *device, Error *err);

/* A part that all devices need. */
typedef struct Diagnosis {
    const char *name;
    const char *(*try)(Arena *arena, Error *err); /* what it is, or NULL if it is broken */
} Diagnosis;

extern const Diagnosis diagnoses[]; /* ended by one without a name */

#endif
