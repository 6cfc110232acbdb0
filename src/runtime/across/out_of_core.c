/* Streams spilled buffers through the device, one slice of the kernel's outer loop at a time.
 *
 * The length of a slice is halved until the device has room for its data. Slices run one after
 * another, so their footprints may overlap. */
#include "runtime/across/out_of_core.h"

#include "runtime/across/kernel_analysis.h"

#include <string.h>

enum { MOST_SLICES = 1 << 12 };

typedef enum Outcome { RAN, NO_ROOM, FAILED } Outcome;

bool out_of_core_is_needed(const Call *call)
{
    const Kernel *k = call->kernel;
    if (!k->queue->spilled_count) return false;
    for (int p = 0; p < k->param_count; p++) {
        const Buffer *buffer = buffer_of(k->queue, &call->args[p]);
        if (buffer && buffer->is_spilled) return true;
    }
    return k->summary.elsewhere.reads || k->summary.elsewhere.writes;
}

/* The part of a spilled buffer that a slice touches, and its copy on the device. */
typedef struct ResidentPart {
    BufferFootprint touched;
    Range extent;
    Buffer *copy;
} ResidentPart;

static bool copy_part(Queue *q, const ResidentPart *part, Range bytes, bool to_device, Error *err)
{
    if (range_is_none(bytes)) return true;
    DevPtr on_device = part->copy->span.start + (uint64_t)(bytes.least - part->extent.least);
    DevPtr on_host = part->touched.buffer->span.start + (uint64_t)bytes.least;
    return queue_copy(q, to_device ? on_device : on_host, to_device ? on_host : on_device,
                      (size_t)range_length(bytes), err);
}

static bool allocate_part(Queue *q, ResidentPart *part, const IrArg *original, IrArg *args,
                          int count, Error *err)
{
    const Buffer *whole = part->touched.buffer;
    part->extent = range_hull(part->touched.reads, part->touched.writes);
    if (range_is_none(part->extent)) part->extent = (Range){0, 0};
    DevPtr start = whole->span.start + (uint64_t)part->extent.least;
    part->copy = buffer_new(q, (size_t)range_length(part->extent), start % DEV_ALIGN_BYTES, err);
    for (int p = 0; part->copy && p < count; p++)
        if (buffer_of(q, &original[p]) == whole)
            args[p] =
                buffer_argument(part->copy, original[p].value.u - start + part->copy->span.start);
    return part->copy;
}

static Outcome run_with_resident_parts(KernelAnalysis *analysis, KernelForm form,
                                       const IrArg *original, bool may_retry, Cost *cost,
                                       Error *err)
{
    Queue *q = analysis->kernel->queue;
    int count = analysis_param_count(analysis, form), part_count = 0;
    Footprint footprints[count];
    BufferFootprint touched[count];
    ResidentPart parts[count];
    IrArg args[count];
    memcpy(args, original, sizeof args);
    analysis_footprints(analysis, form, args, footprints);
    int touched_count =
        analysis_buffer_footprints(analysis->kernel, args, count, footprints, touched);
    bool fits = true;
    for (int i = 0; fits && i < touched_count; i++) {
        if (!touched[i].buffer->is_spilled) continue;
        parts[part_count] = (ResidentPart){touched[i]};
        fits = allocate_part(q, &parts[part_count++], original, args, count, err);
    }
    Cost part_cost = {0};
    Call call = {analysis_kernel(analysis, form, q), q, args, .cost = &part_cost};
    bool ok = fits && (!may_retry || kernel_request_code(&call, err));
    for (int i = 0; ok && i < part_count; i++)
        ok = copy_part(q, &parts[i], parts[i].extent, true, err);
    ok = ok && kernel_launch(&call, err);
    for (int i = 0; ok && i < part_count; i++)
        ok = copy_part(q, &parts[i], parts[i].touched.writes, false, err);
    for (int i = 0; i < part_count; i++) buffer_free(q, parts[i].copy);
    if (cost) *cost = (Cost){cost->seconds + part_cost.seconds, cost->cycles + part_cost.cycles};
    return ok ? RAN : fits ? FAILED : NO_ROOM;
}

static bool refuse(const Kernel *k, const char *why, Error *err)
{
    return error_at(err, k->place,
                    "out of memory: this kernel's data does not fit %s, and cannot stream through "
                    "it, since %s; "
                    "map less at a time, or choose a larger device",
                    k->queue->device->ops->name, why);
}

static bool run_slices(KernelAnalysis *analysis, IrArg *args, bool may_retry, Cost *cost,
                       Error *err)
{
    IrArg *slice_args = args + analysis->kernel->param_count;
    int64_t trips = slice_trips(analysis->slicing, args), slice_length = ceil_div(trips, 2),
            number = 0;
    for (int64_t first = 0; first < trips;) {
        slice_args[SLICE_FIRST].value.i = first;
        slice_args[SLICE_END].value.i = min64(first + slice_length, trips);
        slice_args[SLICE_NUMBER].value.i = number;
        Outcome outcome = number < MOST_SLICES
                              ? run_with_resident_parts(analysis, FORM_SLICE, args,
                                                        may_retry && !number, cost, err)
                              : NO_ROOM;
        if (outcome == FAILED) return false;
        if (outcome == NO_ROOM && (slice_length == 1 || trips / slice_length > MOST_SLICES))
            return refuse(analysis->kernel, "even a few of its iterations touch too much of it",
                          err);
        if (outcome == NO_ROOM) slice_length = ceil_div(slice_length, 2);
        if (outcome == RAN) first += slice_length, number++;
    }
    slice_args[SLICE_NUMBER].value.i = number;
    return !analysis->slicing->finish ||
           run_with_resident_parts(analysis, FORM_FINISH, args, false, cost, err) == RAN;
}

bool out_of_core_run(const Call *call, Cost *cost, Error *err)
{
    Kernel *k = call->kernel;
    if (!k->module) return refuse(k, "it is a core", err);
    if (k->summary.elsewhere.reads || k->summary.elsewhere.writes)
        return refuse(k, "it follows pointers that lie in memory", err);
    KernelAnalysis *analysis = analysis_for(k, call->args);
    bool may_retry = call->may_retry;
    Outcome whole = run_with_resident_parts(analysis, FORM_WHOLE, call->args, may_retry, cost, err);
    if (whole != NO_ROOM) return whole == RAN;
    if (!analysis_slicing(analysis)) return refuse(k, analysis->why_unsliced, err);

    Buffer *partials =
        buffer_new(k->queue, (size_t)analysis->slicing->partial_bytes * MOST_SLICES + 1, 0, err);
    if (!partials) return false;
    IrArg args[k->param_count + SLICE_PARAMS];
    memset(args, 0, sizeof args);
    memcpy(args, call->args, (size_t)k->param_count * sizeof *args);
    args[k->param_count + SLICE_PARTIALS] = buffer_argument(partials, partials->span.start);
    bool ok = run_slices(analysis, args, may_retry, cost, err);
    buffer_free(k->queue, partials);
    return ok;
}
