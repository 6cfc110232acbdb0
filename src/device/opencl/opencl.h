/* The opencl device, which uses any installed OpenCL 1.2 driver. This is how troika reaches AMD's
 * and Intel's GPUs. */
#ifndef TROIKA_DEVICE_OPENCL_OPENCL_H
#define TROIKA_DEVICE_OPENCL_OPENCL_H

#include "device/device.h"

extern const DeviceOps dev_opencl;

#endif
