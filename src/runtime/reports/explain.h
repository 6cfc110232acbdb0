/* The report of `troika explain`: for each variant, the optimiser's remarks beside the source lines
 * that they are about, then the schedule, and on request the generated code.
 *
 * The report can also be about an "imagined" device, which is not opened and runs nothing. Kernels
 * are only optimised for its limits. */
#ifndef TROIKA_RUNTIME_REPORTS_EXPLAIN_H
#define TROIKA_RUNTIME_REPORTS_EXPLAIN_H

#include "runtime/launch/kernel.h"

typedef LIST(Device *) ExplainedDevices;

/* The devices that the report is about: the queue's own, or those that TROIKA_EXPLAIN_FOR lists. A
 * device of another kind than the queue's is imagined, and lives in the arena. */
bool explain_devices(Arena *arena, const Queue *q, ExplainedDevices *out, Error *err);

/* Adds to the file that TROIKA_EXPLAIN names each variant that this call is the first to need, on
 * any of those devices. `selected` is the one that will run. */
bool explain_call(const Call *call, const Variant *selected, Error *err);
void explain_forget(Kernel *kernel);

/* Reports a kernel that was fused for an imagined device. */
bool explain_fused(Queue *q, const IrModule *fused, Device *device, const IrArg *args, Error *err);

#endif
