/* Lets work wait, or run on, after the construct that queued it has returned, where no program
 * could tell. Waiting for a small kernel costs twice as much as launching it.
 *
 * Data is safe, since all copies go through the same queue. Timers are safe, since `troika cc`
 * links in hooks by which reading a clock waits for the device; if any loaded object could read a
 * clock or a cycle counter without them, everything is waited for. kernel_may_finish_later has the
 * conditions on a launch.
 */
#ifndef TROIKA_API_OPENMP_CLOCKS_H
#define TROIKA_API_OPENMP_CLOCKS_H

#include "api/openmp/entry.h"

/* Whether every clock that the program can read waits for the device. */
bool clocks_all_wait(void);

/* Ends a construct, under the session's lock: waits for the queue unless it may run on. */
bool clocks_finish_construct(Queue *q, bool may_run_on, Error *err);

/* For the hooks. */
__attribute__((visibility("default"))) void troika_await(void);

#endif
