/* Launches kernels that have more arguments than the device takes. The surplus is packed into a
 * block of device memory. */
#ifndef TROIKA_RUNTIME_LAUNCH_PACKED_ARGUMENTS_H
#define TROIKA_RUNTIME_LAUNCH_PACKED_ARGUMENTS_H

#include "device/device.h"

typedef struct Packing Packing;

/* Returns NULL if the parameters of all kernels fit. Otherwise *module is replaced by the module to
 * compile. The packing lives in the arena, but holds device memory, which packing_close
 * releases. */
Packing *packing_open(Arena *arena, const IrModule **module, Device *device);
void packing_close(Packing *packing); /* accepts NULL */

/* Launches a kernel of the original module. Accepts NULL for the packing. */
bool packing_launch(Packing *packing, DevQueue *stream, Launch launch, Cost *cost, Error *err);

#endif
