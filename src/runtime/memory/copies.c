/* Copies to, from and within a device's memory.
 *
 * A copy overtakes delayed launches that do not use its buffers. The bytes of a small upload are
 * also cached on the host, so that the runtime can read them without waiting for the device. */
#include "base/clock.h"
#include "runtime/across/delay.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_CACHED_BYTES = 256 << 10, /* a larger upload is hardly a struct of sizes and pointers */
    LONG_COPY_BYTES = 1 << 20,     /* a GPU should have work to do during a copy this long */
};

static Buffer *buffer_holding(const Queue *q, DevPtr address)
{
    return (Buffer *)spans_holding(q->buffers, address);
}

static void *host_pointer(DevPtr address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static void mark_defined(const Queue *q, DevPtr address, size_t size_bytes)
{
    Buffer *buffer = queue_options(q)->check ? buffer_holding(q, address) : NULL;
    if (!buffer || !buffer->undefined) return;
    if (size_bytes > buffer->span.end - address) size_bytes = buffer->span.end - address;
    if (size_bytes == span_bytes(&buffer->span)) {
        free(buffer->undefined);
        buffer->undefined = NULL;
    } else {
        memset(buffer->undefined + (address - buffer->span.start), 0, size_bytes);
    }
}

/* A copy to the device may still be running when this returns, unless it is timed or the program
 * knows the buffer's address and so could notice. */
static bool start_copy(Queue *q, Copy *copy, bool is_timed, Error *err)
{
    DevQueue *stream = q->stream;
    if (!stream->phase) return q->device->ops->copy(stream, copy, err);
    Buffer *buffer = buffer_holding(q, copy->dev);
    bool is_hidden_from_program = buffer && !buffer->has_escaped;
    if (is_hidden_from_program) {
        uint64_t used = buffer->used_in_phase;
        copy->idle_phases =
            stream->phase - (used > q->all_used_in_phase ? used : q->all_used_in_phase);
    }
    uint64_t phase = stream->phase;
    if (!q->device->ops->copy(stream, copy, err)) return false;

    /* Copies that end a phase keep their order among themselves. */
    if (buffer && stream->phase == phase && copy->kind != COPY_OUT) buffer->used_in_phase = phase;
    Buffer *source = copy->kind == COPY_WITHIN ? buffer_holding(q, copy->source) : NULL;
    if (source) source->used_in_phase = phase;
    return copy->kind != COPY_IN || (is_hidden_from_program && !is_timed) || dev_wait(stream, err);
}

/* A spilled buffer is in host memory, so this turns it into the host's side of the copy. */
static bool route_copy(Queue *q, Copy copy, bool is_timed, Error *err)
{
    const Buffer *to = q->spilled_count ? buffer_holding(q, copy.dev) : NULL;
    const Buffer *from =
        q->spilled_count && copy.kind == COPY_WITHIN ? buffer_holding(q, copy.source) : NULL;
    if (from && from->is_spilled)
        copy = (Copy){COPY_IN, copy.dev, 0, host_pointer(copy.source), copy.size_bytes};
    if (!to || !to->is_spilled) return start_copy(q, &copy, is_timed, err);
    if (copy.kind == COPY_WITHIN)
        return start_copy(
            q, &(Copy){COPY_OUT, copy.source, 0, host_pointer(copy.dev), copy.size_bytes}, is_timed,
            err);
    memmove(copy.kind == COPY_IN ? host_pointer(copy.dev) : copy.host,
            copy.kind == COPY_IN ? copy.host : host_pointer(copy.dev), copy.size_bytes);
    return true;
}

/* The cache of the buffer at this address, or NULL if it cannot be used. While the window is being
 * flushed, the caches already describe the state after its last launch. */
static CachedBytes *cache_of(const Queue *q, DevPtr address)
{
    Buffer *buffer = buffer_holding(q, address);
    bool may_cache = buffer && !buffer->has_escaped && options_allow_fusion(queue_options(q)) &&
                     !queue_can_use_host_memory(q) && !delay_is_flushing(q);
    return may_cache ? &buffer->cached : NULL;
}

static void cache_bytes(const Queue *q, DevPtr address, const void *host, size_t size_bytes)
{
    CachedBytes *cache = cache_of(q, address);
    void *bytes = cache ? realloc(cache->bytes, size_bytes) : NULL;
    if (bytes)
        *cache = (CachedBytes){address, size_bytes, q->epoch, memcpy(bytes, host, size_bytes)};
}

static bool must_follow_launches(const Queue *q, const Buffer *buffer, const Copy *copy)
{
    const Buffer *source = copy->kind == COPY_WITHIN ? buffer_holding(q, copy->source) : buffer;
    if (!buffer || !source)
        return !(copy->dev == (uintptr_t)copy->host && queue_can_use_host_memory(q));
    bool keeps_device_waiting =
        q->device->limits.execution == IR_LOCKSTEP && copy->size_bytes >= LONG_COPY_BYTES;
    return source->is_delayed_output || (copy->kind != COPY_OUT && buffer->window_number) ||
           keeps_device_waiting;
}

static bool transfer(Queue *q, Copy *copy, Site *site, Error *err)
{
    if (!copy->size_bytes) return true;
    Buffer *buffer = buffer_holding(q, copy->dev);
    bool must_flush =
        delay_has_failed(q) || (delay_is_holding(q) && must_follow_launches(q, buffer, copy));
    if (must_flush && !delay_flush(q, err)) return false;
    if (buffer && copy->kind != COPY_OUT) buffer_invalidate_cached(buffer);
    if (copy->kind == COPY_IN && copy->size_bytes <= MOST_CACHED_BYTES)
        cache_bytes(q, copy->dev, copy->host, copy->size_bytes);
    double start = site ? events_start(site) : 0;
    bool is_same_memory = copy->dev == (uintptr_t)copy->host && queue_can_use_host_memory(q);
    if (!is_same_memory && !route_copy(q, *copy, site, err)) return false;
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

bool queue_read_cached(const Queue *q, void *host, DevPtr from, size_t size_bytes)
{
    const CachedBytes *cache = cache_of(q, from);
    if (!cache || !cache->bytes || cache->epoch != q->epoch || from < cache->address ||
        from + size_bytes > cache->address + cache->size_bytes)
        return false;
    memcpy(host, (const char *)cache->bytes + (from - cache->address), size_bytes);
    return true;
}

bool queue_read_and_cache(Queue *q, void *host, DevPtr from, size_t size_bytes, Error *err)
{
    if (!queue_read(q, host, from, size_bytes, NULL, err)) return false;
    cache_bytes(q, from, host, size_bytes);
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
