/* The cpu device, which runs kernels on the host's own cores. */
#ifndef TROIKA_DEVICE_CPU_H
#define TROIKA_DEVICE_CPU_H

#include "device/device.h"

extern const DeviceOps dev_cpu;

#endif
