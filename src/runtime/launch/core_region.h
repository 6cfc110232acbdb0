/* What a core is told about the region that it stands in for. */
#ifndef TROIKA_RUNTIME_LAUNCH_CORE_REGION_H
#define TROIKA_RUNTIME_LAUNCH_CORE_REGION_H

#include "hls/core/core.h"

typedef struct TroikaRegion TroikaRegion; /* of troika/abi.h */

/* One variable for each of the region's parameters. `twin` is the region's kernel, first in a
 * linked module, or NULL if the twin is not device code. The files are left for the caller. */
CoreRegion core_region_of(Arena *arena, const TroikaRegion *region, const IrModule *twin);

#endif
