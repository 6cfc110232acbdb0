/* Allocates a board's buffers and keeps their contents on the host.
 *
 * On a board without a fixed size, no address is reused until the address space runs out, so an
 * access through a pointer into a freed buffer is still reported. */
#include "device/fpga/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The gap between buffers: each starts on a multiple of it, and at least this far from the end of
 * the one before. */
static uint64_t gap_of(const Memory *memory)
{
    return UINT64_C(1) << (memory->address_bits > 36 ? 26 : memory->address_bits - 10);
}

/* How many buffers start at or below the address. */
static size_t count_up_to(const Memory *memory, DevPtr address)
{
    size_t low = 0, high = memory->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (memory->buffers[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const MemoryBuffer *memory_below(const Memory *memory, DevPtr address)
{
    size_t below = count_up_to(memory, address);
    return below ? &memory->buffers[below - 1] : NULL;
}

const MemoryBuffer *memory_find(const Memory *memory, DevPtr address)
{
    const MemoryBuffer *buffer = memory_below(memory, address);
    return buffer && address - buffer->address < buffer->size_bytes ? buffer : NULL;
}

static bool make_room(Memory *memory)
{
    if (memory->count < memory->capacity) return true;
    size_t capacity = 2 * memory->capacity + 16;
    MemoryBuffer *buffers = realloc(memory->buffers, capacity * sizeof *buffers);
    if (!buffers) return false;
    memory->buffers = buffers;
    memory->capacity = capacity;
    return true;
}

/* The first address beyond `from` with room for the buffer, or 0. */
static DevPtr find_room(const Memory *memory, DevPtr from, size_t size_bytes)
{
    uint64_t gap = gap_of(memory);
    DevPtr top = UINT64_C(1) << (memory->address_bits < 64 ? memory->address_bits : 63);
    for (size_t next = count_up_to(memory, from);; next++) {
        DevPtr start = (from / gap + 2) * gap;
        DevPtr limit = next < memory->count ? memory->buffers[next].address : top;
        if (start + gap <= limit && size_bytes <= limit - start - gap) return start;
        if (next == memory->count) return 0;
        from = limit + memory->buffers[next].size_bytes;
    }
}

/* Aligns a buffer's address. Users' cores expect buffers to start on a page, so only the smallest
 * boards, which cannot spare the padding, align to less. */
static DevPtr rounded_up(const Memory *memory, DevPtr address)
{
    uint64_t step =
        memory->size_bytes >= 32 * (uint64_t)BOARD_PAGE_BYTES ? BOARD_PAGE_BYTES : DEV_ALIGN_BYTES;
    return (address + step - 1) / step * step;
}

/* First fit, for a board of a fixed size: the lowest address with room for the buffer, or 0. */
static DevPtr find_first_fit(const Memory *memory, size_t size_bytes)
{
    DevPtr start = rounded_up(memory, 1);
    for (size_t next = 0;; next++) {
        DevPtr limit = next < memory->count ? memory->buffers[next].address : memory->size_bytes;
        if (start < limit && size_bytes <= limit - start) return start;
        if (next == memory->count) return 0;
        size_t taken_bytes = memory->buffers[next].size_bytes;
        start = rounded_up(memory, limit + (taken_bytes ? taken_bytes : 1));
    }
}

DevPtr memory_end(const Memory *memory)
{
    const MemoryBuffer *last = memory_below(memory, UINT64_MAX);
    return last ? rounded_up(memory, last->address + last->size_bytes) : 0;
}

bool memory_alloc(Memory *memory, size_t size_bytes, DevPtr *out, Error *err)
{
    DevPtr address = memory->size_bytes ? find_first_fit(memory, size_bytes)
                                        : find_room(memory, memory->used, size_bytes);
    if (!address && memory->size_bytes)
        return error_coded(err, ERROR_DEVICE_MEMORY,
                           "out of memory: the board's %" PRIu64
                           " bytes have no room for %zu more; map less at a time",
                           memory->size_bytes, size_bytes);
    if (!address) address = find_room(memory, 0, size_bytes);
    if (!address)
        return error_coded(
            err, ERROR_DEVICE_MEMORY,
            "the FPGA's memory, with addresses of %d bits, has no room for %zu bytes; "
            "map less at a time, or raise TROIKA_FPGA_ADDRESS_BITS",
            memory->address_bits, size_bytes);
    bool possible = size_bytes < PTRDIFF_MAX / 2 && make_room(memory);
    unsigned char *bytes =
        possible ? calloc(size_bytes / DEV_ALIGN_BYTES + 1, DEV_ALIGN_BYTES) : NULL;
    if (!bytes)
        return error_coded(err, ERROR_HOST_MEMORY,
                           "the host has no room for %zu bytes of the simulated FPGA's memory",
                           size_bytes);
    size_t below = count_up_to(memory, address);
    MemoryBuffer *buffer = &memory->buffers[below];
    memmove(buffer + 1, buffer, (memory->count++ - below) * sizeof *buffer);
    *buffer = (MemoryBuffer){address, size_bytes, bytes};
    memory->used = address + size_bytes;
    *out = address;
    return true;
}

void memory_release(Memory *memory, DevPtr address)
{
    size_t below = count_up_to(memory, address);
    if (!below || memory->buffers[below - 1].address != address) return;
    MemoryBuffer *buffer = &memory->buffers[below - 1];
    free(buffer->bytes);
    memmove(buffer, buffer + 1, (memory->count-- - below) * sizeof *buffer);
}

void memory_clear(Memory *memory)
{
    for (size_t i = 0; i < memory->count; i++) free(memory->buffers[i].bytes);
    free(memory->buffers);
    *memory = (Memory){0};
}

static void *span(const Memory *memory, DevPtr address, size_t size_bytes)
{
    const MemoryBuffer *buffer = memory_find(memory, address);
    if (!buffer || size_bytes > buffer->address + buffer->size_bytes - address) return NULL;
    return buffer->bytes + (address - buffer->address);
}

bool memory_copy(Memory *memory, const Copy *copy, Error *err)
{
    if (copy->size_bytes == 0) return true;
    void *near = span(memory, copy->dev, copy->size_bytes);
    void *far =
        copy->kind == COPY_WITHIN ? span(memory, copy->source, copy->size_bytes) : copy->host;
    if (!near || !far)
        return error_set(err, "a copy of %zu bytes does not lie inside one buffer of the FPGA",
                         copy->size_bytes);
    memmove(copy->kind == COPY_OUT ? far : near, copy->kind == COPY_OUT ? near : far,
            copy->size_bytes);
    return true;
}

bool memory_report_stray_access(const Memory *memory, BufferNames names, const char *verb,
                                DevPtr address, Error *err)
{
    const MemoryBuffer *near = memory_below(memory, address + gap_of(memory) / 2);
    if (!near || address > near->address + near->size_bytes + gap_of(memory) / 2)
        return error_set(err, "%s address 0x%" PRIx64 ", which is in no buffer", verb, address);

    int64_t offset = (int64_t)(address - near->address);
    LIST_FOR (name, names)
        if (name->address - near->address <= near->size_bytes)
            return error_set(err, "%s outside '%s': byte %" PRId64 " of a buffer of %zu bytes",
                             verb, name->name, offset, near->size_bytes);
    return error_set(err, "%s outside a buffer of %zu bytes, at byte %" PRId64, verb,
                     near->size_bytes, offset);
}
