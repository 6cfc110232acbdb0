/* Runs a host driver, which is the part of an optimised kernel that stays on the host: the control
 * flow between its launches. */
#ifndef TROIKA_RUNTIME_LAUNCH_HOST_DRIVER_H
#define TROIKA_RUNTIME_LAUNCH_HOST_DRIVER_H

#include "runtime/launch/packed_arguments.h"

typedef struct HostDriver HostDriver;

/* `program` is the compiled form of `module`. The driver lives in the arena, but keeps scratch
 * buffers on the device from one run to the next, which host_driver_close releases. */
HostDriver *host_driver_open(Arena *arena, const IrFunc *func, const IrModule *module,
                             Device *device, Program *program);
void host_driver_close(HostDriver *driver); /* accepts NULL */

/* Call this if the program was compiled from the module that packing_open returned. */
void host_driver_use_packing(HostDriver *driver, Packing *packing);

bool host_driver_run(HostDriver *driver, DevQueue *stream, const IrArg *args, Cost *cost,
                     Error *err);

/* Appends the launches that a run would make to the list, without making them. Returns false if
 * they could differ from run to run with these arguments, or need scratch buffers or packing. */
bool host_driver_list(HostDriver *driver, const IrArg *args, Arena *arena, Launches *launches);

/* Estimates the least time that a run takes. It stops once the limit is passed, or after sampling
 * the first launch that has many groups, and so leaves the buffers partly written. */
double host_driver_estimate(HostDriver *driver, DevQueue *stream, const IrArg *args,
                            double limit_seconds, Error *err);

#endif
