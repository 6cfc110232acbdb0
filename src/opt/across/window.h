/* The window holds the launches that have been delayed so that they can be optimised together. This
 * plans which of them to fuse. */
#ifndef TROIKA_OPT_ACROSS_WINDOW_H
#define TROIKA_OPT_ACROSS_WINDOW_H

#include "ir/limits.h"
#include "opt/across/sweep.h"

/* What a launch does with one parameter. It is all zeroes unless the parameter points into a
 * buffer. */
typedef struct Use {
    int32_t buffer; /* the buffer's number within the window, counted from 1 */
    bool reads, writes;
    bool dies; /* the buffer has been released, so nothing after the window can read it */

    /* From the buffer's start to the pointer, and on to its end. */
    int64_t offset_bytes, room_bytes;
} Use;

static inline bool window_same_pointer(const Use *a, const Use *b)
{
    return a->buffer == b->buffer && a->offset_bytes == b->offset_bytes;
}

/* A delayed launch. */
typedef struct Waiting {
    const Sweep *sweep; /* NULL if the kernel is not a sweep, and then `why_not` says why */
    const char *why_not;
    const Use *uses; /* one for each parameter */
    int use_count;
} Waiting;

typedef struct Window {
    Waiting *launches;
    int count;
} Window;

/* Consecutive launches that run as one kernel. */
typedef struct Batch {
    int first, end;
    struct Fusion *fusion; /* NULL for a single launch */
    double saving;         /* in bytes of memory traffic */
    const char *why_apart; /* why it was not fused with the batch before it */
} Batch;
typedef LIST(Batch) Batches;

/* Divides the window into batches. With a `depth` of 0 it picks the batches that the cost model
 * finds cheapest. Otherwise it makes as few as it can, with at most `depth` launches in each. */
Batches window_plan(Arena *arena, const Window *window, const IrLimits *limits, int depth);

/* Whether anything after the launch `last`, in the window or beyond it, may read what `writer`
 * stored to the field. */
bool window_is_read_after(const Window *window, const Waiting *last, const Waiting *writer,
                          Field field);

/* Whether two launches may run in any order. */
bool window_are_independent(const Waiting *a, const Waiting *b);

#endif
