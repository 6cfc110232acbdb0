/* A board's memory, held by the host. Buffers lie far apart, so that a stray access can be named,
 * unless the board has a size: then they lie where they would on the real one. */
#ifndef TROIKA_DEVICE_FPGA_MEMORY_H
#define TROIKA_DEVICE_FPGA_MEMORY_H

#include "device/fpga/transport.h"

typedef struct MemoryBuffer {
    DevPtr address;
    size_t size_bytes;
    unsigned char *bytes;        /* padded to a multiple of DEV_ALIGN_BYTES */
    bool is_filled, is_on_board; /* for a real board */
} MemoryBuffer;

typedef struct Memory {
    MemoryBuffer *buffers; /* by rising address */
    size_t count, capacity;
    DevPtr used;
    int address_bits;
    uint64_t size_bytes; /* or 0 */
} Memory;

static inline Memory memory_of(const Board *board)
{
    return (Memory){.address_bits = (int)board->address_bits,
                    .size_bytes = (uint64_t)board->memory_bytes};
}

DevPtr memory_end(const Memory *memory); /* of the last buffer, with its padding */

bool memory_alloc(Memory *memory, size_t size_bytes, DevPtr *out, Error *err);
void memory_release(Memory *memory, DevPtr address);
void memory_clear(Memory *memory);
bool memory_copy(Memory *memory, const Copy *copy, Error *err);

/* The last buffer that starts at or below the address, or NULL. */
const MemoryBuffer *memory_below(const Memory *memory, DevPtr address);

/* The buffer that holds the address, or NULL. */
const MemoryBuffer *memory_find(const Memory *memory, DevPtr address);

/* Fails with "VERB byte N of 'name', which has M bytes" for an address that no buffer holds. */
bool memory_blame(const Memory *memory, BufferNames names, const char *verb, DevPtr address,
                  Error *err);

#endif
