/* Finds races between concurrent iterations, from one remembered read and write for each cell.
 *
 * One of each is enough because loops nest and run in order: while an earlier access is still
 * concurrent with the present, whatever would race with the present races with that one too. */
#include "ir/interp/machine.h"

#include <stdlib.h>

/* The loop whose other iteration made the access, or NULL if the access is ordered before now. */
static const Level *concurrent_in(const Machine *m, Stamp earlier)
{
    if (earlier.time < m->fence_time) return NULL;
    for (int i = 0; i < m->levels.count; i++) {
        const Level *level = &m->levels.at[i];
        if (earlier.time < level->start_time) return NULL;
        if (earlier.time < level->iteration_time) return level;
    }
    return NULL;
}

/* Makes the region's cells no larger than 1 << shift bytes. */
static bool refine(Machine *m, Region *region, int shift)
{
    uint64_t count = ((region->size_bytes - 1) >> shift) + 1;
    Cell *cells = calloc(count, sizeof *cells);
    if (!cells)
        return error_coded(m->err, ERROR_HOST_MEMORY,
                           "the interpreter is out of memory for finding races; try a "
                           "smaller problem");
    for (uint64_t i = 0; region->cells && i < count; i++)
        cells[i] = region->cells[i >> (region->cell_shift - shift)];
    free(region->cells);
    region->cells = cells;
    region->cell_shift = shift;
    return true;
}

/* Atomics may meet. So may a compare-and-swap and a plain load, with which a loop of those gets its
 * first guess. */
static bool may_meet(const Machine *m, const Instruction *access, Stamp earlier)
{
    const IrNode *other = m->code->instructions.at[earlier.instruction].node;
    if (other->op != IR_ATOMIC) return false;
    bool is_swap = other->ordered && ir_kid(other, 1)->op == IR_SELECT;
    return access->node->op == IR_ATOMIC || (access->node->op == IR_LOAD && is_swap);
}

/* Returns whether the kernel goes on. */
static bool meet_race(Machine *m, const Instruction *access, Stamp earlier, const Level *level)
{
    machine_report_race(m, access, earlier, level);
    if (m->memory->race) *m->memory->race = *m->err;
    m->memory->race = NULL;
    return m->memory->lenient;
}

static bool record_in_cell(Machine *m, const Instruction *access, Cell *cell, bool unchanged)
{
    Stamp now = {m->memory->time, (uint64_t)machine_index(m, access)};
    const Level *writer = concurrent_in(m, cell->write), *reader = concurrent_in(m, cell->read);
    if (writer && !unchanged && !may_meet(m, access, cell->write))
        return meet_race(m, access, cell->write, writer);
    if (access->opcode == DO_LOAD) {
        if (!reader) cell->read = now;
        return true;
    }
    if (reader && !may_meet(m, access, cell->read)) return meet_race(m, access, cell->read, reader);
    if (!writer) cell->write = now;
    return true;
}

bool machine_record(Machine *m, const Instruction *access, Region *region, uint64_t offset,
                    bool unchanged)
{
    bool is_watched = !m->memory->lenient || m->memory->race;
    if (!is_watched || !m->levels.count || region->kind == REGION_TABLE) return true;
    bool is_private = region->birth_time >= m->levels.at[m->levels.count - 1].iteration_time;
    if (is_private) return true;

    /* An access is aligned for its scalar type, so it covers whole cells of that size. */
    int shift = __builtin_ctz((unsigned)ir_scalars[access->type.scalar].size_bytes);
    if ((!region->cells || shift < region->cell_shift) && !refine(m, region, shift)) return false;
    uint64_t end = (offset + (UINT64_C(1) << shift)) >> region->cell_shift;
    for (uint64_t i = offset >> region->cell_shift; i < end; i++)
        if (!record_in_cell(m, access, &region->cells[i], unchanged)) return false;
    return true;
}
