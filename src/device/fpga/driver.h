/* The host's driver for the shell, the AXI interface that wraps each design. It is the same for
 * every design, and for every transport: the simulator or a link to a real board. */
#ifndef TROIKA_DEVICE_FPGA_DRIVER_H
#define TROIKA_DEVICE_FPGA_DRIVER_H

#include "device/fpga/transport.h"
#include "hls/registers.h"

/* The state of an open fpga device. */
typedef struct Fpga {
    Board board;
    const TransportOps *ops;
    Transport *transport;
} Fpga;

/* A loaded design. Set the first four fields, which are borrowed until driver_unload. */
typedef struct Driver {
    Device *device;
    const HlsDesign *design;
    const char *subject; /* in messages: "core 'fir'" */
    Place place;

    const void *compiled; /* what the transport made of the design */
    Loaded *loaded;
    DevPtr memories[REG_MAX_ARGS]; /* of the HLS_ARG_MEMORY arguments */
} Driver;

/* How a launch ended. */
typedef struct Outcome {
    uint64_t cycles;
    int trap;
    bool hung;
    uint32_t probes[REG_MAX_PROBES];
} Outcome;

/* The board's random seed. If none was set, the first call chooses one. */
uint32_t driver_seed(Device *d);

/* driver_compile only reads the device and needs no lock. It does not use `driver->device`, which
 * may be set afterwards. */
bool driver_compile(Driver *driver, const Device *d, bool *built, Error *err);
bool driver_load(Driver *driver, LoadOptions options, Error *err);
void driver_unload(Driver *driver);

/* Runs one launch; `args` is indexed by each argument's `param`. A trap or a hang is not a failure
 * here: it is returned in `outcome`, for the caller to explain. The cost is added to `done`, which
 * may be NULL. */
bool driver_run(Driver *driver, const IrArg *args, BufferNames names, Outcome *outcome, Cost *done,
                Error *err);

/* The first cycle without progress of a launch that hung. */
int64_t driver_stalled_since(const Driver *driver, const Outcome *outcome);

/* Sets the error "SUBJECT hangs: ...", which names the setting that allows more time. */
bool driver_report_hang(const Driver *driver, const Outcome *outcome, Error *err);

#endif
