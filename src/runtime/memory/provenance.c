/* A pointer leads to the one buffer that its footprint meets. Finding the footprints takes
 * milliseconds for a kernel and microseconds for a launch, so a pointer to a buffer's very start is
 * left alone if shifts.h vouches for it. That can know no index that comes from memory, so it is
 * not asked once the program has passed a pointer that strays. */
#include "runtime/memory/provenance.h"

#include "runtime/across/outline.h"

static bool is_followed(const Kernel *k, const IrArg *args, int param)
{
    return args[param].value.u &&
           (k->summary.params[param].reads || k->summary.params[param].writes);
}

/* The others must be told a buffer, since they work on copies of it. The check can copy them all,
 * but then finds less, so it does that only for pointers that are suspect. */
static bool takes_any_pointer(const Queue *q, bool is_suspect)
{
    IrExecution execution = q->device->limits.execution;
    return (execution == IR_THREADS || execution == IR_LOCKSTEP) && !q->multi &&
           !q->spilled_count && (is_suspect || !queue_options(q)->check) &&
           !options_tune_stores(queue_options(q));
}

static void settle(Queue *home, IrArg *arg, Footprint footprint, bool is_suspect)
{
    Range bytes = range_hull(footprint.reads, footprint.writes);
    if (range_is_none(bytes)) return;
    bytes = range_add(bytes, (Range){arg->value.i, arg->value.i});
    uint64_t start = (uint64_t)max64(bytes.least, 0), end = (uint64_t)max64(bytes.most, 0) + 1;
    const Span *met = spans_overlapping(home->buffers, start, end);
    bool is_alone = met && !spans_overlapping(home->buffers, met->end, end);
    const Buffer *own = buffer_of(home, arg);
    if (is_alone && own && met == &own->span) return;

    /* A footprint that only grazes a buffer may be in memory that is none of the queue's. */
    bool is_inside = is_alone && met->start <= start && end <= met->end;
    bool misses_own = own && (end <= own->span.start || start >= own->span.end);
    home->has_stray_pointers |= is_inside || misses_own;
    bool may_be_any = takes_any_pointer(home, home->has_stray_pointers || is_suspect);
    if (is_inside || (is_alone && !may_be_any))
        *arg = buffer_argument((const Buffer *)met, arg->value.u);
    else if (may_be_any)
        *arg = (IrArg){arg->value};
}

void provenance_settle(Kernel *kernel, Queue *home, IrArg *args, const bool *is_certain)
{
    const Footprint *footprints = NULL;
    const Witness *witnesses = NULL;
    bool has_asked = false;
    Indices pointers = kernel->shifts ? shifts_pointers(kernel->shifts) : (Indices){0};
    LIST_FOR (each, pointers) {
        int p = *each;
        if ((is_certain && is_certain[p]) || !is_followed(kernel, args, p)) continue;
        bool is_plain = args[p].value.u == args[p].buffer_address && !home->has_stray_pointers;
        if (is_plain && !has_asked) witnesses = shifts_find(kernel->shifts, args);
        has_asked |= is_plain;
        if (is_plain && (!witnesses || !shifts_is_possible(witnesses[p]))) continue;
        if (!footprints) footprints = outline_general_footprints(kernel, args);
        settle(home, &args[p], footprints[p], is_plain);
    }
}
