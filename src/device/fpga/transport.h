/* How the host reaches a board: its memory, and the AXI4-Lite registers of a loaded design. */
#ifndef TROIKA_DEVICE_FPGA_TRANSPORT_H
#define TROIKA_DEVICE_FPGA_TRANSPORT_H

#include "device/device.h"
#include "device/fpga/board.h"
#include "hls/design.h"

typedef struct Transport Transport; /* each transport defines both */
typedef struct Loaded Loaded;

/* Mostly what only a simulator can add. */
typedef struct LoadOptions {
    uint32_t seed;     /* of the registers' first values; 0 for zeroes */
    bool stall_memory; /* at random, from that seed */
    bool exact_reads;  /* every beat must hold a byte of a buffer, not only of its padding */
    bool log_writes;
    enum { WAVE_ALL, WAVE_CORE, WAVE_NONE } wave; /* what TROIKA_WAVE gets of it */
    bool keeps_state; /* from launch to launch, which a real board must not lose unnoticed */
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

    /* Borrows the design until `unload`. `built` says whether anything had to be compiled. */
    bool (*load)(Transport *t, const HlsDesign *design, LoadOptions options, Loaded **out,
                 bool *built, Error *err);
    void (*unload)(Loaded *l);

    /* Around each launch, which borrows the names. After a failure the design starts afresh. */
    bool (*begin)(Loaded *l, BufferNames names, Error *err);
    void (*end)(Loaded *l, bool went_well);

    bool (*write_register)(Loaded *l, int offset, uint32_t value, Error *err);
    bool (*read_register)(Loaded *l, int offset, uint32_t *value, Error *err);
    bool (*pause)(Loaded *l, Error *err); /* lets the design run a little */

    /* The cycle of the last launch in which a core wrote that byte, or -1 if none is known. */
    int64_t (*written_at)(const Loaded *l, DevPtr address);
} TransportOps;

extern const TransportOps transport_simulator, transport_hardware;

const char *transport_link_name(const Board *board); /* of one that has a flow */

#endif
