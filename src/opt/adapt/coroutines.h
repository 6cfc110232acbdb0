/* Joins kernels that communicate through channels (see ir/channel.h) into one kernel, in which they
 * take turns as coroutines.
 *
 * For each kernel, the joined kernel takes that kernel's parameters and then the address of its
 * state. A state starts as zeroes and begins with a CoroutineHead. The joined kernel returns when
 * no coroutine can go on, or some time after one has ended. A later launch resumes from the states,
 * and may join a kernel with different partners. */
#ifndef TROIKA_OPT_ADAPT_COROUTINES_H
#define TROIKA_OPT_ADAPT_COROUTINES_H

#include "ir/ir.h"

enum { COROUTINE_FINISHED = -1 };

typedef struct CoroutineHead {
    /* 0 at the start, then the number of a wait, and finally COROUTINE_FINISHED. */
    int32_t resumes_at;

    /* Whether the wait at which it stopped is for writing, and its line in the source. */
    int32_t writes, line, unused;
    uint64_t channel; /* the address of the channel that it waits for; 0 if it only polls */
} CoroutineHead;

/* Writes the size of each kernel's state to `state_bytes`. Returns NULL on failure. */
IrModule *coroutines_join(Arena *arena, const IrModule *const *linked, int count,
                          int64_t *state_bytes, Error *err);

#endif
