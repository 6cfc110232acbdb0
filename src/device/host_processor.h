/* The host's processor: its name, instruction set, usable cores and limits. */
#ifndef TROIKA_DEVICE_HOST_PROCESSOR_H
#define TROIKA_DEVICE_HOST_PROCESSOR_H

#include "base/arena.h"
#include "base/error.h"
#include "ir/limits.h"

#include <sched.h>

typedef struct HostProcessor {
    const char *name;
    const char *features;    /* all that native code can depend on, for the cache's key */
    const char *native_flag; /* the compiler option that targets this processor */
    cpu_set_t cores;
    IrLimits limits;
} HostProcessor;

bool host_processor_describe(Arena *arena, HostProcessor *machine, Error *err);

#endif
