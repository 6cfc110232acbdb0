/* NVIDIA GPUs, through the driver API and NVRTC. */
#ifndef TROIKA_DEVICE_CUDA_H
#define TROIKA_DEVICE_CUDA_H

#include "device/device.h"

extern const DeviceOps dev_cuda;

/* The limits of a GPU with this capability (90 for an H100), one multiprocessor and an H100's
 * costs. */
IrLimits cuda_limits(int capability);

#endif
