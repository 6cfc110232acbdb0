/* The board and how launches on it are watched, from a board file and the environment. */
#ifndef TROIKA_DEVICE_FPGA_BOARD_H
#define TROIKA_DEVICE_FPGA_BOARD_H

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

#define BOARD_SETTING "TROIKA_FPGA_BOARD"
#define BOARD_HARDWARE_SETTING "TROIKA_FPGA_HARDWARE"
#define BOARD_FILE "board.json" /* in the folder that that one names */

enum { BOARD_PAGE_BYTES = 4096, BOARD_WORD_BYTES = 64 };

/* How a design gets onto the board. A board without a flow exists only in the simulator. */
typedef enum BoardFlow {
    FLOW_NONE,
    FLOW_OPEN,
    FLOW_VITIS,
    FLOW_VIVADO,
    FLOW_PLATFORM_DESIGNER,
    FLOW_COUNT
} BoardFlow;

typedef char BoardWord[BOARD_WORD_BYTES]; /* holds nothing that a tool gives a meaning to */

typedef struct Board {
    int64_t multipliers, ram_bytes, lanes;
    int64_t port_bits, address_bits;
    int64_t latency_cycles; /* to the first beat of a read, and to the response to a write */
    int64_t memory_bytes;   /* 0 for all that the addresses reach */
    int64_t any_size;       /* 1 if designs are not made for the sizes of a launch */

    BoardFlow flow;
    BoardWord flow_name, link;
    BoardWord part, chip, package, loader, clock_pin, rx_pin, tx_pin; /* of the open flow */
    BoardWord pull_up_pins; /* that other chips must find high, with commas between */
    int64_t clock_hz, baud;

    const char *hardware;    /* the folder of its designs, or NULL to simulate */
    int64_t watchdog_cycles; /* without progress; 0 for no limit */
    int64_t max_cycles;      /* of one launch; 0 for no limit */
    bool stress;             /* memory stalls at random and registers start random */
    bool stalls;             /* whether checked cores are stalled at random */
    int64_t seed;            /* of both; 0 to draw one */
} Board;

static inline int64_t board_bit_cycles(const Board *board)
{
    return (board->clock_hz + board->baud / 2) / board->baud;
}

bool board_read(Board *board, Error *err);

/* The default board, changed by the text of a board file. */
bool board_parse(Board *board, const char *path, const char *text, Error *err);

bool board_save(const Board *board, const char *path, Error *err);

/* Those that come with troika and have a flow, with commas between. */
const char *board_real_names(Arena *arena);

#endif
