/* Launches on buffers that did not fit their device, and live in the host's memory. */
#ifndef TROIKA_RUNTIME_ACROSS_OUT_OF_CORE_H
#define TROIKA_RUNTIME_ACROSS_OUT_OF_CORE_H

#include "runtime/launch/kernel.h"

bool out_of_core_is_needed(const Call *call);

/* Runs the call in slices, each with copies of the parts that it touches, and waits for it. */
bool out_of_core_run(const Call *call, Cost *cost, Error *err);

#endif
