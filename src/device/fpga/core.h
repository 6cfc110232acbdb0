/* Runs a user's core on the fpga device, in place of a region. */
#ifndef TROIKA_DEVICE_FPGA_CORE_H
#define TROIKA_DEVICE_FPGA_CORE_H

#include "device/device.h"
#include "hls/core/core.h"

typedef struct FpgaCore FpgaCore;

/* One for each of the region's variables. */
typedef struct CoreArg {
    IrValue value;       /* in memory: the device address of the mapped section's first byte */
    uint64_t size_bytes; /* of that section */
} CoreArg;

/* Binds the core's ports and builds its design. Borrows the device, which must be an fpga, and the
 * region until fpga_core_close. A `checked` core starts from random registers and is stalled at
 * random, from a seed that is printed. */
bool fpga_core_open(Device *d, const CoreRegion *region, bool checked, FpgaCore **out, Error *err);
void fpga_core_close(FpgaCore *core); /* accepts NULL */

/* Runs to the end. It fails, with the region's place and the cycle, if the core breaks a handshake,
 * leaves a buffer, gives too few or too many outputs or hangs. `cost` may be NULL. */
bool fpga_core_run(FpgaCore *core, const CoreArg *args, Cost *cost, Error *err);

/* Other conditions under which a checked core's last launch can be tried. */
typedef enum CoreVariation {
    CORE_OPPOSITE,       /* each register starts as the complement of what it was */
    CORE_ZERO_REGISTERS, /* with the same stalls */
    CORE_CALM,           /* registers start at zero, and nothing stalls */
} CoreVariation;

/* A second copy of the core, just powered up, to be closed before the first. NULL if the trial
 * would tell nothing, or take long. */
FpgaCore *fpga_core_vary(const FpgaCore *core, CoreVariation variation);

/* Whether the core has any way to write the variable of that number. */
bool fpga_core_may_write(const FpgaCore *core, int variable);

/* The TROIKA_FPGA_SEED that repeats a checked core's run. */
uint32_t fpga_core_seed(const FpgaCore *core);

/* The cycle of a checked core's last run in which it wrote that byte, or -1 if it did not. */
int64_t fpga_core_written_at(const FpgaCore *core, DevPtr address);

#endif
