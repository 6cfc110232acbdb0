/* Launches wait in their queue until something could observe them, and are then optimised together.
 *
 * Only quiet launches on buffers that the queue alone can reach are delayed. Whatever else uses the
 * device first flushes them: a copy only if it concerns their buffers. */
#ifndef TROIKA_RUNTIME_ACROSS_DELAY_H
#define TROIKA_RUNTIME_ACROSS_DELAY_H

#include "opt/across/window.h"
#include "runtime/across/kernel_analysis.h"

enum { MOST_DELAYED = 60 }; /* cycles of most lengths fit it, so that windows repeat */

typedef struct Delayed {
    Kernel *kernel;
    KernelAnalysis *analysis; /* NULL if it was not worth making */
    int64_t first_arg;
} Delayed;

typedef struct Delay {
    Arena *arena;
    Delayed launches[MOST_DELAYED];
    int count;
    LIST(IrArg) args;
    LIST(Use) uses; /* one for each argument */
    LIST(Buffer *) buffers;
    bool is_flushing;

    struct WindowPlan *plans; /* of earlier windows, the latest first */
    struct FusedKernel *fused;
    Strings explained; /* digests of the fused kernels that imagined devices have reported */
    double tuning_seconds;
    Error *failure; /* of a flush that nobody could be told of */
} Delay;

/* Takes the call if it can wait, and says so. The caller must be free to return before it has run.
 */
bool delay_launch(const Call *call, bool *is_delayed, Error *err);

bool delay_flush(Queue *q, Error *err);

/* For a kernel that is about to close. */
void delay_forget(Kernel *kernel);

/* For a queue that is about to close. */
void delay_close(Queue *q);

static inline bool delay_is_holding(const Queue *q)
{
    return q->delay && q->delay->count && !q->delay->is_flushing;
}

static inline bool delay_is_flushing(const Queue *q)
{
    return q->delay && q->delay->is_flushing;
}

static inline Call delay_call(const Delay *d, int launch)
{
    Kernel *kernel = d->launches[launch].kernel;
    return (Call){kernel, kernel->queue, d->args.at + d->launches[launch].first_arg};
}

#endif
