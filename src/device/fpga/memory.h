/* A board's memory, held by the host. Buffers normally lie far apart, so that an access out of
 * bounds can be attributed to its buffer. If the board has a fixed size, they are packed as they
 * would be on the real board. */
#ifndef TROIKA_DEVICE_FPGA_MEMORY_H
#define TROIKA_DEVICE_FPGA_MEMORY_H

#include "device/fpga/transport.h"

typedef struct MemoryBuffer {
    DevPtr address;
    size_t size_bytes;
    unsigned char *bytes; /* padded to a multiple of DEV_ALIGN_BYTES */
    /* For a real board: whether it may hold data, and whether its current copy is there. */
    bool is_filled, is_on_board;
} MemoryBuffer;

typedef struct Memory {
    MemoryBuffer *buffers; /* by rising address */
    size_t count, capacity;
    DevPtr used;
    int address_bits;
    uint64_t size_bytes; /* 0 if the board has no fixed size */
} Memory;

static inline Memory memory_of(const Board *board)
{
    return (Memory){.address_bits = (int)board->address_bits,
                    .size_bytes = (uint64_t)board->memory_bytes};
}

DevPtr memory_end(const Memory *memory); /* the end of the last buffer, with its padding */

bool memory_alloc(Memory *memory, size_t size_bytes, DevPtr *out, Error *err);
void memory_release(Memory *memory, DevPtr address);
void memory_clear(Memory *memory);
bool memory_copy(Memory *memory, const Copy *copy, Error *err);

/* The last buffer that starts at or below the address, or NULL. */
const MemoryBuffer *memory_below(const Memory *memory, DevPtr address);

/* The buffer that holds the address, or NULL. */
const MemoryBuffer *memory_find(const Memory *memory, DevPtr address);

/* Reports an access to an address that no buffer holds, as "VERB outside 'name': byte N of a buffer
 * of M bytes" if a buffer is near. Always returns false. */
bool memory_report_stray_access(const Memory *memory, BufferNames names, const char *verb,
                                DevPtr address, Error *err);

#endif
