/* Before each launch, reads the values that opt/adapt/promote_loads.h has made parameters of, and
 * checks that the launch cannot write them. */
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

static bool may_be_written(const PromotedKernel *d, const IrArg *args, ParamField read)
{
    const IrArg *holder = &args[read.param];
    for (int p = 0; p < d->original_count + d->reads.count; p++)
        if (d->access[p].writes && args[p].value.u &&
            (!args[p].buffer_address || args[p].buffer_address == holder->buffer_address))
            return true;
    LIST_FOR (store, d->stores)
        if (promote_values_overlap(args[store->param].value.i + store->offset_bytes, store->type,
                                   holder->value.i + read.offset_bytes, read.type))
            return true;
    return false;
}

/* Fills the arguments of the reads from `first` on that share its struct, with one copy, and
 * returns how many they are; 0 if that cannot be done, and -1 on an error. */
static int read_struct(const PromotedKernel *d, Queue *q, IrArg *args, int first, Error *err)
{
    const ParamField *reads = d->reads.at;
    const IrArg holder = args[reads[first].param];
    int64_t low = PROMOTED_REACH_BYTES, high = 0;
    int end = first;
    for (; end < d->reads.count && reads[end].param == reads[first].param; end++) {
        if (reads[end].type.scalar == IR_PTR && q->runtime->pointers_may_stray) return 0;
        int64_t start = reads[end].offset_bytes, stop = start + ir_size_bytes(reads[end].type);
        if (start < low) low = start;
        if (stop > high) high = stop;
    }
    if (holder.value.u + (uint64_t)low < holder.buffer_address ||
        holder.value.u + (uint64_t)high > holder.buffer_address + holder.buffer_bytes)
        return 0;
    char bytes[PROMOTED_REACH_BYTES];
    DevPtr from = holder.value.u + (uint64_t)low;
    if (!queue_recall(q, bytes + low, from, (size_t)(high - low))) {
        /* A kernel with barriers is tuned by hand, and gains too little to keep a GPU waiting. */
        if (d->has_barriers && q->device->limits.execution == IR_LOCKSTEP) return 0;
        if (!queue_read_and_remember(q, bytes + low, from, (size_t)(high - low), err)) return -1;
    }
    for (int i = first; i < end; i++) {
        IrValue value = ir_value_from_bytes(reads[i].type.scalar, bytes + reads[i].offset_bytes);
        args[d->original_count + i] = reads[i].type.scalar == IR_PTR
                                          ? buffer_argument(buffer_at(q, value.u), value.u)
                                          : (IrArg){value};
    }
    return end - first;
}

bool promotion_arguments(const Promotion *promotion, Queue *q, IrArg *args, bool *applies,
                         Error *err)
{
    const PromotedKernel *d = &promotion->kernel;
    *applies = false;
    for (int done = 0, count; done < d->reads.count; done += count) {
        count = read_struct(d, q, args, done, err);
        if (count <= 0) return count == 0;
    }
    LIST_FOR (read, d->reads)
        if (may_be_written(d, args, *read)) return true;
    *applies = true;
    return true;
}
