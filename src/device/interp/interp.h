/* The interpreter as a device: slow, and it finds the mistakes that hardware lets pass. */
#ifndef TROIKA_DEVICE_INTERP_INTERP_H
#define TROIKA_DEVICE_INTERP_INTERP_H

#include "device/device.h"

extern const DeviceOps dev_interp;

/* Lets races and uninitialised values pass, for when it is only the reference for another device.
 * The first race is described in `race`, unless that is NULL. */
void interp_set_lenient(Device *d, bool lenient, Error *race);

uint64_t interp_take_refused(Device *d); /* as ir_memory_take_refused */

#endif
