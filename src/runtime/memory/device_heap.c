/* Allocates the heap's two buffers, and writes the state of an empty heap. */
#include "runtime/memory/device_heap.h"

#include <string.h>

/* A heap of the usual size takes at most this part of a small device's memory. */
enum { MEMORY_DIVISOR = 8 };

static const uint64_t most_bytes = (uint64_t)HEAP_MOST_UNITS * HEAP_UNIT_BYTES;

size_t device_heap_size_bytes(const Queue *q, size_t usual_bytes)
{
    if (q->heap.size_bytes) return q->heap.size_bytes;
    if (queue_options(q)->heap_bytes) return (size_t)queue_options(q)->heap_bytes;
    size_t share_bytes = queue_memory_bytes(q) / MEMORY_DIVISOR;
    return usual_bytes < share_bytes ? usual_bytes : share_bytes;
}

bool device_heap_set_size(Queue *q, size_t size_bytes, Error *err)
{
    if (size_bytes > most_bytes)
        return error_set(err, "the device heap has at most %llu bytes",
                         (unsigned long long)most_bytes);
    if (q->heap.memory && size_bytes != q->heap.size_bytes)
        return error_set(err, "a kernel has already used the device heap; set its size earlier");
    q->heap.size_bytes = size_bytes ? size_bytes : 1;
    return true;
}

static bool write_empty_state(Queue *q, unsigned units, Error *err)
{
    Arena *arena = arena_new();
    size_t size_bytes = span_bytes(&q->heap.state->span);
    HeapState *state = arena_alloc(arena, size_bytes);
    state->units = units;
    bool ok = queue_write(q, q->heap.state->span.start, state, size_bytes, NULL, err);
    arena_free(arena);
    return ok;
}

static Buffer *labelled(Queue *q, size_t size_bytes, const char *layout, Error *err)
{
    Buffer *buffer = buffer_new(q, size_bytes, 0, err);
    if (buffer)
        buffer->label = (Label){"the device heap", layout, buffer->span.start, .is_private = true};
    return buffer;
}

static bool allocate(Queue *q, size_t size_bytes, Error *err)
{
    enum { BYTES_IN_WORD = HEAP_UNITS_IN_WORD * HEAP_UNIT_BYTES };
    DeviceHeap *heap = &q->heap;
    size_t words = (size_bytes + BYTES_IN_WORD - 1) / BYTES_IN_WORD;
    heap->memory = labelled(q, words * BYTES_IN_WORD, NULL, err);
    if (heap->memory)
        heap->state = labelled(q, sizeof(HeapState) + words * sizeof(unsigned), "[0]u32", err);
    if (heap->state && write_empty_state(q, (unsigned)words * HEAP_UNITS_IN_WORD, err)) {
        heap->memory->has_escaped = true;
        heap->size_bytes = size_bytes;
        return true;
    }
    size_t chosen_bytes = heap->size_bytes;
    device_heap_release(q);
    heap->size_bytes = chosen_bytes;
    return error_note(err, "while making a device heap of %zu bytes; TROIKA_HEAP_SIZE sets that",
                      size_bytes);
}

bool device_heap_argument(Queue *q, const char *name, size_t usual_bytes, IrArg *arg, Error *err)
{
    if (!q->heap.memory && !allocate(q, device_heap_size_bytes(q, usual_bytes), err)) return false;
    const Buffer *buffer = strcmp(name, HEAP_STATE) == 0 ? q->heap.state : q->heap.memory;
    *arg = buffer_argument(buffer, buffer->span.start);
    return true;
}

void device_heap_release(Queue *q)
{
    buffer_free(q, q->heap.memory);
    buffer_free(q, q->heap.state);
    q->heap = (DeviceHeap){0};
}
