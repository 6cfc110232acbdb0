/* A slice is halved until the device has room for it. Slices run one after another, so their
 * footprints may overlap. */
#include "runtime/across/out_of_core.h"

#include "runtime/across/outline.h"

#include <string.h>

enum { MOST_PIECES = 1 << 12 };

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

/* A part of a spilled buffer, on the device. */
typedef struct Piece {
    Reach reach;
    Range all;
    Buffer *copy;
} Piece;

static bool move(Queue *q, const Piece *piece, Range bytes, bool inward, Error *err)
{
    if (range_is_none(bytes)) return true;
    DevPtr there = piece->copy->span.start + (uint64_t)(bytes.least - piece->all.least);
    DevPtr here = piece->reach.buffer->span.start + (uint64_t)bytes.least;
    return queue_copy(q, inward ? there : here, inward ? here : there, (size_t)range_length(bytes),
                      err);
}

static bool make_room(Queue *q, Piece *piece, const IrArg *original, IrArg *args, int count,
                      Error *err)
{
    const Buffer *whole = piece->reach.buffer;
    piece->all = range_hull(piece->reach.reads, piece->reach.writes);
    if (range_is_none(piece->all)) piece->all = (Range){0, 0};
    DevPtr start = whole->span.start + (uint64_t)piece->all.least;
    piece->copy = buffer_new(q, (size_t)range_length(piece->all), start % DEV_ALIGN_BYTES, err);
    for (int p = 0; piece->copy && p < count; p++)
        if (buffer_of(q, &original[p]) == whole)
            args[p] =
                buffer_argument(piece->copy, original[p].value.u - start + piece->copy->span.start);
    return piece->copy;
}

static Outcome run_piece(Outline *o, Form form, const IrArg *original, bool may_retry, Cost *cost,
                         Error *err)
{
    Queue *q = o->kernel->queue;
    int count = outline_param_count(o, form), placed = 0;
    Footprint footprints[count];
    Reach reaches[count];
    Piece pieces[count];
    IrArg args[count];
    memcpy(args, original, sizeof args);
    outline_footprints(o, form, args, footprints);
    int buffers = outline_reach(o->kernel, args, count, footprints, reaches);
    bool fits = true;
    for (int i = 0; fits && i < buffers; i++) {
        if (!reaches[i].buffer->is_spilled) continue;
        pieces[placed] = (Piece){reaches[i]};
        fits = make_room(q, &pieces[placed++], original, args, count, err);
    }
    Cost own = {0};
    Call call = {outline_kernel(o, form, q), q, args, .cost = &own};
    bool ok = fits && (!may_retry || kernel_request_code(&call, err));
    for (int i = 0; ok && i < placed; i++) ok = move(q, &pieces[i], pieces[i].all, true, err);
    ok = ok && kernel_launch(&call, err);
    for (int i = 0; ok && i < placed; i++)
        ok = move(q, &pieces[i], pieces[i].reach.writes, false, err);
    for (int i = 0; i < placed; i++) buffer_free(q, pieces[i].copy);
    if (cost) *cost = (Cost){cost->seconds + own.seconds, cost->cycles + own.cycles};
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

static bool run_slices(Outline *o, IrArg *args, bool may_retry, Cost *cost, Error *err)
{
    IrArg *extra = args + o->kernel->param_count;
    int64_t trips = slice_trips(o->slicing, args), size = ceil_div(trips, 2), number = 0;
    for (int64_t first = 0; first < trips;) {
        extra[SLICE_FIRST].value.i = first;
        extra[SLICE_END].value.i = min64(first + size, trips);
        extra[SLICE_NUMBER].value.i = number;
        Outcome outcome = number < MOST_PIECES
                              ? run_piece(o, FORM_SLICE, args, may_retry && !number, cost, err)
                              : NO_ROOM;
        if (outcome == FAILED) return false;
        if (outcome == NO_ROOM && (size == 1 || trips / size > MOST_PIECES))
            return refuse(o->kernel, "even a few of its iterations touch too much of it", err);
        if (outcome == NO_ROOM) size = ceil_div(size, 2);
        if (outcome == RAN) first += size, number++;
    }
    extra[SLICE_NUMBER].value.i = number;
    return !o->slicing->finish || run_piece(o, FORM_FINISH, args, false, cost, err) == RAN;
}

bool out_of_core_run(const Call *call, Cost *cost, Error *err)
{
    Kernel *k = call->kernel;
    if (!k->module) return refuse(k, "it is a core", err);
    if (k->summary.elsewhere.reads || k->summary.elsewhere.writes)
        return refuse(k, "it follows pointers that lie in memory", err);
    Outline *o = outline_for(k, call->args);
    bool may_retry = call->may_retry;
    Outcome whole = run_piece(o, FORM_WHOLE, call->args, may_retry, cost, err);
    if (whole != NO_ROOM) return whole == RAN;
    if (!outline_slicing(o)) return refuse(k, o->why_unsliced, err);

    Buffer *partials =
        buffer_new(k->queue, (size_t)o->slicing->partial_bytes * MOST_PIECES + 1, 0, err);
    if (!partials) return false;
    IrArg args[k->param_count + SLICE_PARAMS];
    memset(args, 0, sizeof args);
    memcpy(args, call->args, (size_t)k->param_count * sizeof *args);
    args[k->param_count + SLICE_PARTIALS] = buffer_argument(partials, partials->span.start);
    bool ok = run_slices(o, args, may_retry, cost, err);
    buffer_free(k->queue, partials);
    return ok;
}
