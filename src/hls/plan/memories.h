/* Which memory each pointer reaches. Whatever one pointer may point into becomes one memory. */
#ifndef TROIKA_HLS_PLAN_MEMORIES_H
#define TROIKA_HLS_PLAN_MEMORIES_H

#include "hls/machine.h"

/* A pointer into a block RAM has this bit set, and its offset in the low 32 bits. */
enum { HW_ON_CHIP_BIT = 63 };

/* The memories that an access may go to. If both are set, HW_ON_CHIP_BIT decides at run time. */
typedef struct HwReach {
    HwMemory *on_chip, *off_chip;
} HwReach;

typedef struct HwPointers HwPointers;

/* Adds the kernel's memories to the machine; NULL if they do not fit on the chip. */
HwPointers *hw_find_memories(HwMachine *machine, Error *err);

HwReach hw_reach(HwPointers *pointers, const IrNode *pointer);
HwInt hw_address_of(HwPointers *pointers, const IrVar *array_or_table);

#endif
