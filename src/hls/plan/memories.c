/* Sorts the origins that ir/origins.h finds into classes. An access goes to one memory, so all that
 * one pointer may lead into shares a class, and so do parameters that may overlap. A class has at
 * most one memory on the chip and one off it. */
#include "hls/plan/memories.h"

#include "ir/origins.h"
#include "ir/tree.h"
#include "opt/analysis/range.h"

#include <inttypes.h>

/* Each further read port is another copy of a block RAM, or another cache of off-chip memory. These
 * limit the copies of one memory. */
enum { COPIED_RAM_BYTES = 64 << 10, MOST_RAM_PORTS = 32, MOST_CACHES = 4 };

enum { NO_CLASS = -1 }; /* of a pointer that is null or never set */

struct HwPointers {
    HwMachine *machine;
    IrPointsTo *points_to;
    int *parents;      /* a union-find forest over the variables' ids and `unknown` */
    int unknown;       /* stands for pointers that were loaded, or made from integers */
    HwReach *reaches;  /* by class */
    LIST(int) escaped; /* the classes whose addresses may come back as unknown pointers */
    IrNodes accesses, arrays;
};

static int find(HwPointers *p, int id)
{
    while (p->parents[id] != id) id = p->parents[id] = p->parents[p->parents[id]];
    return id;
}

/* NO_CLASS joins any class without changing it. */
static int unite(HwPointers *p, int a, int b)
{
    if (a == NO_CLASS || b == NO_CLASS) return a == NO_CLASS ? b : a;
    a = find(p, a);
    return p->parents[find(p, b)] = a;
}

/* Unites all that the pointer may lead into. */
static int class_of(HwPointers *p, const IrNode *pointer)
{
    IrOrigins origins = ir_origins_of(p->points_to, pointer);
    int id = NO_CLASS;
    LIST_FOR (root, origins.roots) id = unite(p, id, find(p, (*root)->id));
    return origins.unknown || origins.constant ? unite(p, id, find(p, p->unknown)) : id;
}

static void gather(HwPointers *p, IrNode *node)
{
    Arena *arena = p->machine->arena;
    bool assigns = node->op == IR_LET || node->op == IR_DECLARE || node->op == IR_SET;
    if (assigns && node->kids.count && node->var->type.scalar == IR_PTR)
        unite(p, node->var->id, class_of(p, ir_kid(node, 0)));
    const IrNode *escaping = ir_escaping_pointer(node);
    if (escaping) LIST_PUSH(arena, p->escaped, class_of(p, escaping));
    if (node->op == IR_ARRAY) LIST_PUSH(arena, p->arrays, node);
    if (ir_accessed_type(node).scalar != IR_VOID) {
        class_of(p, ir_kid(node, 0));
        LIST_PUSH(arena, p->accesses, node);
    }
    LIST_FOR (kid, node->kids) gather(p, *kid);
}

static bool is_accessed(HwPointers *p, int id)
{
    LIST_FOR (access, p->accesses)
        if (class_of(p, ir_kid(*access, 0)) == find(p, id)) return true;
    return false;
}

static void unite_overlapping(HwPointers *p)
{
    IrVars params = p->machine->kernel->params;
    bool follows_unknown = is_accessed(p, p->unknown);
    LIST_FOR (id, p->escaped)
        if (follows_unknown) unite(p, p->unknown, *id);
    LIST_FOR (a, params) {
        if ((*a)->type.scalar != IR_PTR) continue;
        if (follows_unknown) unite(p, p->unknown, (*a)->id);
        LIST_FOR (b, params)
            if ((*b)->type.scalar == IR_PTR && (!(*a)->buffer || (*a)->buffer == (*b)->buffer))
                unite(p, (*a)->id, (*b)->id);
    }
}

static HwMemory *memory_in(HwPointers *p, HwMemory **slot, const char *name, Place place)
{
    if (*slot) return *slot;
    Arena *arena = p->machine->arena;
    *slot = NEW(arena, HwMemory);
    **slot = (HwMemory){
        .name = name,
        .place = place,
        .word_bytes = 1,
        .grain_bytes = 8,
        .read_ports = {.name = arena_printf(arena, "the ports of '%s'", name), .most = MOST_CACHES},
        .write_port = {.name = arena_printf(arena, "the write port of '%s'", name), .most = 1}};
    LIST_PUSH(arena, p->machine->memories, *slot);
    return *slot;
}

static bool place_array(HwPointers *p, const IrVar *var, HwInt size_bytes, Place place, Error *err)
{
    HwMachine *m = p->machine;
    HwMemory *ram = memory_in(p, &p->reaches[find(p, var->id)].on_chip, var->name, place);
    ram->is_on_chip = true;
    if (!is_accessed(p, var->id)) size_bytes = 0;
    int64_t align = max64(var->align_bytes, 8), offset = ceil_div(ram->size_bytes, align) * align;
    if (size_bytes > m->free_ram_bytes)
        return error_at(err, place,
                        "'%s' may need %.0f bytes of the FPGA's on-chip RAM, and %" PRId64
                        " are left; give it a smaller constant size, map it from the host instead, "
                        "or raise TROIKA_FPGA_RAM_BYTES",
                        var->name, hw_roughly(size_bytes), m->free_ram_bytes);
    m->free_ram_bytes -= (int64_t)size_bytes;
    ram->size_bytes = offset + max64((int64_t)size_bytes, 1);
    LIST_PUSH(m->arena, ram->arrays, {var, offset});
    return true;
}

static bool place_arrays(HwPointers *p, Error *err)
{
    LIST_FOR (table, p->machine->module->symbols)
        if (!place_array(p, *table, (*table)->size_bytes, p->machine->kernel->place, err))
            return false;
    LIST_FOR (array, p->arrays) {
        HwInt count = max64(range_of(ir_kid(*array, 0)).most, 0);
        const IrVar *var = (*array)->var;
        if (!place_array(p, var, count * ir_size_bytes(var->element), (*array)->place, err))
            return false;
    }
    return true;
}

static void note_access(HwMemory *memory, const IrNode *access)
{
    if (!memory) return;
    int size_bytes = ir_scalars[ir_accessed_type(access).scalar].size_bytes;
    if (size_bytes > memory->word_bytes) memory->word_bytes = size_bytes;
    if (access->op == IR_LOAD) return;
    memory->is_written = true;
    if (size_bytes < memory->grain_bytes) memory->grain_bytes = size_bytes;
}

static const IrVar *only_buffer_of(HwPointers *p, const HwMemory *memory)
{
    const IrVar *found = NULL;
    if (memory == p->reaches[find(p, p->unknown)].off_chip) return NULL;
    LIST_FOR (param, p->machine->kernel->params) {
        if (p->reaches[find(p, (*param)->id)].off_chip != memory) continue;
        if (!(*param)->buffer || (found && found->buffer != (*param)->buffer)) return NULL;
        found = *param;
    }
    return found;
}

static void choose_ports(HwMemory *memory)
{
    if (!memory->is_written) memory->grain_bytes = memory->word_bytes;
    if (memory->is_on_chip)
        memory->read_ports.most =
            (int)max64(1, min64(COPIED_RAM_BYTES / memory->size_bytes, MOST_RAM_PORTS));
    else if (memory->is_written)
        memory->read_ports.most = 1;
}

HwPointers *hw_find_memories(HwMachine *machine, Error *err)
{
    HwPointers *p = NEW(machine->arena, HwPointers);
    p->machine = machine;
    p->points_to = ir_points_to_in(machine->arena, machine->module, machine->kernel);
    p->unknown = machine->module->var_count;
    p->parents = NEW_ARRAY(machine->arena, int, p->unknown + 1);
    p->reaches = NEW_ARRAY(machine->arena, HwReach, p->unknown + 1);
    for (int id = 0; id <= p->unknown; id++) p->parents[id] = id;
    gather(p, machine->kernel->body);
    unite_overlapping(p);

    Place place = machine->kernel->place;
    LIST_FOR (param, machine->kernel->params)
        if ((*param)->type.scalar == IR_PTR)
            memory_in(p, &p->reaches[find(p, (*param)->id)].off_chip, (*param)->name, place);
    memory_in(p, &p->reaches[find(p, p->unknown)].off_chip, "memory", place);
    if (!place_arrays(p, err)) return NULL;
    LIST_FOR (access, p->accesses) {
        HwReach reach = hw_reach(p, ir_kid(*access, 0));
        note_access(reach.on_chip, *access);
        note_access(reach.off_chip, *access);
        if (!reach.off_chip || reach.off_chip->word_bytes <= machine->beat_bytes) continue;
        error_at(err, (*access)->place,
                 "this value of %d bits is wider than the FPGA's memory port; use a narrower type, "
                 "or raise TROIKA_FPGA_PORT_BITS",
                 8 * reach.off_chip->word_bytes);
        return NULL;
    }
    LIST_FOR (memory, machine->memories) {
        choose_ports(*memory);
        (*memory)->argument = only_buffer_of(p, *memory);
    }
    return p;
}

HwReach hw_reach(HwPointers *p, const IrNode *pointer)
{
    pointer = ir_pointer_base(pointer);
    int id = class_of(p, pointer);
    HwReach reach = id == NO_CLASS ? (HwReach){0} : p->reaches[id];
    if (!reach.on_chip && !reach.off_chip) /* a null pointer: let the board report the access */
        return (HwReach){.off_chip = p->reaches[find(p, p->unknown)].off_chip};

    /* An address that is counted from an array or a parameter itself needs only one of the two. */
    if (pointer->op != IR_VAR) return reach;
    if (pointer->var->kind == IR_VAR_ARRAY || pointer->var->kind == IR_VAR_TABLE)
        reach.off_chip = NULL;
    LIST_FOR (param, p->machine->kernel->params)
        if (*param == pointer->var) reach.on_chip = NULL;
    return reach;
}

HwInt hw_address_of(HwPointers *p, const IrVar *array_or_table)
{
    int id = find(p, array_or_table->id);
    const HwArray *array = p->reaches[id].on_chip->arrays.at;
    while (array->var != array_or_table) array++;
    return ((HwInt)1 << HW_ON_CHIP_BIT) + ((HwInt)id << 32) + array->offset_bytes;
}
