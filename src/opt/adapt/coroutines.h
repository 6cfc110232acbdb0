/* Joins kernels that talk through channels (see ir/channel.h) into one, in which they take turns.
 *
 * Its parameters are, for each kernel, its own and then the address of its state. A state starts as
 * zeroes and begins with a CoroutineHead. The joined kernel returns when none can go on, or some
 * time after one has ended, and may be launched again, with other partners too. */
#ifndef TROIKA_OPT_ADAPT_COROUTINES_H
#define TROIKA_OPT_ADAPT_COROUTINES_H

#include "ir/ir.h"

enum { COROUTINE_FINISHED = -1 };

typedef struct CoroutineHead {
    int32_t resumes_at; /* 0 at first, and COROUTINE_FINISHED at last */
    int32_t writes, line, unused;
    uint64_t channel; /* that it waits for; 0 if it only polls */
} CoroutineHead;

/* Fills one size for each kernel. NULL on failure. */
IrModule *coroutines_join(Arena *arena, const IrModule *const *linked, int count,
                          int64_t *state_bytes, Error *err);

#endif
