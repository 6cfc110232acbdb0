/* Loads and stores, lane by lane, with their checks. */
#include "ir/interp/machine.h"

#include <stdlib.h>
#include <string.h>

static bool load(Machine *m, const Instruction *access, Region *region, uint64_t offset, Slot *out)
{
    machine_unpack(out, access->type.scalar, region->bytes + offset, region->defined + offset);
    if (m->memory->lenient) out->undefined = 0;
    if (out->undefined) {
        uint32_t origin_plus_one =
            region->undefined_origins ? region->undefined_origins[offset] : 0;
        out->computed = origin_plus_one;
        out->origin = origin_plus_one ? (int)origin_plus_one - 1 : machine_index(m, access);
    }
    return machine_record(m, access, region, offset, false);
}

/* Handles a store of uninitialised bits. A result that was computed from them may be kept in a
 * local array, as the padding of a tile is. Storing it in a buffer is an error, since the host
 * would take it for an answer. */
static bool store_undefined(Machine *m, const Instruction *access, Region *region, uint64_t offset,
                            const Slot *value)
{
    if (value->computed && region->kind == REGION_BUFFER)
        return machine_report_undefined(m, access, value, "goes into this result");
    if (value->computed && !region->undefined_origins)
        region->undefined_origins = calloc(region->size_bytes, sizeof *region->undefined_origins);
    for (int i = 0; region->undefined_origins && i < ir_scalars[access->type.scalar].size_bytes;
         i++)
        region->undefined_origins[offset + (uint64_t)i] =
            value->computed ? (uint32_t)value->origin + 1 : 0;
    return true;
}

static bool store(Machine *m, const Instruction *access, Region *region, uint64_t offset,
                  const Slot *value)
{
    if (region->kind == REGION_TABLE) return machine_report_address(m, access);
    if (value->undefined && !store_undefined(m, access, region, offset, value)) return false;
    IrScalar scalar = access->type.scalar;
    bool unchanged = memcmp(region->bytes + offset, (const uint8_t *)&value->value,
                            (size_t)ir_scalars[scalar].size_bytes) == 0;
    machine_pack(value, scalar, region->bytes + offset, region->defined + offset);
    return machine_record(m, access, region, offset, unchanged);
}

static bool access_lane(Machine *m, const Instruction *access, int lane)
{
    const Slot *pointer = machine_operand(m, access->in[0]);
    if (pointer->undefined)
        return machine_report_undefined(m, access, pointer, "is used in an address");
    uint64_t size_bytes = (uint64_t)ir_scalars[access->type.scalar].size_bytes;
    m->address = pointer->value.u + (uint64_t)lane * size_bytes;
    Region *region = memory_region(m->memory, m->address);
    uint64_t offset = memory_offset(m->address);
    if (!region_holds(region, offset, size_bytes) || offset & (size_bytes - 1))
        return machine_report_address(m, access);
    if (access->opcode == DO_LOAD)
        return load(m, access, region, offset, &m->slots[access->out + lane]);
    return store(m, access, region, offset, machine_operand(m, access->in[1]) + lane);
}

bool machine_access(Machine *m, const Instruction *access)
{
    if (access->node->op == IR_ATOMIC && access->node->ordered) m->fence_time = ++m->memory->time;
    int mask_position = access->opcode == DO_LOAD ? 1 : 2;
    const Slot *mask =
        access->count > mask_position ? machine_operand(m, access->in[mask_position]) : NULL;
    for (int lane = 0; lane < access->type.lanes; lane++) {
        if (mask && mask[lane].undefined)
            return machine_report_undefined(m, access, &mask[lane], "masks this access");
        if (!mask || mask[lane].value.u) {
            if (!access_lane(m, access, lane)) return false;
        } else if (access->opcode == DO_LOAD) {
            m->slots[access->out + lane] = (Slot){.value = ir_integer_value(IR_U64, 0)};
        }
    }
    return true;
}
