/* Allocates and frees a queue's buffers.
 *
 * A freed buffer is kept as a "spare" for the next request of about its size. A region in a loop
 * asks for much the same sizes each time, and a GPU's allocator or fresh pages cost far more than a
 * small kernel. */
#include "runtime/across/delay.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_SPARES = 128,

    /* Spares get at most 1/8 of the device's memory, since other libraries need the rest. */
    SPARE_DIVISOR = 8,

    DEFAULT_SPARE_BYTES = 1 << 30, /* their limit if the size of that memory is not known */
    OUT_OF_CORE_DIVISOR = 4, /* 1/4 of TROIKA_MEMORY_LIMIT stays free for out-of-core slices */
    SIZES_PER_DOUBLING = 8,
    LARGE_BYTES = 1 << 20,
};

/* The interpreter and the FPGA's simulator report accesses outside an allocation, or after its
 * release. Reusing buffers would hide those, so only the CPU and GPUs keep spares. The members of a
 * multi-device keep their own. */
static bool keeps_spares(const Queue *q)
{
    IrExecution execution = q->device->limits.execution;
    return !q->multi && (execution == IR_THREADS || execution == IR_LOCKSTEP);
}

static Buffer *unlink_spare(Queue *q, Buffer **link)
{
    Buffer *spare = *link;
    *link = spare->next_spare;
    q->spare_count--;
    q->spare_bytes -= spare->capacity_bytes;
    return spare;
}

/* Keeps the most recent spares that fit within the two limits, and releases the others. */
static void release_spares(Queue *q, int most, size_t most_bytes)
{
    if (q->spare_count <= most && q->spare_bytes <= most_bytes) return;
    for (Buffer **link = &q->spares; *link;) {
        if (most > 0 && (*link)->capacity_bytes <= most_bytes) {
            most--;
            most_bytes -= (*link)->capacity_bytes;
            link = &(*link)->next_spare;
        } else {
            Buffer *spare = unlink_spare(q, link);
            q->device->ops->release(q->device, spare->allocation);
            q->allocated_bytes -= spare->capacity_bytes;
            free(spare);
        }
    }
}

void queue_release_spares(Queue *q)
{
    release_spares(q, 0, 0);
}

/* The first large spare that a kernel may still be using is skipped. A loop of regions then
 * alternates between two buffers, and can fill one while the kernel works on the other. */
static Buffer *take_spare(Queue *q, size_t capacity_bytes)
{
    uint64_t phase = capacity_bytes >= LARGE_BYTES ? q->stream->phase : 0;
    for (Buffer **link = &q->spares; *link; link = &(*link)->next_spare) {
        if ((*link)->capacity_bytes != capacity_bytes) continue;
        if (!phase || (*link)->used_in_phase != phase) return unlink_spare(q, link);
        phase = 0;
    }
    return NULL;
}

/* Rounds up to one of a few sizes for each power of two, so that a request whose length changes a
 * little still finds a spare. */
static size_t rounded_up(size_t size_bytes)
{
    size_t step = DEV_ALIGN_BYTES;
    while (step * 2 * SIZES_PER_DOUBLING <= size_bytes) step *= 2;
    return (size_bytes + step - 1) & ~(step - 1);
}

static Buffer *blank_buffer(Error *err)
{
    Buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer) error_coded(err, ERROR_HOST_MEMORY, "out of host memory");
    return buffer;
}

static size_t most_idle_bytes(const Queue *q)
{
    size_t memory_bytes = q->device->memory_bytes;
    return memory_bytes ? memory_bytes / SPARE_DIVISOR : DEFAULT_SPARE_BYTES;
}

static size_t limit_bytes(const Queue *q)
{
    return queue_options(q)->memory_limit && !q->multi ? (size_t)queue_options(q)->memory_limit
                                                       : SIZE_MAX;
}

static bool allocate_on_device(Queue *q, Buffer *buffer, size_t capacity_bytes, Error *err)
{
    if (capacity_bytes > limit_bytes(q) - q->allocated_bytes)
        return error_coded(err, ERROR_DEVICE_MEMORY,
                           "out of memory: %zu more bytes would pass TROIKA_MEMORY_LIMIT; raise it",
                           capacity_bytes);
    if (!q->device->ops->alloc(q->device, capacity_bytes, &buffer->allocation, err)) return false;
    q->allocated_bytes += buffer->capacity_bytes = capacity_bytes;
    return true;
}

/* If the allocation fails, this frees what delayed launches hold and the spares, and tries again
 * without rounding the size up. */
static Buffer *allocate(Queue *q, size_t capacity_bytes, size_t needed_bytes, Error *err)
{
    Buffer *buffer = blank_buffer(err);
    if (!buffer) return NULL;
    if (allocate_on_device(q, buffer, capacity_bytes, err)) return buffer;
    delay_flush_quietly(q);
    queue_release_spares(q);
    if (allocate_on_device(q, buffer, needed_bytes, err)) return buffer;
    free(buffer);
    return NULL;
}

static Buffer *register_buffer(Queue *q, Buffer *buffer, size_t size_bytes, size_t skew_bytes)
{
    buffer->has_escaped = buffer->is_discarded = buffer->is_released = false;
    buffer->span.start = buffer->allocation + skew_bytes;
    buffer->span.end = buffer->span.start + size_bytes;
    buffer->label = (Label){.origin = buffer->span.start};
    spans_add(&q->buffers, &buffer->span);
    return buffer;
}

Buffer *buffer_new(Queue *q, size_t size_bytes, size_t skew_bytes, Error *err)
{
    if (q->held_bytes > most_idle_bytes(q)) delay_flush_quietly(q);
    if (size_bytes > PTRDIFF_MAX / 2) {
        error_set(err, "no device has %zu bytes; is a length negative?", size_bytes);
        return NULL;
    }
    size_t needed_bytes = skew_bytes + size_bytes;
    size_t capacity_bytes = keeps_spares(q) ? rounded_up(needed_bytes) : needed_bytes;
    Buffer *buffer = take_spare(q, capacity_bytes);
    if (!buffer) buffer = allocate(q, capacity_bytes, needed_bytes, err);
    return buffer ? register_buffer(q, buffer, size_bytes, skew_bytes) : NULL;
}

Buffer *buffer_new_padded(Queue *q, size_t size_bytes, size_t spare_bytes, Error *err)
{
    if (q->device->limits.execution == IR_AS_WRITTEN || size_bytes > PTRDIFF_MAX) spare_bytes = 0;
    Buffer *buffer = buffer_new(q, size_bytes + spare_bytes, 0, err);
    if (!buffer) return NULL;
    spans_remove(&q->buffers, &buffer->span);
    return register_buffer(q, buffer, size_bytes, 0);
}

/* Buffers are not spilled under the check or the tuner, which work on copies of whole buffers. A
 * CPU has only host memory anyway, so it spills only under TROIKA_MEMORY_LIMIT. */
Buffer *buffer_new_or_spill(Queue *q, size_t size_bytes, size_t skew_bytes, Error *err)
{
    size_t limit = limit_bytes(q), used_bytes = queue_used_bytes(q);
    bool may_spill = !queue_options(q)->check && !options_tune_stores(queue_options(q)) &&
                     !q->multi && size_bytes <= PTRDIFF_MAX / 2 &&
                     (limit != SIZE_MAX || !q->device->ops->host_addressable);
    bool leaves_room = !may_spill || used_bytes + size_bytes <= limit - limit / OUT_OF_CORE_DIVISOR;
    Buffer *buffer = leaves_room ? buffer_new(q, size_bytes, skew_bytes, err) : NULL;
    if (buffer || !may_spill) return buffer;

    void *bytes;
    if (posix_memalign(&bytes, DEV_ALIGN_BYTES, skew_bytes + size_bytes) != 0) {
        error_coded(
            err, ERROR_HOST_MEMORY,
            "out of memory: neither %s nor the host can hold %zu more bytes; map less at a time",
            q->device->ops->name, size_bytes);
        return NULL;
    }
    if (!(buffer = blank_buffer(err))) {
        free(bytes);
        return NULL;
    }
    *buffer = (Buffer){.is_spilled = true, .allocation = (uintptr_t)bytes};
    q->spilled_count++;
    return register_buffer(q, buffer, size_bytes, skew_bytes);
}

void buffer_invalidate_cached(Buffer *buffer)
{
    if (!buffer->cached.address) return;
    free(buffer->cached.bytes);
    buffer->cached = (CachedBytes){0};
}

void buffer_free(Queue *q, Buffer *buffer)
{
    if (!buffer || !buffer->allocation) {
        if (buffer && buffer->has_escaped) spans_remove(&q->buffers, &buffer->span);
        free(buffer);
        return;
    }
    if (buffer->window_number) {
        buffer->is_discarded = buffer->is_released = true;
        q->held_bytes += buffer->capacity_bytes;
        return;
    }
    spans_remove(&q->buffers, &buffer->span);
    buffer_invalidate_cached(buffer);
    if (buffer->is_spilled) {
        q->spilled_count--;
        free((void *)(uintptr_t)buffer->allocation); // NOLINT(performance-no-int-to-ptr)
        free(buffer);
        return;
    }
    free(buffer->undefined);
    buffer->undefined = NULL;
    buffer->next_spare = q->spares;
    q->spares = buffer;
    q->spare_count++;
    q->spare_bytes += buffer->capacity_bytes;
    release_spares(q, keeps_spares(q) ? MOST_SPARES : 0, most_idle_bytes(q));
}

bool queue_can_use_host_memory(const Queue *q)
{
    return q->device->ops->host_addressable && q->device->limits.execution == IR_THREADS;
}

Buffer *buffer_wrap_host(void *host, size_t size_bytes, Error *err)
{
    Buffer *buffer = blank_buffer(err);
    if (buffer) buffer->span = (Span){(uintptr_t)host, (uintptr_t)host + size_bytes};
    return buffer;
}

Buffer *buffer_share_host(Queue *q, void *host, size_t size_bytes)
{
    Error ignored;

    if (spans_overlapping(q->buffers, (uintptr_t)host, (uintptr_t)host + size_bytes)) return NULL;
    Buffer *buffer = buffer_wrap_host(host, size_bytes, &ignored);
    if (!buffer) return NULL;
    buffer->has_escaped = true;
    buffer->label.origin = buffer->span.start;
    spans_add(&q->buffers, &buffer->span);
    return buffer;
}

Buffer *buffer_at(const Queue *q, DevPtr address)
{
    Span *span = spans_holding(q->buffers, address);
    return (Buffer *)(span || !address ? span : spans_holding(q->buffers, address - 1));
}

bool buffer_poison(Queue *q, Buffer *buffer, Error *err)
{
    if (!queue_options(q)->check) return true;
    size_t size_bytes = span_bytes(&buffer->span);
    buffer->undefined = malloc(size_bytes);
    if (!buffer->undefined)
        return error_coded(err, ERROR_HOST_MEMORY, "out of host memory for the check");
    memset(buffer->undefined, BUFFER_POISON, size_bytes); /* nonzero, so each flag is set too */
    return dev_write(q->stream, buffer->span.start, buffer->undefined, size_bytes, err);
}
