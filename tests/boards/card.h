/* What the doubles of XRT and of UIO share: a mounted design from the folder that `troika synth`
 * wrote, in the simulator, with memory at an address of the simulator's choosing. */
#ifndef TROIKA_TESTS_BOARDS_CARD_H
#define TROIKA_TESTS_BOARDS_CARD_H

#include "device/fpga/transport.h"

typedef struct Card {
    const char *name; /* of the mounted module */
    Loaded *loaded;
} Card;

/* Each of these ends the process, with status 9, if the driver or the design does wrong. */
void card_require(bool ok, const char *rule);

Card card_load(const char *folder);
uint32_t card_read(const Card *card, uint32_t offset); /* also lets the design run */
void card_write(const Card *card, uint32_t offset, uint32_t value);

DevPtr card_alloc(size_t size_bytes); /* full of rubbish */
void card_release(DevPtr address);
void card_copy(CopyKind kind, DevPtr address, void *host, size_t size_bytes);

#endif
