/* The interpreter as a device. It is slow, but finds mistakes that hardware lets pass. */
#ifndef TROIKA_DEVICE_INTERP_INTERP_H
#define TROIKA_DEVICE_INTERP_INTERP_H

#include "device/device.h"

extern const DeviceOps dev_interp;

#endif
