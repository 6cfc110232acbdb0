/* Describes an OpenMP region to the user's hardware core that replaces it. The region's own body is
 * called the core's twin. */
#ifndef TROIKA_RUNTIME_LAUNCH_CORE_REGION_H
#define TROIKA_RUNTIME_LAUNCH_CORE_REGION_H

#include "hls/core/core.h"

typedef struct TroikaRegion TroikaRegion; /* defined in troika/abi.h */

/* The result has one variable for each of the region's parameters. `twin` is a linked module that
 * starts with the region's kernel, or NULL if the twin is not device code. The caller must fill in
 * the core's files. */
CoreRegion core_region_of(Arena *arena, const TroikaRegion *region, const IrModule *twin);

#endif
