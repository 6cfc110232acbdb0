/* Several devices as one: TROIKA_DEVICE=cuda+cpu.
 *
 * The team has addresses of its own. Each member keeps a replica of the buffers that it has used,
 * and bytes move only when a member needs some that it does not hold. */
#ifndef TROIKA_RUNTIME_MULTI_MULTI_DEVICE_H
#define TROIKA_RUNTIME_MULTI_MULTI_DEVICE_H

#include "base/thread_pool.h"
#include "runtime/across/kernel_analysis.h"

enum { MOST_MEMBERS = 16 };

typedef struct MultiDevice {
    Arena *arena;
    DeviceOps ops;
    Queue *members[MOST_MEMBERS];
    int count;
    int lead; /* the member that is likely to be the fastest */
    Span *allocations;
    Pool *pool;
} MultiDevice;

/* The device's state is its Team. */
bool multi_open(const char *names, Device **out, Error *err);
bool multi_is_open(const Device *device);

/* Whether all members take kernels in the same form. */
bool multi_is_uniform(const MultiDevice *multi);

/* A guess at a member's speed, in proportion to the others'. */
double multi_guess_speed(const MultiDevice *multi, int member);

/* Waits for the call only if `cost` is not NULL. The kernel's site is told of each member's part.
 */
bool multi_run(const Call *call, Cost *cost, Error *err);

/* Likewise for calls that do not depend on each other. */
bool multi_run_together(const Call *calls, int count, Error *err);

/* As kernel_request_code, for each member that would take part in the call. */
bool multi_request_code(const Call *call, Error *err);

#endif
