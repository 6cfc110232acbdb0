/* A multi-device makes several devices, its members, act as one: TROIKA_DEVICE=cuda+cpu.
 *
 * The multi-device has an address space of its own. Each member keeps a replica of the buffers that
 * it has used, and bytes move only when a member needs some that it does not hold. */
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

/* `names` are joined by '+'. The `state` of the new device is its MultiDevice. */
bool multi_open(const char *names, Device **out, Error *err);
bool multi_is_open(const Device *device);

/* Whether all members are devices of the same kind. */
bool multi_is_uniform(const MultiDevice *multi);

/* A guess at a member's speed, which has meaning only relative to the other members'. */
double multi_guess_speed(const MultiDevice *multi, int member);

/* Runs a call on the members. It is sure to wait for the call only if `cost` is not NULL. Each
 * member's part is recorded under the kernel's place in the source. */
bool multi_run(const Call *call, Cost *cost, Error *err);

/* Runs several calls that do not depend on each other. */
bool multi_run_together(const Call *calls, int count, Error *err);

/* Does what kernel_request_code does, for each member that would take part in the call. */
bool multi_request_code(const Call *call, Error *err);

#endif
