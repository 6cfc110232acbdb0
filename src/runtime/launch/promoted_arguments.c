/* Before each launch, reads the values that opt/adapt/promote_loads.h has turned into parameters,
 * and checks that the launch cannot write them. */
#include "runtime/launch/promoted_arguments.h"

#include "opt/adapt/promote_loads.h"

struct Promotion {
    PromotedKernel kernel;
};

Promotion *promotion_new(Arena *arena, const IrModule *linked, const IrModule **module)
{
    Promotion *promotion = NEW(arena, Promotion);
    if (!promote_loads(arena, linked, &promotion->kernel)) return NULL;
    *module = promotion->kernel.module;
    return promotion;
}

static bool may_be_written(const PromotedKernel *promoted, const IrArg *args, ParamField read)
{
    const IrArg *base = &args[read.param];
    for (int p = 0; p < promoted->original_count + promoted->reads.count; p++)
        if (promoted->access[p].writes && args[p].value.u &&
            (!args[p].buffer_address || args[p].buffer_address == base->buffer_address))
            return true;
    LIST_FOR (store, promoted->stores)
        if (promote_values_overlap(args[store->param].value.i + store->offset_bytes, store->type,
                                   base->value.i + read.offset_bytes, read.type))
            return true;
    return false;
}

/* Reads the promoted value `first`, and those after it that lie in the same struct, with one copy,
 * and stores them in `args`. Returns their number, or 0 if they cannot be read, or -1 on an
 * error. */
static int read_struct(const PromotedKernel *promoted, Queue *q, IrArg *args, int first, Error *err)
{
    const ParamField *reads = promoted->reads.at;
    const IrArg base = args[reads[first].param];
    int64_t low = PROMOTED_REACH_BYTES, high = 0;
    int end = first;
    for (; end < promoted->reads.count && reads[end].param == reads[first].param; end++) {
        if (reads[end].type.scalar == IR_PTR && q->runtime->pointers_may_stray) return 0;
        int64_t start = reads[end].offset_bytes, stop = start + ir_size_bytes(reads[end].type);
        if (start < low) low = start;
        if (stop > high) high = stop;
    }
    if (base.value.u + (uint64_t)low < base.buffer_address ||
        base.value.u + (uint64_t)high > base.buffer_address + base.buffer_bytes)
        return 0;
    char bytes[PROMOTED_REACH_BYTES];
    DevPtr from = base.value.u + (uint64_t)low;
    if (!queue_read_cached(q, bytes + low, from, (size_t)(high - low))) {
        /* Reading values back stalls a GPU. A kernel with barriers is tuned by hand, and gains too
         * little from promotion to repay that. */
        if (promoted->has_barriers && q->device->limits.execution == IR_LOCKSTEP) return 0;
        if (!queue_read_and_cache(q, bytes + low, from, (size_t)(high - low), err)) return -1;
    }
    for (int i = first; i < end; i++) {
        IrValue value = ir_value_from_bytes(reads[i].type.scalar, bytes + reads[i].offset_bytes);
        args[promoted->original_count + i] = reads[i].type.scalar == IR_PTR
                                                 ? buffer_argument(buffer_at(q, value.u), value.u)
                                                 : (IrArg){value};
    }
    return end - first;
}

bool promotion_arguments(const Promotion *promotion, Queue *q, IrArg *args, bool *applies,
                         Error *err)
{
    const PromotedKernel *promoted = &promotion->kernel;
    *applies = false;
    for (int done = 0, count; done < promoted->reads.count; done += count) {
        count = read_struct(promoted, q, args, done, err);
        if (count <= 0) return count == 0;
    }
    LIST_FOR (read, promoted->reads)
        if (may_be_written(promoted, args, *read)) return true;
    *applies = true;
    return true;
}
