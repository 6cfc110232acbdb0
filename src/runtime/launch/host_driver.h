/* Runs the part of an optimised kernel that stays on the host: the control flow between launches.
 */
#ifndef TROIKA_RUNTIME_LAUNCH_HOST_DRIVER_H
#define TROIKA_RUNTIME_LAUNCH_HOST_DRIVER_H

#include "runtime/launch/packed_arguments.h"

typedef struct HostDriver HostDriver;

/* `program` is `module`, compiled. The sequencer lives in the arena, but holds scratch buffers on
 * the device from one run to the next, which host_driver_close releases. */
HostDriver *host_driver_open(Arena *arena, const IrFunc *func, const IrModule *module,
                             Device *device, Program *program);
void host_driver_close(HostDriver *driver); /* accepts NULL */

/* For a program that was compiled from the packed form of the module. */
void host_driver_use_packing(HostDriver *driver, Packing *packing);

bool host_driver_run(HostDriver *driver, DevQueue *stream, const IrArg *args, Cost *cost,
                     Error *err);

/* Appends the launches that a run would make, in place of making them. False if they could differ
 * from run to run with these arguments, or need scratch buffers or packing. */
bool host_driver_list(HostDriver *driver, const IrArg *args, Arena *arena, Launches *launches);

/* Guesses how long a run takes at least. It stops beyond the limit, or after a part of the first
 * launch with many groups, and so leaves the buffers half written. */
double host_driver_estimate(HostDriver *driver, DevQueue *stream, const IrArg *args,
                            double limit_seconds, Error *err);

#endif
