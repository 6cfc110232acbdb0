/* The board's side of the AXI4 memory port, cycle by cycle, with checks of the protocol. */
#ifndef TROIKA_DEVICE_FPGA_BUS_H
#define TROIKA_DEVICE_FPGA_BUS_H

#include "device/fpga/memory.h"
#include "device/fpga/model/model.h"

enum { BUS_OUTSTANDING = 16, BUS_PAGE_BYTES = 4096 };

typedef struct BusBurst {
    DevPtr address;
    int beats, moved;
    uint64_t due; /* the cycle of its first beat, or of its response */
    unsigned char data[BUS_PAGE_BYTES];
    uint64_t strobes[256];
} BusBurst;

/* A request on an address channel. If it was not accepted in one cycle, AXI requires it to be there
 * unchanged in the next. */
typedef struct BusOffer {
    bool waiting;
    uint64_t address, length;
} BusOffer;

typedef struct BusQueue {
    BusBurst bursts[BUS_OUTSTANDING];
    /* Counts of bursts that were accepted, that have all their data (writes only), and that are
     * done. */
    uint64_t taken, filled, finished;
    BusOffer offer;
} BusQueue;

/* To initialise a Bus, set the first seven fields and zero the rest. */
typedef struct Bus {
    Memory *memory;
    MemoryPins pins;
    int beat_bytes, latency_cycles;
    size_t padding_bytes;     /* buffers may be read up to a multiple of this */
    unsigned short random[3]; /* all 0 for a memory that never stalls */
    BufferNames names;

    uint64_t now;
    BusQueue reads, writes;
    bool read_held, response_held, data_waiting;
} Bus;

/* Drives the design's inputs for this cycle, and carries out the transfers that happen at its clock
 * edge. */
bool bus_step(Bus *bus, Error *err);

#endif
