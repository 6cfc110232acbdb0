/* Words the interpreter's findings in terms of the user's variables and lines. */
#include "ir/interp/machine.h"

#include <inttypes.h>

static const char *line_of(Machine *m, const Instruction *instruction)
{
    Place place = instruction->node->place;
    return place.file ? arena_printf(m->arena, "%s:%d", place.file, place.line) : "an unknown line";
}

/* The pointer variable on which the access's address is based, or NULL. */
static const IrVar *base_of(const Instruction *access)
{
    const IrNode *pointer = ir_kid(access->node, 0);
    while (pointer->op == IR_INDEX || pointer->op == IR_CAST) pointer = ir_kid(pointer, 0);
    return pointer->op == IR_VAR && pointer->type.scalar == IR_PTR ? pointer->var : NULL;
}

/* Names the accessed memory after that variable. It also looks through pointers that are loaded on
 * the way, as in a[i][j] and s->p[i]. */
static const char *name_of_memory(Machine *m, const Instruction *access)
{
    if (base_of(access)) return arena_printf(m->arena, "'%s'", base_of(access)->name);
    const IrNode *pointer = ir_kid(access->node, 0);
    while (pointer->kids.count) pointer = ir_kid(pointer, pointer->op == IR_SELECT ? 1 : 0);
    if (pointer->op != IR_VAR) return "memory";
    return arena_printf(m->arena, "memory reached through '%s'", pointer->var->name);
}

/* The index of `address`, in elements from the base pointer of the current access. */
static int64_t element_at(Machine *m, const Instruction *access, uint64_t address)
{
    uint64_t base = machine_operand(m, m->code->operands[base_of(access)->id])->value.u;
    return (int64_t)(address - base) / ir_scalars[access->type.scalar].size_bytes;
}

static const char *name_of_element(Machine *m, const Instruction *access)
{
    if (!base_of(access)) return name_of_memory(m, access);
    return arena_printf(m->arena, "%s[%" PRId64 "]", base_of(access)->name,
                        element_at(m, access, m->address));
}

static const char *verb(const Instruction *access)
{
    if (access->node->op == IR_ATOMIC) return "accesses atomically";
    return access->opcode == DO_LOAD ? "reads" : "writes";
}

bool machine_report_undefined(Machine *m, const Instruction *user, const Slot *slot,
                              const char *use)
{
    const Instruction *origin = &m->code->instructions.at[slot->origin];
    const char *line = line_of(m, origin);
    error_at(m->err, user->node->place, "an uninitialised value %s", use);
    if (origin->opcode == DO_LOAD)
        return error_note(m->err,
                          "it was read from %s at %s, where nothing had been written; write it "
                          "first, or map it with 'to' or 'tofrom'; if another thread is to "
                          "write it, wait for that with a barrier",
                          name_of_memory(m, origin), line);
    if (origin->node->op == IR_DECLARE)
        return error_note(m->err, "it comes from '%s', declared at %s; give that a value first",
                          origin->node->var->name, line);
    return error_note(m->err, "it comes from the function at %s, which ended without a return",
                      line);
}

static bool report_bounds(Machine *m, const Instruction *access, const Region *region)
{
    uint64_t address = m->address, start = address - memory_offset(address);
    error_at(m->err, access->node->place, "out of bounds: this %s %s", verb(access),
             name_of_element(m, access));
    if (base_of(access))
        error_note(m->err, "only %s[%" PRId64 ":%" PRIu64 "] exists", base_of(access)->name,
                   element_at(m, access, start),
                   region->size_bytes / (uint64_t)ir_scalars[access->type.scalar].size_bytes);
    else
        error_note(m->err, "that is at byte %" PRId64 " of %" PRIu64,
                   (int64_t)memory_offset(address), region->size_bytes);
    return error_note(m->err, "check the index%s",
                      region->kind == REGION_BUFFER ? ", or map a longer section" : "");
}

bool machine_report_address(Machine *m, const Instruction *access)
{
    uint64_t address = m->address, offset = memory_offset(address);
    const Region *region = memory_region(m->memory, address);
    const char *cause = "which is constant";
    m->memory->refused_address = address;
    if (!region && address < REGION_MIDDLE)
        cause = "whose pointer is null or not a device address; map what it should point to";
    else if (!region)
        cause = "whose pointer is not a device address; map what it points to, as in map(tofrom: "
                "p[0:N])";
    else if (!region->bytes && region->kind == REGION_ARRAY)
        cause = "an array whose block has ended";
    else if (!region->bytes)
        cause = "which has been freed or unmapped";
    else if (!region_holds(region, offset, (uint64_t)ir_scalars[access->type.scalar].size_bytes))
        return report_bounds(m, access, region);
    else if (offset % (uint64_t)ir_scalars[access->type.scalar].size_bytes)
        cause = "at an address that is not aligned for its type; copy the bytes with memcpy";
    return error_at(m->err, access->node->place, "this %s %s, %s", verb(access),
                    name_of_memory(m, access), cause);
}

bool machine_report_race(Machine *m, const Instruction *access, AccessStamp earlier,
                         const ConcurrentLoop *level)
{
    const Instruction *other = &m->code->instructions.at[earlier.instruction];
    bool among_items = level->loop->role == IR_ITEM;
    error_at(m->err, access->node->place, "data race: this %s %s", verb(access),
             name_of_element(m, access));
    error_note(m->err, "another %s '%s' %s it at %s, possibly at the same time",
               among_items ? "item of the loop over" : "iteration of the loop over",
               level->loop->var->name, verb(other), line_of(m, other));
    return error_note(m->err, "make it private, or use a reduction%s",
                      among_items ? ", an atomic or a barrier" : " or an atomic");
}
