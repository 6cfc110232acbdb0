/* The host's side of the log that kernels print to, whose layout is in emit.h. NVIDIA's own printf
 * silently overwrites old lines when its buffer is full, which only CUDA programs expect. */
#ifndef TROIKA_DEVICE_CUDA_LOG_H
#define TROIKA_DEVICE_CUDA_LOG_H

#include "device/device.h"

/* Allocates an empty log, which the caller owns. */
bool cuda_log_open(DevQueue *q, DevPtr *log, Error *err);

/* Prints what a finished launch has logged, and empties the log. Fails if the log has
 * overflowed. */
bool cuda_log_drain(DevQueue *q, DevPtr log, IrNodes prints, Place kernel, Error *err);

#endif
