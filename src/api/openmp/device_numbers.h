/* What device code is told about devices: `__troika_device_numbers`, a global of the runtime's own
 * that holds the number of the device that it runs on, and the number of devices. */
#ifndef TROIKA_API_OPENMP_DEVICE_NUMBERS_H
#define TROIKA_API_OPENMP_DEVICE_NUMBERS_H

#include "api/openmp/entry.h"

extern const TroikaGlobal device_numbers_global;

bool device_numbers_is_global(const TroikaGlobal *global);

/* Updates the device's copy for a launch in the selected environment, and sets *arg to it. */
bool device_numbers_pass(Queue *q, IrArg *arg, Error *err);

#endif
