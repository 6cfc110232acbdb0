/* The properties of an FPGA board, and the limits and stress tests applied to launches on it. They
 * come from a board file and from the environment. */
#ifndef TROIKA_DEVICE_FPGA_BOARD_H
#define TROIKA_DEVICE_FPGA_BOARD_H

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

#define BOARD_SETTING "TROIKA_FPGA_BOARD"
#define BOARD_HARDWARE_SETTING "TROIKA_FPGA_HARDWARE"
#define BOARD_FILE "board.json" /* in the folder that BOARD_HARDWARE_SETTING names */

enum { BOARD_PAGE_BYTES = 4096, BOARD_WORD_BYTES = 64 };

/* The tool flow that gets a design onto the board. A board without one exists only in the
 * simulator. */
typedef enum BoardFlow {
    FLOW_NONE,
    FLOW_OPEN,
    FLOW_VITIS,
    FLOW_VIVADO,
    FLOW_PLATFORM_DESIGNER,
    FLOW_COUNT
} BoardFlow;

/* A short string, free of characters that are special to shells or to the tools' scripts. */
typedef char BoardWord[BOARD_WORD_BYTES];

typedef struct Board {
    int64_t multipliers, ram_bytes, lanes;
    int64_t port_bits, address_bits;
    int64_t latency_cycles; /* to the first beat of a read, and to the response to a write */
    int64_t memory_bytes;   /* 0 for the whole address space */
    int64_t any_size;       /* 1 if designs are not specialised to the sizes of a launch */

    BoardFlow flow;
    BoardWord flow_name, link;
    BoardWord part, chip, package, loader, clock_pin, rx_pin, tx_pin; /* for the open flow only */
    BoardWord pull_up_pins; /* comma-separated pins that other chips on the board need high */
    int64_t clock_hz, baud;

    const char *hardware;    /* the folder of the real board's designs, or NULL to simulate */
    int64_t watchdog_cycles; /* cycles allowed without progress; 0 for no limit */
    int64_t max_cycles;      /* cycles allowed for one launch; 0 for no limit */
    bool stress;             /* memory stalls at random and registers start random */
    bool stalls;             /* whether checked cores are stalled at random */
    int64_t seed;            /* for `stress` and `stalls`; 0 to choose one at random */
} Board;

static inline int64_t board_bit_cycles(const Board *board)
{
    return (board->clock_hz + board->baud / 2) / board->baud;
}

bool board_read(Board *board, Error *err);

/* The default board, changed by the text of a board file. */
bool board_parse(Board *board, const char *path, const char *text, Error *err);

bool board_save(const Board *board, const char *path, Error *err);

/* The comma-separated names of the boards that come with troika and have a tool flow. */
const char *board_real_names(Arena *arena);

#endif
