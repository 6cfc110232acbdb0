/* Lets a construct return while its work is still delayed or running, provided that the program
 * cannot tell. This matters because waiting for a small kernel costs twice as much as launching it.
 *
 * Data stays right, since all copies go through the same queue. Timings stay right, since `troika
 * cc` links in hooks that make every clock wait for the device. If any loaded object could read a
 * clock or a cycle counter without a hook, every construct waits. kernel_may_finish_later has the
 * conditions that a launch must meet. */
#ifndef TROIKA_API_OPENMP_CLOCKS_H
#define TROIKA_API_OPENMP_CLOCKS_H

#include "api/openmp/entry.h"

/* Whether every clock that the program can read waits for the device. */
bool clocks_all_wait(void);

/* Ends a construct, under the session's lock. It waits for the queue, unless `may_run_on` is set
 * and the clocks will do the waiting. */
bool clocks_finish_construct(Queue *q, bool may_run_on, Error *err);

/* The clock hooks in src/hooks call this to wait for the work that is still running. */
__attribute__((visibility("default"))) void troika_await(void);

#endif
