/* What a device needs in order to run a user's Verilog core in place of a region. */
#ifndef TROIKA_DEVICE_CORE_H
#define TROIKA_DEVICE_CORE_H

#include "device/device.h"
#include "hls/core/core.h"

typedef struct DevCore DevCore;

/* One for each of the region's variables. */
typedef struct CoreArg {
    IrValue value;       /* for a variable in memory, the device address of its mapped section */
    uint64_t size_bytes; /* of that section */
} CoreArg;

/* Ways to repeat a checked core's last launch under other conditions, to find out what its results
 * depend on. */
typedef enum CoreVariation {
    CORE_OPPOSITE,       /* each register starts as the complement of its earlier starting value */
    CORE_ZERO_REGISTERS, /* registers start at zero, and the stalls stay the same */
    CORE_CALM,           /* registers start at zero, and nothing stalls */
} CoreVariation;

typedef struct CoreOps {
    /* Binds the core's ports and builds its design. Like DeviceOps.compile, it needs no lock. The
     * core borrows the device and the region until `close`. */
    bool (*compile)(Device *d, const CoreRegion *region, DevCore **out, bool *built, Error *err);

    /* Powers the core up. A `checked` core starts from random registers and is stalled at random,
     * from a seed that is printed. */
    bool (*load)(DevCore *core, bool checked, Error *err);
    void (*close)(DevCore *core); /* accepts NULL */

    /* Runs one launch to its end. It fails, with the region's place and the cycle, if the core
     * breaks a handshake, accesses memory outside a buffer, gives too few or too many outputs, or
     * hangs. `cost` may be NULL. */
    bool (*run)(DevCore *core, const CoreArg *args, Cost *cost, Error *err);

    /* Makes a second copy of the core, freshly powered up under the variation. Close it before the
     * original. Returns NULL if the trial would show nothing, or would take long. */
    DevCore *(*vary)(const DevCore *core, CoreVariation variation);

    /* Whether the core has any way to write the variable of that number. */
    bool (*may_write)(const DevCore *core, int variable);

    /* The TROIKA_FPGA_SEED that repeats a checked core's run. */
    uint32_t (*seed)(const DevCore *core);

    /* The cycle of a checked core's last run in which it wrote that byte, or -1 if it did not. */
    int64_t (*written_at)(const DevCore *core, DevPtr address);
} CoreOps;

#endif
