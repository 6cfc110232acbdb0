/* Finds races between concurrent iterations, by remembering one read and one write for each cell of
 * memory. One of each is enough because loops nest and run in order: as long as the remembered
 * access is concurrent with the current one, any later access that would race with the current one
 * races with the remembered one too. */
#include "ir/interp/machine.h"

#include <stdlib.h>

/* The loop in which another iteration made the earlier access, or NULL if that access is ordered
 * before the current one. */
static const ConcurrentLoop *concurrent_in(const Machine *m, AccessStamp earlier)
{
    if (earlier.time < m->fence_time) return NULL;
    for (int i = 0; i < m->levels.count; i++) {
        const ConcurrentLoop *level = &m->levels.at[i];
        if (earlier.time < level->start_time) return NULL;
        if (earlier.time < level->iteration_time) return level;
    }
    return NULL;
}

/* Makes the region's cells no larger than 1 << shift bytes. */
static bool refine(Machine *m, Region *region, int shift)
{
    uint64_t count = ((region->size_bytes - 1) >> shift) + 1;
    ShadowCell *cells = calloc(count, sizeof *cells);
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

/* Whether two concurrent accesses are allowed. Two atomics are. So is a plain load after a
 * compare-and-swap, since that is how a compare-and-swap loop gets its first guess. */
static bool may_be_concurrent(const Machine *m, const Instruction *access, AccessStamp earlier)
{
    const IrNode *other = m->code->instructions.at[earlier.instruction].node;
    if (other->op != IR_ATOMIC) return false;
    bool is_swap = other->ordered && ir_kid(other, 1)->op == IR_SELECT;
    return access->node->op == IR_ATOMIC || (access->node->op == IR_LOAD && is_swap);
}

/* Returns whether the kernel goes on. */
static bool handle_race(Machine *m, const Instruction *access, AccessStamp earlier,
                        const ConcurrentLoop *level)
{
    machine_report_race(m, access, earlier, level);
    if (m->memory->race) *m->memory->race = *m->err;
    m->memory->race = NULL;
    return m->memory->lenient;
}

static bool record_in_cell(Machine *m, const Instruction *access, ShadowCell *cell, bool unchanged)
{
    AccessStamp now = {m->memory->time, (uint64_t)machine_index(m, access)};
    const ConcurrentLoop *writer = concurrent_in(m, cell->write),
                         *reader = concurrent_in(m, cell->read);
    if (writer && !unchanged && !may_be_concurrent(m, access, cell->write))
        return handle_race(m, access, cell->write, writer);
    if (access->opcode == DO_LOAD) {
        if (!reader) cell->read = now;
        return true;
    }
    if (reader && !may_be_concurrent(m, access, cell->read))
        return handle_race(m, access, cell->read, reader);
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
