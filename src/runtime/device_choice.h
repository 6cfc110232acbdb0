/* Chooses the device that a program runs on. */
#ifndef TROIKA_RUNTIME_DEVICE_CHOICE_H
#define TROIKA_RUNTIME_DEVICE_CHOICE_H

#include "device/device.h"

/* Opens the device that TROIKA_DEVICE names, or else a GPU, or else the CPU. A GPU that is present
 * but cannot be used gets a warning on stderr. On success the caller owns *out. */
bool device_choice_open(Device **out, Error *err);

#endif
