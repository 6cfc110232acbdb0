/* Launches of a kernel that is a user's core. */
#ifndef TROIKA_RUNTIME_LAUNCH_CORE_LAUNCH_H
#define TROIKA_RUNTIME_LAUNCH_CORE_LAUNCH_H

#include "runtime/launch/kernel.h"

/* As kernel_request_code. */
bool core_launch_request(Kernel *kernel, Error *err);

bool core_launch_run(const Call *call, Cost *cost, Error *err);
void core_launch_close(Kernel *kernel);

#endif
