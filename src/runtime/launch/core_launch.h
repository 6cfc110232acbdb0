/* Launches of a kernel that is a user's hardware core, and not IR. See docs/cores.md. */
#ifndef TROIKA_RUNTIME_LAUNCH_CORE_LAUNCH_H
#define TROIKA_RUNTIME_LAUNCH_CORE_LAUNCH_H

#include "runtime/launch/kernel.h"

/* Does for a core what kernel_request_code does. */
bool core_launch_request(Kernel *kernel, Error *err);

bool core_launch_run(const Call *call, Cost *cost, Error *err);
void core_launch_close(Kernel *kernel);

#endif
