/* Launches that wait in a queue, and how to run them with the least work. */
#ifndef TROIKA_OPT_ACROSS_WINDOW_H
#define TROIKA_OPT_ACROSS_WINDOW_H

#include "ir/limits.h"
#include "opt/across/sweep.h"

/* What a launch does with one parameter. All zeroes unless it points into a buffer. */
typedef struct Use {
    int32_t buffer; /* from 1 */
    bool reads, writes;
    bool dies; /* the buffer has been released, so nothing after the window can read it */
    int64_t offset_bytes, room_bytes; /* from the buffer's start, and to its end */
} Use;

static inline bool window_same_pointer(const Use *a, const Use *b)
{
    return a->buffer == b->buffer && a->offset_bytes == b->offset_bytes;
}

typedef struct Waiting {
    const Sweep *sweep; /* NULL if it is none */
    const char *why_not;
    const Use *uses;
    int use_count;
} Waiting;

typedef struct Window {
    Waiting *launches;
    int count;
} Window;

/* Launches that run as one. */
typedef struct Batch {
    int first, end;
    struct Fusion *fusion; /* NULL for a single launch */
    double saving;         /* in bytes of memory traffic */
    const char *why_apart; /* from the batch before it */
} Batch;
typedef LIST(Batch) Batches;

/* Covers the window with batches: the cheapest, or if `depth` is not 0
 * the fewest that have at most so many launches each. */
Batches window_plan(Arena *arena, const Window *window, const IrLimits *limits, int depth);

/* Whether anything after `last` may read what `writer` leaves in a field. */
bool window_is_read_after(const Window *window, const Waiting *last, const Waiting *writer,
                          Field field);

/* Whether two launches may run in any order. */
bool window_are_independent(const Waiting *a, const Waiting *b);

#endif
