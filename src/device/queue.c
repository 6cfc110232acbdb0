/* Queues and events for every device. A device that has finished its work when each call returns
 * need not implement them: its queues are all equivalent, and its events have always passed. */
#include "device/device.h"

bool dev_write(DevQueue *q, DevPtr to, const void *host, size_t size_bytes, Error *err)
{
    Copy c = {.kind = COPY_IN, .dev = to, .host = (void *)host, .size_bytes = size_bytes};
    return size_bytes == 0 || q->device->ops->copy(q, &c, err);
}

bool dev_read(DevQueue *q, void *host, DevPtr from, size_t size_bytes, Error *err)
{
    Copy c = {.kind = COPY_OUT, .dev = from, .host = host, .size_bytes = size_bytes};
    return size_bytes == 0 || q->device->ops->copy(q, &c, err);
}

bool dev_wait(DevQueue *q, Error *err)
{
    return !q->device->ops->wait || q->device->ops->wait(q, err);
}

bool dev_queue_open(Device *d, DevQueue *q, Error *err)
{
    *q = (DevQueue){d};
    return !d->ops->queues || d->ops->queues->open(q, err);
}

void dev_queue_close(DevQueue *q)
{
    if (q->device->ops->queues) q->device->ops->queues->close(q);
}

bool dev_queue_record(DevQueue *q, DevEvent **out, Error *err)
{
    const QueueOps *ops = q->device->ops->queues;
    *out = NULL;
    return ops ? ops->record(q, out, err) : dev_wait(q, err);
}

bool dev_queue_follow(DevQueue *q, DevEvent *event, Error *err)
{
    const QueueOps *ops = q->device->ops->queues;
    return !event || !ops || ops->follow(q, event, err);
}

bool dev_event_poll(Device *d, DevEvent *event, bool *has_passed, Error *err)
{
    *has_passed = true;
    return !event || !d->ops->queues || d->ops->queues->poll(d, event, has_passed, err);
}

bool dev_event_await(Device *d, DevEvent *event, Error *err)
{
    return !event || !d->ops->queues || d->ops->queues->await(d, event, err);
}

void dev_event_free(Device *d, DevEvent *event)
{
    if (event && d->ops->queues) d->ops->queues->free_event(d, event);
}
