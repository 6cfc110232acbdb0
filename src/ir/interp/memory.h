/* The interpreter's memory: numbered regions, each with a record of which bits are initialised and
 * of the accesses that later ones could race with. The top bits of an address hold its region's
 * number. The region starts in the middle of the range of the other bits, so that an access far
 * outside a region can still be attributed to it. */
#ifndef TROIKA_IR_INTERP_MEMORY_H
#define TROIKA_IR_INTERP_MEMORY_H

#include "ir/interp.h"

enum {
    REGION_SHIFT = 40,
    REGION_FIRST = 1 << 17, /* keeps our addresses above any of the host's */
    REGION_LIMIT = 1 << 23
};

#define REGION_MIDDLE (UINT64_C(1) << (REGION_SHIFT - 1))

typedef enum RegionKind { REGION_BUFFER, REGION_ARRAY, REGION_TABLE } RegionKind;

/* An access: when it happened, and by which instruction. */
typedef struct AccessStamp {
    uint64_t time : 40, instruction : 24;
} AccessStamp;

typedef struct ShadowCell {
    AccessStamp read, write;
} ShadowCell;

typedef struct Region {
    RegionKind kind;
    uint64_t size_bytes, birth_time;
    uint8_t *bytes;   /* NULL once it is released */
    uint8_t *defined; /* a bit for each bit of `bytes`, set if that is initialised */

    /* For each byte that was computed from uninitialised data, 1 + the instruction that read that
     * data. NULL while there is no such byte. */
    uint32_t *undefined_origins;

    /* The race detector's record, with a cell for each 1 << cell_shift bytes. Cells are as large as
     * the accesses allow. NULL until concurrent iterations may share the region. */
    ShadowCell *cells;
    int cell_shift;
    int next_released;
} Region;

struct IrMemory {
    Arena *arena;
    LIST(Region) regions;
    int oldest_released, newest_released, released_count;
    uint64_t refused_address;
    bool lenient;
    Error *race;   /* receives the first race in lenient mode; NULL once it has, or if unwanted */
    uint64_t time; /* ticks when a concurrent iteration starts or resumes */
};

bool memory_add(IrMemory *memory, RegionKind kind, uint64_t size_bytes, uint64_t *address,
                Error *err);

/* The region that an address belongs to, even if it is released, or NULL. Adding a region
 * invalidates the pointer. */
static inline Region *memory_region(const IrMemory *memory, uint64_t address)
{
    uint64_t index = (address >> REGION_SHIFT) - REGION_FIRST;
    return index < (uint64_t)memory->regions.count ? &memory->regions.at[index] : NULL;
}

/* The offset into the address's region. It wraps to a huge number before the region's start. */
static inline uint64_t memory_offset(uint64_t address)
{
    return (address & (2 * REGION_MIDDLE - 1)) - REGION_MIDDLE;
}

static inline bool region_holds(const Region *region, uint64_t offset, uint64_t size_bytes)
{
    return region && region->bytes && offset <= region->size_bytes &&
           size_bytes <= region->size_bytes - offset;
}

#endif
