/* A cache is small unless a loop reads through it, and it is never larger than its buffer needs. If
 * its subscripts come from data, they follow no order, so it is made to hold the whole buffer where
 * there is room. */
#include "hls/plan/caches.h"

#include "opt/analysis/range.h"

#include <inttypes.h>

enum {
    SMALL_BYTES = 2 * HW_CACHE_LINE_BYTES,
    LARGE_BYTES = 128 * HW_CACHE_LINE_BYTES,
    LARGEST_BYTES = 4096 * HW_CACHE_LINE_BYTES,
    SUBSCRIPT_DEPTH = 8, /* how many operations are searched between an address and a load */
};

/* The RAM that read ports add: a cache for each off-chip port, and a copy of a block RAM for each
 * port after its first. */
static int64_t replicated_bytes(const HwMachine *m)
{
    int64_t bytes = 0;
    LIST_FOR (each, m->memories) {
        const HwMemory *memory = *each;
        bytes += memory->size_bytes * max64(memory->read_ports.count - memory->is_on_chip, 0);
    }
    return bytes;
}

/* The size of a cache that would hold the whole buffer, in the launch that the machine is built
 * for. INT64_MAX if that is unknown or too large. */
static int64_t whole_buffer_bytes(const HwMemory *memory)
{
    const IrFacts *facts = memory->argument ? &memory->argument->facts : NULL;
    int64_t bytes = facts && facts->has_typical ? facts->typical : 0;
    if (bytes == 0 || bytes > LARGEST_BYTES) return INT64_MAX;
    return max64(INT64_C(1) << hw_bits_for(bytes - 1), SMALL_BYTES);
}

static HwMemory *cache_of(const HwNode *node)
{
    return node->op == HW_LOAD && !node->memory->is_on_chip ? node->memory : NULL;
}

static void size_each(HwMachine *m, int64_t large_bytes)
{
    LIST_FOR (step, m->steps)
        LIST_FOR (node, (*step)->nodes) {
            HwMemory *memory = cache_of(*node);
            if (memory && (*step)->repeats)
                memory->size_bytes = min64(large_bytes, whole_buffer_bytes(memory));
            if (memory && !memory->size_bytes) memory->size_bytes = SMALL_BYTES;
        }
}

/* Whether the node is computed from a value that the loop loads. The search stops at selects and
 * carried values, so a counter that merely starts from loaded data does not count. */
static bool is_from_data(const HwNode *node, const HwStep *loop, int depth)
{
    if (node->step != loop || node->op == HW_SELECT || node->op == HW_CARRY) return false;
    if (node->op == HW_LOAD || node->op == HW_PART) return true;
    LIST_FOR (input, node->in)
        if (depth > 0 && is_from_data(*input, loop, depth - 1)) return true;
    return false;
}

static void grow_for_gathers(HwMachine *m, int64_t to_bytes)
{
    LIST_FOR (step, m->steps)
        LIST_FOR (node, (*step)->nodes) {
            HwMemory *memory = (*step)->repeats ? cache_of(*node) : NULL;
            if (!memory || whole_buffer_bytes(memory) != to_bytes) continue;
            int64_t more = (to_bytes - memory->size_bytes) * memory->read_ports.count;
            if (replicated_bytes(m) + more <= m->free_ram_bytes &&
                is_from_data(hw_in(*node, 1), *step, SUBSCRIPT_DEPTH))
                memory->size_bytes = to_bytes;
        }
}

static void finish_cache(HwMemory *memory)
{
    memory->is_cached_whole = memory->size_bytes >= whole_buffer_bytes(memory);
    if (memory->is_written || memory->size_bytes <= SMALL_BYTES) memory->bounds = NULL;
    if (memory->bounds) memory->bounds->is_read = true;
}

bool hw_size_caches(HwMachine *m, Error *err)
{
    for (int64_t large = LARGE_BYTES; large >= SMALL_BYTES; large /= 2) {
        size_each(m, large);
        if (replicated_bytes(m) > m->free_ram_bytes) continue;
        for (int64_t bytes = 2 * large; bytes <= LARGEST_BYTES; bytes *= 2)
            grow_for_gathers(m, bytes);
        LIST_FOR (memory, m->memories) finish_cache(*memory);
        m->free_ram_bytes -= replicated_bytes(m);
        return true;
    }
    return error_at(err, m->kernel->place,
                    "this kernel's arrays, their copies for further ports and its buffers need "
                    "%" PRId64 " bytes of on-chip RAM, and the FPGA has %" PRId64
                    "; make its local arrays smaller, or raise TROIKA_FPGA_RAM_BYTES",
                    m->ram_bytes - m->free_ram_bytes + replicated_bytes(m), m->ram_bytes);
}
