/* The threads that run kernels. They are troika's own: the host's OpenMP runtime would run a region
 * that starts inside one of its threads serially, and hangs after a fork. */
#ifndef TROIKA_BASE_THREAD_POOL_H
#define TROIKA_BASE_THREAD_POOL_H

#include "base/error.h"

#include <sched.h>
#include <stdint.h>

typedef struct Pool Pool;
typedef void PoolWork(void *context, int64_t first, int64_t end);

/* `threads` counts the caller of pool_run. The others start on first use, and run on `cores`. */
Pool *pool_new(int threads, const cpu_set_t *cores);
void pool_free(Pool *pool);

/* Calls `work` on ranges that together make 0 up to `count`, and returns when all are done. */
void pool_run(Pool *pool, int64_t count, PoolWork *work, void *context);

/* memmove, on all the threads where that is worth it. */
void pool_copy(Pool *pool, void *to, const void *from, size_t size_bytes);

#endif
