/* Delays launches until something could observe their effects, so that they can be optimised
 * together. The delayed launches of a queue are its window.
 *
 * A launch is delayed only if its kernel is self-contained (see launch/kernel.h) and the program
 * can reach its buffers only through the queue. Any other use of the device first flushes the
 * window, which runs its launches. A copy can skip that if it does not concern their buffers. */
#ifndef TROIKA_RUNTIME_ACROSS_DELAY_H
#define TROIKA_RUNTIME_ACROSS_DELAY_H

#include "opt/across/window.h"
#include "runtime/across/kernel_analysis.h"

enum { MOST_DELAYED = 60 }; /* divisible by most short cycles of launches, so that windows repeat */

typedef struct Delayed {
    Kernel *kernel;
    KernelAnalysis *analysis; /* NULL if the kernel was not worth analysing */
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
    bool may_lack_code; /* a launch has joined it without being compiled first */

    struct WindowPlan *plans; /* the plans of earlier windows, the most recently used first */
    struct FusedKernel *fused;
    Strings explained; /* digests of the fused kernels already explained for imagined devices */
    double tuning_seconds;
    Error *failure; /* an error from a flush that had no caller to report it to */
} Delay;

/* Adds the call to the window if it can be delayed, and sets *is_delayed to say so. The caller must
 * be free to return to the program before the call has run. */
bool delay_launch(const Call *call, bool *is_delayed, Error *err);

bool delay_flush(Queue *q, Error *err);

/* For a caller whose own failures may be ignored. If a launch fails, the next flush or copy says
 * so. */
void delay_flush_quietly(Queue *q);

/* Call this before closing a kernel. If a window has used it, this finishes the queue's work and
 * drops all window plans. */
void delay_forget(Kernel *kernel);

/* Call this before closing a queue. */
void delay_close(Queue *q);

static inline bool delay_is_holding(const Queue *q)
{
    return q->delay && q->delay->count && !q->delay->is_flushing;
}

static inline bool delay_has_failed(const Queue *q)
{
    return q->delay && q->delay->failure;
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
