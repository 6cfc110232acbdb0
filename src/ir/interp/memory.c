/* Allocation of regions, and copies to and from the host. */
#include "ir/interp/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A region's number is reused only when this many are free, so that dangling pointers are
 * caught. */
enum { QUARANTINED_REGIONS = 1024 };

IrMemory *ir_memory_new(void)
{
    Arena *arena = arena_new();
    IrMemory *memory = NEW(arena, IrMemory);
    memory->arena = arena;
    return memory;
}

void ir_memory_set_lenient(IrMemory *memory, bool lenient, Error *race)
{
    memory->race = race;
    memory->lenient = lenient;
}

uint64_t ir_memory_take_refused(IrMemory *memory)
{
    uint64_t address = memory->refused_address;
    memory->refused_address = 0;
    return address;
}

static void empty(Region *region)
{
    free(region->bytes);
    free(region->undefined_origins);
    free(region->cells);
    *region = (Region){.kind = region->kind};
}

void ir_memory_free(IrMemory *memory)
{
    LIST_FOR (region, memory->regions) empty(region);
    arena_free(memory->arena);
}

static int unused_index(IrMemory *memory)
{
    if (memory->released_count <= QUARANTINED_REGIONS) {
        LIST_PUSH(memory->arena, memory->regions, {0});
        return memory->regions.count - 1;
    }
    int index = memory->oldest_released;
    memory->oldest_released = memory->regions.at[index].next_released;
    memory->released_count--;
    return index;
}

bool memory_add(IrMemory *memory, RegionKind kind, uint64_t size_bytes, uint64_t *address,
                Error *err)
{
    bool fits = size_bytes < REGION_MIDDLE && memory->regions.count < REGION_LIMIT - REGION_FIRST;
    uint8_t *bytes = fits ? calloc(2, size_bytes + 1) : NULL;
    if (!bytes)
        return error_coded(err, ERROR_DEVICE_MEMORY,
                           "the interpreter is out of memory: it cannot hold %" PRIu64
                           " more bytes; try a smaller problem",
                           size_bytes);
    int index = unused_index(memory);
    memory->regions.at[index] = (Region){kind, size_bytes, memory->time, bytes, bytes + size_bytes};
    *address = (uint64_t)(REGION_FIRST + index) << REGION_SHIFT | REGION_MIDDLE;
    return true;
}

bool ir_memory_alloc(IrMemory *memory, uint64_t size_bytes, uint64_t *address, Error *err)
{
    return memory_add(memory, REGION_BUFFER, size_bytes, address, err);
}

void ir_memory_release(IrMemory *memory, uint64_t address)
{
    Region *region = memory_region(memory, address);
    if (!region || !region->bytes) return;
    empty(region);
    int index = (int)(region - memory->regions.at);
    if (memory->released_count++)
        memory->regions.at[memory->newest_released].next_released = index;
    else
        memory->oldest_released = index;
    memory->newest_released = index;
}

static Region *region_around(IrMemory *memory, uint64_t address, size_t size_bytes, Error *err)
{
    Region *region = memory_region(memory, address);
    if (region_holds(region, memory_offset(address), size_bytes)) return region;
    error_set(err, "a copy of %zu bytes at device address 0x%" PRIx64 " is not within one buffer",
              size_bytes, address);
    return NULL;
}

bool ir_memory_write(IrMemory *memory, uint64_t to, const void *host, size_t size_bytes, Error *err)
{
    Region *region = region_around(memory, to, size_bytes, err);
    if (!region) return false;
    memcpy(region->bytes + memory_offset(to), host, size_bytes);
    memset(region->defined + memory_offset(to), 0xff, size_bytes);
    return true;
}

bool ir_memory_read(IrMemory *memory, void *host, uint64_t from, size_t size_bytes, Error *err)
{
    const Region *region = region_around(memory, from, size_bytes, err);
    if (region) memcpy(host, region->bytes + memory_offset(from), size_bytes);
    return region;
}

bool ir_memory_move(IrMemory *memory, uint64_t to, uint64_t from, size_t size_bytes, Error *err)
{
    Region *target = region_around(memory, to, size_bytes, err);
    const Region *source = target ? region_around(memory, from, size_bytes, err) : NULL;
    if (!source) return false;
    memmove(target->bytes + memory_offset(to), source->bytes + memory_offset(from), size_bytes);
    memmove(target->defined + memory_offset(to), source->defined + memory_offset(from), size_bytes);
    return true;
}
