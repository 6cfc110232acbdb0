/* How the host reaches a board: its memory, and the AXI4-Lite registers of a loaded design. */
#ifndef TROIKA_DEVICE_FPGA_TRANSPORT_H
#define TROIKA_DEVICE_FPGA_TRANSPORT_H

#include "device/device.h"
#include "device/fpga/board.h"
#include "hls/design.h"

typedef struct Transport Transport; /* each transport defines these two structs for itself */
typedef struct Loaded Loaded;

/* Only the simulator acts on these options, except for `keeps_state`. */
typedef struct LoadOptions {
    uint32_t seed;     /* for the registers' initial values; 0 for zeroes */
    bool stall_memory; /* at random, from that seed */
    bool exact_reads;  /* report a read beat that holds only a buffer's padding */
    bool log_writes;
    enum { WAVE_ALL, WAVE_CORE, WAVE_NONE } wave; /* which signals go to TROIKA_WAVE */
    /* The design keeps state between launches, so a real board must report losing it. */
    bool keeps_state;
} LoadOptions;

/* The source's name for the buffer that holds an address, for messages. */
typedef struct BufferName {
    DevPtr address;
    const char *name;
} BufferName;

typedef LIST(BufferName) BufferNames;

typedef struct TransportOps {
    /* Borrows the board until `close`. */
    bool (*open)(const Board *board, Transport **out, Error *err);
    void (*close)(Transport *t);

    bool (*alloc)(Transport *t, size_t size_bytes, DevPtr *out, Error *err);
    void (*release)(Transport *t, DevPtr p);
    bool (*copy)(Transport *t, const Copy *c, Error *err);

    /* Builds what `load` needs of a design, with no lock; NULL if it needs nothing. The result
     * lasts as long as the process. `built` is false if the cache had it. */
    bool (*compile)(const HlsDesign *design, const void **compiled, bool *built, Error *err);

    /* Borrows the design until `unload`. */
    bool (*load)(Transport *t, const HlsDesign *design, const void *compiled, LoadOptions options,
                 Loaded **out, Error *err);
    void (*unload)(Loaded *l);

    /* Called before and after each launch. The names are borrowed until `end`. After a failed
     * launch the design is reset. */
    bool (*begin)(Loaded *l, BufferNames names, Error *err);
    void (*end)(Loaded *l, bool went_well);

    bool (*write_register)(Loaded *l, int offset, uint32_t value, Error *err);
    bool (*read_register)(Loaded *l, int offset, uint32_t *value, Error *err);
    bool (*pause)(Loaded *l, Error *err); /* lets the design run a little */

    /* The cycle of the last launch in which a core wrote that byte, or -1 if none is known. */
    int64_t (*written_at)(const Loaded *l, DevPtr address);
} TransportOps;

extern const TransportOps transport_simulator, transport_hardware;

const char *transport_link_name(const Board *board); /* the board must have a tool flow */

#endif
