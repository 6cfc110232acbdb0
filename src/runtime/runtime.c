/* Opens and closes a runtime, and keeps its list of queues. */
#include "runtime/runtime.h"

#include "base/clock.h"
#include "runtime/compile/preload.h"
#include "runtime/device_choice.h"
#include "runtime/multi/multi_device.h"

#include <stdlib.h>

bool runtime_open(Runtime *runtime, RunOptions options, Error *err)
{
    runtime->options = options;
    runtime->tuning.start = clock_seconds();
    pthread_mutex_init(&runtime->races.mutex, NULL);
    return events_open(&runtime->options, &runtime->events, err);
}

void runtime_close(Runtime *runtime)
{
    assert(!runtime->wanted_builds && !runtime->running_builds);
    preload_close(runtime->preload);
    for (Queue *q; (q = runtime->queues); free(q)) {
        runtime->queues = q->next;
        queue_close(q);
    }
    events_close(runtime->events);
    arena_free(runtime->races.arena);
    pthread_mutex_destroy(&runtime->races.mutex);
    *runtime = (Runtime){0};
}

/* Takes the device. */
static Queue *add_queue(Runtime *runtime, Device *device, Error *err)
{
    Queue *q = malloc(sizeof *q);
    if (!q) {
        error_coded(err, ERROR_HOST_MEMORY, "out of host memory while opening %s",
                    device->ops->name);
        dev_close(device);
        return NULL;
    }
    queue_open(q, runtime, device);
    q->next = runtime->queues;
    return runtime->queues = q;
}

Queue *runtime_default_queue(Runtime *runtime, Error *err)
{
    Device *device;
    if (!runtime->default_queue && device_choice_open(&device, err))
        runtime->default_queue = add_queue(runtime, device, err);
    return runtime->default_queue;
}

Queue *runtime_queue_of(Runtime *runtime, const DeviceOps *kind, Error *err)
{
    for (Queue *q = runtime->queues; q; q = q->next)
        if (q->device->kind == kind) return q;
    Device *device;
    return dev_open(kind->name, &device, err) ? add_queue(runtime, device, err) : NULL;
}

void runtime_after_fork(Runtime *runtime)
{
    for (Queue *q = runtime->queues; q; q = q->next) {
        dev_after_fork(q->device);
        for (int m = 0; q->multi && m < q->multi->count; m++)
            dev_after_fork(q->multi->members[m]->device);
    }
}
