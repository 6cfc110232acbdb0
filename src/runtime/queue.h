/* A device at work: its buffers, and the in-order queue of copies and launches.
 *
 * Work is counted at the site that is passed with it, unless that is NULL. */
#ifndef TROIKA_RUNTIME_QUEUE_H
#define TROIKA_RUNTIME_QUEUE_H

#include "base/float_mode.h"
#include "runtime/memory/spans.h"
#include "runtime/runtime.h"

/* What a buffer holds, for the check and for messages. Any of it may be missing. */
typedef struct Label {
    const char *name;
    const char *layout; /* of what lies at `origin`, in the notation of layout.h */
    DevPtr origin;      /* below the buffer if that is a section from the middle of an array */
    void *home;         /* for a global, where host code expects the buffer's first byte */
    bool is_private;    /* nobody sees what a kernel leaves in it */
    void *owner;
} Label;

/* The latest small copy into a buffer, or out of it, for as long as nothing else has written there.
 */
typedef struct CachedBytes {
    DevPtr address;
    size_t size_bytes;
    uint64_t epoch;
    void *bytes;
} CachedBytes;

typedef struct Buffer {
    Span span; /* device addresses */
    Label label;

    /* Under TROIKA_CHECK, a flag for each byte in which nothing has been put; NULL if there are
     * none. Such bytes hold BUFFER_POISON. */
    uint8_t *undefined;

    bool has_escaped;       /* the program knows its address, and may use it behind our back */
    uint64_t used_in_phase; /* of the device, by work that may still be queued */

    CachedBytes cached;

    int window_number; /* its number among those that delayed launches use, or 0 */
    bool is_delayed_output;
    bool is_discarded; /* nobody will look at it again */
    bool is_released;  /* and it goes once those launches have run */

    bool is_spilled;   /* the device had no room, so it is host memory; see across/pieces.h */
    DevPtr allocation; /* 0 if it is the host's memory, lent */
    size_t capacity_bytes;
    struct Buffer *next_spare;
} Buffer;

enum { BUFFER_POISON = 0xc1 }; /* as a number of any type it is neither small nor a NaN */

typedef struct Queue {
    Runtime *runtime;
    Device *device;
    DevQueue *stream; /* the device's queue that takes the work */
    Span *buffers;
    Buffer *spares; /* released, the latest first */
    size_t spare_bytes;
    int spare_count, spilled_count;
    size_t allocated_bytes, held_bytes; /* in all; and released, but kept for delayed launches */
    uint64_t epoch;                     /* grows when a kernel may have written anywhere */
    uint64_t all_used_in_phase;         /* as a buffer's, by a kernel that may reach any */
    bool has_stray_pointers;            /* one has led to a buffer that it did not point into */
    FloatMode float_mode;               /* of its launches, the delayed ones too */
    struct Delay *delay;                /* NULL until a launch has been delayed */
    struct MultiDevice *multi;          /* NULL for one device */
    struct Queue *next;
} Queue;

/* The queue takes the device. Closing it needs all its kernels closed and its buffers freed. */
void queue_open(Queue *q, Runtime *runtime, Device *device);
void queue_close(Queue *q);

static inline const RunOptions *queue_options(const Queue *q)
{
    return &q->runtime->options;
}

/* Where the queue's work for that place is counted; see events_site. */
static inline Site *queue_site(const Queue *q, Place place, const char *name)
{
    return events_site(q->runtime->events, place, name, q->device);
}

/* Sets the mode of the launches to come, where the host's processor runs them. Other devices have
 * only the plain one. */
bool queue_set_float_mode(Queue *q, FloatMode mode, Error *err);

/* The buffer starts `skew_bytes` after a multiple of DEV_ALIGN_BYTES. NULL on failure. */
Buffer *buffer_new(Queue *q, size_t size_bytes, size_t skew_bytes, Error *err);
void buffer_free(Queue *q, Buffer *buffer); /* accepts NULL */

/* With room after it that no other buffer gets, for programs whose last items overrun. */
Buffer *buffer_new_padded(Queue *q, size_t size_bytes, size_t spare_bytes, Error *err);

/* Like buffer_new, but in the host's memory if the device has no room. */
Buffer *buffer_new_or_spill(Queue *q, size_t size_bytes, size_t skew_bytes, Error *err);

void buffer_invalidate_cached(Buffer *buffer);

/* Gives the memory that freed buffers have left back to the device. */
void queue_release_spares(Queue *q);

/* Whether kernels can work on the host's own memory; and such memory as a buffer, for a caller who
 * knows that nobody could tell it from a copy. Copies between it and itself only count. */
bool queue_can_use_host_memory(const Queue *q);
Buffer *buffer_wrap_host(void *host, size_t size_bytes, Error *err);

/* Such a buffer that the queue knows, for a program that shares the memory with its kernels. NULL
 * if it overlaps another. */
Buffer *buffer_share_host(Queue *q, void *host, size_t size_bytes);

/* The buffer that holds the address, or that ends at it; or NULL. */
Buffer *buffer_at(const Queue *q, DevPtr address);

/* Under TROIKA_CHECK, records that a new buffer holds nothing yet. */
bool buffer_poison(Queue *q, Buffer *buffer, Error *err);

/* A pointer as an argument of a launch. The buffer is NULL if it is not known. */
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

/* A read waits for all launches. The first of these answers without one, if it can: from a small
 * upload, or from what the second has read, where nothing has written to the buffer since. */
bool queue_read_cached(const Queue *q, void *host, DevPtr from, size_t size_bytes);
bool queue_read_and_cache(Queue *q, void *host, DevPtr from, size_t size_bytes, Error *err);

bool queue_copy(Queue *q, DevPtr to, DevPtr from, size_t size_bytes, Error *err);

/* Only for a device that fills, and a buffer that is not spilled; rows_fill takes any. */
bool queue_fill(Queue *q, DevPtr to, uint8_t byte, size_t size_bytes, Error *err);

/* The first hands all delayed work to the device, and the second also waits for it. */
bool queue_flush(Queue *q, Error *err);
bool queue_finish(Queue *q, Error *err);

#endif
