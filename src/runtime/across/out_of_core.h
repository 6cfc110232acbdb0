/* Runs launches on spilled buffers, which did not fit in their device's memory and live in the
 * host's. */
#ifndef TROIKA_RUNTIME_ACROSS_OUT_OF_CORE_H
#define TROIKA_RUNTIME_ACROSS_OUT_OF_CORE_H

#include "runtime/launch/kernel.h"

bool out_of_core_is_needed(const Call *call);

/* Runs the call in slices of its outer loop, and waits for it. Each slice gets device copies of the
 * parts of the spilled buffers that it touches. */
bool out_of_core_run(const Call *call, Cost *cost, Error *err);

#endif
