/* What this machine's processor has. */
#ifndef TROIKA_DEVICE_HOST_PROCESSOR_H
#define TROIKA_DEVICE_HOST_PROCESSOR_H

#include "base/arena.h"
#include "base/error.h"
#include "ir/limits.h"

#include <sched.h>

typedef struct HostProcessor {
    const char *name;
    const char *features;    /* all that compiling for "this machine" can depend on */
    const char *native_flag; /* that asks a compiler for it */
    cpu_set_t cores;
    IrLimits limits;
} HostProcessor;

bool host_processor_describe(Arena *arena, HostProcessor *machine, Error *err);

#endif
