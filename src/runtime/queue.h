/* The runtime's view of one open device: its buffers, and its in-order queue of copies and
 * launches.
 *
 * Some functions take a Site, which is the place in the source that the reports charge for the work
 * (see reports/events.h). If it is NULL, the work is not counted. */
#ifndef TROIKA_RUNTIME_QUEUE_H
#define TROIKA_RUNTIME_QUEUE_H

#include "base/float_mode.h"
#include "runtime/memory/spans.h"
#include "runtime/runtime.h"

/* Describes what a buffer holds, for the check and for messages. Any member may be missing. */
typedef struct Label {
    const char *name;
    const char *layout; /* the type of the object at `origin`; see memory/layout.h */

    /* The object's start, which is below the buffer if that holds a section from the middle of an
     * array. */
    DevPtr origin;

    void *home;      /* for a global: the address of the buffer's first byte in host code */
    bool is_private; /* the program never sees what a kernel leaves in it */
    void *owner;     /* the OpenMP mapping that the buffer belongs to */
} Label;

/* A host copy of the bytes of the latest small transfer into or out of a buffer. It is valid until
 * something else writes to the buffer, or the queue's epoch changes. */
typedef struct CachedBytes {
    DevPtr address;
    size_t size_bytes;
    uint64_t epoch;
    void *bytes;
} CachedBytes;

typedef struct Buffer {
    Span span; /* device addresses */
    Label label;

    /* Under TROIKA_CHECK, a flag for each byte that has never been written; NULL if there are no
     * such bytes. They hold BUFFER_POISON. */
    uint8_t *undefined;

    bool has_escaped; /* the program knows its address, and may access it without the runtime */
    uint64_t used_in_phase; /* the last phase of the DevQueue in which work used it */

    CachedBytes cached;

    int window_number; /* its number in the window of delayed launches, from 1; or 0 */
    bool is_delayed_output;
    bool is_discarded; /* nothing will read its contents again */
    bool is_released;  /* it will be freed once the delayed launches have run */

    bool is_spilled; /* the device had no room, so it is in host memory; see across/out_of_core.h */
    DevPtr allocation; /* 0 if the buffer wraps the program's own host memory */
    size_t capacity_bytes;
    struct Buffer *next_spare;
} Buffer;

enum { BUFFER_POISON = 0xc1 }; /* as a number of any type, this is neither small nor a NaN */

/* See memory/device_heap.h. */
typedef struct DeviceHeap {
    size_t size_bytes;      /* 0 until it is chosen */
    Buffer *memory, *state; /* NULL until a kernel needs them */
} DeviceHeap;

typedef struct Queue {
    Runtime *runtime;
    Device *device;
    DevQueue *stream; /* the device's queue that takes the work */
    Span *buffers;
    Buffer *spares; /* freed buffers that are kept for reuse, the latest first */
    size_t spare_bytes;
    int spare_count, spilled_count;

    /* All that is allocated, and the part that is freed but still needed by delayed launches. */
    size_t allocated_bytes, held_bytes;

    uint64_t epoch;             /* incremented when a kernel may have written to any buffer */
    uint64_t all_used_in_phase; /* the last phase with a kernel that may access any buffer */
    bool has_stray_pointers; /* a pointer argument has led to a buffer that it did not point into */
    FloatMode float_mode;    /* applies to all its launches, including delayed ones */
    struct Delay *delay;     /* NULL until a launch has been delayed */
    struct MultiDevice *multi; /* NULL unless the device is a multi-device */
    DeviceHeap heap;
    struct Queue *next;
} Queue;

/* The queue takes the device. Before closing a queue, close all its kernels and free its
 * buffers. */
void queue_open(Queue *q, Runtime *runtime, Device *device);
void queue_close(Queue *q);

static inline const RunOptions *queue_options(const Queue *q)
{
    return &q->runtime->options;
}

/* How much memory the program may count on: the user's limit if there is one, or else the device's
 * size, or a guess if the device does not know it. */
static inline size_t queue_memory_bytes(const Queue *q)
{
    enum { USUAL_MEMORY_BYTES = 1 << 30 };
    if (queue_options(q)->memory_limit) return (size_t)queue_options(q)->memory_limit;
    return q->device->memory_bytes ? q->device->memory_bytes : USUAL_MEMORY_BYTES;
}

/* Leaves out what the program has freed but spares or delayed launches still hold. */
static inline size_t queue_used_bytes(const Queue *q)
{
    return q->allocated_bytes - q->spare_bytes - q->held_bytes;
}

/* The site at which this queue's work for that place is counted; see events_site. */
static inline Site *queue_site(const Queue *q, Place place, const char *name)
{
    return events_site(q->runtime->events, place, name, q->device);
}

/* Sets the floating-point mode of later launches, if the host's processor runs them. Other devices
 * have only the default mode, and ignore this. */
bool queue_set_float_mode(Queue *q, FloatMode mode, Error *err);

/* The buffer starts `skew_bytes` after a multiple of DEV_ALIGN_BYTES. NULL on failure. */
Buffer *buffer_new(Queue *q, size_t size_bytes, size_t skew_bytes, Error *err);
void buffer_free(Queue *q, Buffer *buffer); /* accepts NULL */

/* Like buffer_new, but followed by padding that no other buffer gets. This is for programs whose
 * last work-items run past the end of a buffer. */
Buffer *buffer_new_padded(Queue *q, size_t size_bytes, size_t spare_bytes, Error *err);

/* Like buffer_new, but if the device has no room, the buffer is spilled to host memory. */
Buffer *buffer_new_or_spill(Queue *q, size_t size_bytes, size_t skew_bytes, Error *err);

void buffer_invalidate_cached(Buffer *buffer);

/* Returns the memory of the spare buffers to the device. */
void queue_release_spares(Queue *q);

/* The first says whether kernels can work directly on host memory. The second wraps such memory as
 * a buffer, for a caller that knows that the program could not tell it from a copy. A copy between
 * the buffer and the memory that it wraps is counted in the reports, but moves nothing. */
bool queue_can_use_host_memory(const Queue *q);
Buffer *buffer_wrap_host(void *host, size_t size_bytes, Error *err);

/* Wraps host memory that the program shares with its kernels, and adds the buffer to the queue's
 * set so that buffer_at finds it. Returns NULL if it overlaps another buffer. */
Buffer *buffer_share_host(Queue *q, void *host, size_t size_bytes);

/* The buffer that holds the address, or that ends at it; or NULL. */
Buffer *buffer_at(const Queue *q, DevPtr address);

/* Under TROIKA_CHECK, marks all of a new buffer as undefined and fills it with BUFFER_POISON. */
bool buffer_poison(Queue *q, Buffer *buffer, Error *err);

/* Makes a launch argument of a pointer into `buffer`, which is NULL if the buffer is not known. */
static inline IrArg buffer_argument(const Buffer *buffer, DevPtr pointer)
{
    IrArg arg = {.value.u = pointer};
    if (!buffer) return arg;
    arg.buffer_address = buffer->allocation ? buffer->allocation : buffer->span.start;
    arg.buffer_bytes = buffer->span.end - arg.buffer_address;
    return arg;
}

/* The queue's buffer that an argument was made from, or NULL. */
static inline Buffer *buffer_of(const Queue *q, const IrArg *arg)
{
    Buffer *buffer =
        arg->buffer_bytes ? (Buffer *)spans_from(q->buffers, arg->buffer_address) : NULL;
    return buffer && buffer->span.end == arg->buffer_address + arg->buffer_bytes ? buffer : NULL;
}

bool queue_write(Queue *q, DevPtr to, const void *host, size_t size_bytes, Site *site, Error *err);
bool queue_read(Queue *q, void *host, DevPtr from, size_t size_bytes, Site *site, Error *err);

/* queue_read has to wait for the device. queue_read_cached answers from the buffer's CachedBytes
 * instead, and returns false if they do not hold the range. Small writes and queue_read_and_cache
 * fill that cache. */
bool queue_read_cached(const Queue *q, void *host, DevPtr from, size_t size_bytes);
bool queue_read_and_cache(Queue *q, void *host, DevPtr from, size_t size_bytes, Error *err);

bool queue_copy(Queue *q, DevPtr to, DevPtr from, size_t size_bytes, Error *err);

/* The device must support fills, and the buffer must not be spilled. rows_fill has neither
 * limit. */
bool queue_fill(Queue *q, DevPtr to, uint8_t byte, size_t size_bytes, Error *err);

/* queue_flush hands all delayed work to the device, and queue_finish also waits for it. */
bool queue_flush(Queue *q, Error *err);
bool queue_finish(Queue *q, Error *err);

#endif
