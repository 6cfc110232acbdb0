/* Opens and closes queues, and waits for them. Their buffers and copies are in memory/. */
#include "runtime/queue.h"

#include "runtime/across/delay.h"
#include "runtime/memory/device_heap.h"
#include "runtime/multi/multi_device.h"

void queue_open(Queue *q, Runtime *runtime, Device *device)
{
    *q = (Queue){runtime, device, &device->queue,
                 .multi = multi_is_open(device) ? device->state : NULL};
    for (int m = 0; q->multi && m < q->multi->count; m++) q->multi->members[m]->runtime = runtime;
}

void queue_close(Queue *q)
{
    delay_close(q);
    device_heap_release(q);
    queue_release_spares(q);
    dev_close(q->device);
}

static bool computes_on_host(const Queue *q)
{
    IrExecution execution = q->device->limits.execution;
    return (execution == IR_THREADS || execution == IR_AS_WRITTEN) &&
           (!q->multi || multi_is_uniform(q->multi));
}

bool queue_set_float_mode(Queue *q, FloatMode mode, Error *err)
{
    if (mode == q->float_mode || !computes_on_host(q)) return true;
    if (!queue_flush(q, err)) return false;
    q->float_mode = mode;
    for (int m = 0; q->multi && m < q->multi->count; m++) q->multi->members[m]->float_mode = mode;
    return true;
}

bool queue_flush(Queue *q, Error *err)
{
    bool ok = delay_flush(q, err);
    for (int m = 0; ok && q->multi && m < q->multi->count; m++)
        ok = delay_flush(q->multi->members[m], err);
    return ok;
}

bool queue_finish(Queue *q, Error *err)
{
    return delay_flush(q, err) && dev_wait(q->stream, err);
}
