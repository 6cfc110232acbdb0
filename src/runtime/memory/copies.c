/* Copies. One goes ahead of delayed launches that it does not concern, and a small upload is kept,
 * so that the runtime can look at it without waiting for the device. */
#include "base/clock.h"
#include "runtime/across/delay.h"

#include <stdlib.h>
#include <string.h>

enum {
    REMEMBERED_BYTES = 256 << 10, /* a larger upload holds no struct of sizes and pointers */
    LONG_COPY_BYTES = 1 << 20,    /* during which the device should have work */
};

static Buffer *holder(const Queue *q, DevPtr address)
{
    return (Buffer *)spans_holding(q->buffers, address);
}

static void *in_host(DevPtr address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static void mark_defined(const Queue *q, DevPtr address, size_t size_bytes)
{
    Buffer *buffer = queue_options(q)->check ? (Buffer *)spans_holding(q->buffers, address) : NULL;
    if (!buffer || !buffer->undefined) return;
    if (size_bytes > buffer->span.end - address) size_bytes = buffer->span.end - address;
    if (size_bytes == span_bytes(&buffer->span)) {
        free(buffer->undefined);
        buffer->undefined = NULL;
    } else {
        memset(buffer->undefined + (address - buffer->span.start), 0, size_bytes);
    }
}

/* A copy into the device may be under way when this returns, unless somebody could tell. */
static bool start_copy(Queue *q, Copy *copy, bool is_timed, Error *err)
{
    DevQueue *stream = q->stream;
    if (!stream->phase) return q->device->ops->copy(stream, copy, err);
    Buffer *buffer = (Buffer *)spans_holding(q->buffers, copy->dev);
    bool is_ours_alone = buffer && !buffer->has_escaped;
    if (is_ours_alone) {
        uint64_t used = buffer->used_in_phase;
        copy->idle_phases =
            stream->phase - (used > q->all_used_in_phase ? used : q->all_used_in_phase);
    }
    uint64_t phase = stream->phase;
    if (!q->device->ops->copy(stream, copy, err)) return false;

    /* Copies that end a phase keep their order among themselves. */
    if (buffer && stream->phase == phase && copy->kind != COPY_OUT) buffer->used_in_phase = phase;
    Buffer *source =
        copy->kind == COPY_WITHIN ? (Buffer *)spans_holding(q->buffers, copy->source) : NULL;
    if (source) source->used_in_phase = phase;
    return copy->kind != COPY_IN || (is_ours_alone && !is_timed) || dev_wait(stream, err);
}

/* A spilled buffer is the host's side of a copy. */
static bool route_copy(Queue *q, Copy copy, bool is_timed, Error *err)
{
    const Buffer *to = q->spilled_count ? holder(q, copy.dev) : NULL;
    const Buffer *from =
        q->spilled_count && copy.kind == COPY_WITHIN ? holder(q, copy.source) : NULL;
    if (from && from->is_spilled)
        copy = (Copy){COPY_IN, copy.dev, 0, in_host(copy.source), copy.size_bytes};
    if (!to || !to->is_spilled) return start_copy(q, &copy, is_timed, err);
    if (copy.kind == COPY_WITHIN)
        return start_copy(q, &(Copy){COPY_OUT, copy.source, 0, in_host(copy.dev), copy.size_bytes},
                          is_timed, err);
    memmove(copy.kind == COPY_IN ? in_host(copy.dev) : copy.host,
            copy.kind == COPY_IN ? copy.host : in_host(copy.dev), copy.size_bytes);
    return true;
}

/* While delayed launches run, what is known about a buffer is already that of the time after. */
static Upload *known_bytes(const Queue *q, DevPtr address)
{
    Buffer *buffer = holder(q, address);
    bool is_watched = buffer && !buffer->has_escaped && options_work_across(queue_options(q)) &&
                      !queue_can_borrow(q) && !delay_is_flushing(q);
    return is_watched ? &buffer->upload : NULL;
}

static void remember(const Queue *q, DevPtr address, const void *host, size_t size_bytes)
{
    Upload *known = known_bytes(q, address);
    void *bytes = known ? realloc(known->bytes, size_bytes) : NULL;
    if (bytes) *known = (Upload){address, size_bytes, q->epoch, memcpy(bytes, host, size_bytes)};
}

static bool must_follow_launches(const Queue *q, const Buffer *buffer, const Copy *copy)
{
    const Buffer *source = copy->kind == COPY_WITHIN ? holder(q, copy->source) : buffer;
    if (!buffer || !source) return !(copy->dev == (uintptr_t)copy->host && queue_can_borrow(q));
    bool keeps_device_waiting =
        q->device->limits.execution == IR_LOCKSTEP && copy->size_bytes >= LONG_COPY_BYTES;
    return source->is_delayed_output || (copy->kind != COPY_OUT && buffer->delayed_as) ||
           keeps_device_waiting;
}

static bool transfer(Queue *q, Copy *copy, Site *site, Error *err)
{
    if (!copy->size_bytes) return true;
    Buffer *buffer = holder(q, copy->dev);
    if (delay_is_holding(q) && must_follow_launches(q, buffer, copy) && !delay_flush(q, err))
        return false;
    if (buffer && copy->kind != COPY_OUT) buffer_forget_upload(buffer);
    if (copy->kind == COPY_IN && copy->size_bytes <= REMEMBERED_BYTES)
        remember(q, copy->dev, copy->host, copy->size_bytes);
    double start = site ? events_start(site) : 0;
    bool is_lent = copy->dev == (uintptr_t)copy->host && queue_can_borrow(q);
    if (!is_lent && !route_copy(q, *copy, site, err)) return false;
    if (copy->kind != COPY_OUT) mark_defined(q, copy->dev, copy->size_bytes);
    if (site)
        events_record(site, copy->kind == COPY_IN ? EVENT_TO_DEVICE : EVENT_FROM_DEVICE, start,
                      (Tally){1, copy->size_bytes, .seconds = clock_seconds() - start});
    return true;
}

bool queue_write(Queue *q, DevPtr to, const void *host, size_t size_bytes, Site *site, Error *err)
{
    return transfer(q, &(Copy){COPY_IN, to, 0, (void *)host, size_bytes}, site, err);
}

bool queue_read(Queue *q, void *host, DevPtr from, size_t size_bytes, Site *site, Error *err)
{
    return transfer(q, &(Copy){COPY_OUT, from, 0, host, size_bytes}, site, err);
}

bool queue_recall(const Queue *q, void *host, DevPtr from, size_t size_bytes)
{
    const Upload *known = known_bytes(q, from);
    if (!known || !known->bytes || known->epoch != q->epoch || from < known->address ||
        from + size_bytes > known->address + known->size_bytes)
        return false;
    memcpy(host, (const char *)known->bytes + (from - known->address), size_bytes);
    return true;
}

bool queue_read_and_remember(Queue *q, void *host, DevPtr from, size_t size_bytes, Error *err)
{
    if (!queue_read(q, host, from, size_bytes, NULL, err)) return false;
    remember(q, from, host, size_bytes);
    return true;
}

bool queue_fill(Queue *q, DevPtr to, uint8_t byte, size_t size_bytes, Error *err)
{
    return transfer(q, &(Copy){COPY_FILL, to, byte, NULL, size_bytes}, NULL, err);
}

bool queue_copy(Queue *q, DevPtr to, DevPtr from, size_t size_bytes, Error *err)
{
    return transfer(q, &(Copy){COPY_WITHIN, to, from, NULL, size_bytes}, NULL, err);
}
