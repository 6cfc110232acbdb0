/* Resolves each pointer argument to the one buffer that its footprint overlaps.
 *
 * Footprints cost milliseconds for each kernel and microseconds for each launch. So a pointer to
 * the very start of a buffer is left alone if the cheaper test in shifted_pointers.h shows that it
 * is not shifted. That test cannot know indices that are loaded from memory, so it is no longer
 * trusted once the program has passed a pointer that lies outside its buffer. */
#include "runtime/memory/provenance.h"

#include "runtime/across/kernel_analysis.h"

static bool is_dereferenced(const Kernel *k, const IrArg *args, int param)
{
    return args[param].value.u &&
           (k->summary.params[param].reads || k->summary.params[param].writes);
}

/* Whether a launch may have a pointer whose buffer is unknown. That needs a single CPU or GPU, with
 * no spilled buffers and no tuning; everything else works on copies of the buffer. The check can
 * copy all buffers, but then finds fewer mistakes, so it does that only for suspect pointers. */
static bool allows_unknown_buffer(const Queue *q, bool is_suspect)
{
    IrExecution execution = q->device->limits.execution;
    return (execution == IR_THREADS || execution == IR_LOCKSTEP) && !q->multi &&
           !q->spilled_count && (is_suspect || !queue_options(q)->check) &&
           !options_tune_stores(queue_options(q));
}

static void resolve_pointer(Queue *home, IrArg *arg, Footprint footprint, bool is_suspect)
{
    Range bytes = range_hull(footprint.reads, footprint.writes);
    if (range_is_none(bytes)) return;
    bytes = range_add(bytes, (Range){arg->value.i, arg->value.i});
    uint64_t start = (uint64_t)max64(bytes.least, 0), end = (uint64_t)max64(bytes.most, 0) + 1;
    const Span *overlapped = spans_overlapping(home->buffers, start, end);
    bool is_only_overlap = overlapped && !spans_overlapping(home->buffers, overlapped->end, end);
    const Buffer *presumed = buffer_of(home, arg);
    if (is_only_overlap && presumed && overlapped == &presumed->span) return;

    /* A footprint that only partly overlaps a buffer may really be in memory that the queue does
     * not know. */
    bool is_inside = is_only_overlap && overlapped->start <= start && end <= overlapped->end;
    bool misses_presumed = presumed && (end <= presumed->span.start || start >= presumed->span.end);
    home->has_stray_pointers |= is_inside || misses_presumed;
    bool may_be_any = allows_unknown_buffer(home, home->has_stray_pointers || is_suspect);
    if (is_inside || (is_only_overlap && !may_be_any))
        *arg = buffer_argument((const Buffer *)overlapped, arg->value.u);
    else if (may_be_any)
        *arg = (IrArg){arg->value};
}

void provenance_resolve(Kernel *kernel, Queue *home, IrArg *args, const bool *is_certain)
{
    const Footprint *footprints = NULL;
    const Witness *witnesses = NULL;
    bool has_sought_witnesses = false;
    Indices pointers =
        kernel->shift_cache ? shift_cache_pointers(kernel->shift_cache) : (Indices){0};
    LIST_FOR (each, pointers) {
        int p = *each;
        if ((is_certain && is_certain[p]) || !is_dereferenced(kernel, args, p)) continue;
        bool is_buffer_start =
            args[p].value.u == args[p].buffer_address && !home->has_stray_pointers;
        if (is_buffer_start && !has_sought_witnesses)
            witnesses = shift_cache_witnesses(kernel->shift_cache, args);
        has_sought_witnesses |= is_buffer_start;
        if (is_buffer_start && (!witnesses || !pointer_may_be_shifted(witnesses[p]))) continue;
        if (!footprints) footprints = analysis_general_footprints(kernel, args);
        resolve_pointer(home, &args[p], footprints[p], is_buffer_start);
    }
}
