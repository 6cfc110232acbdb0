/* Allocates the log, and prints its records. Its layout is in opt/adapt/opencl_log.h. */
#include "device/opencl/log.h"

#include "ir/format.h"
#include "ir/traps.h"
#include "opt/adapt/opencl_log.h"

#include <stdio.h>

enum { LEAST_CAPACITY_WORDS = 1 << 20, LONGEST_STRING_BYTES = 1 << 16 };

static bool empty(Heap *heap, Log log, Error *err)
{
    uint64_t header[LOG_HEADER_WORDS] = {[LOG_WORD_CAPACITY] = log.capacity_words};
    return heap_copy(heap, heap->queue,
                     &(Copy){COPY_IN, log.address, .host = header, sizeof header}, err);
}

bool log_open(Heap *heap, Log *log, size_t size_bytes, Error *err)
{
    size_t words = size_bytes / sizeof(uint64_t);
    if (words > INT32_MAX) return error_set(err, "the opencl device cannot hold that much output");
    Log larger = {.capacity_words =
                      words > LEAST_CAPACITY_WORDS ? (uint32_t)words : LEAST_CAPACITY_WORDS};
    if (larger.capacity_words <= log->capacity_words) return true;
    if (!heap_alloc(heap, (LOG_HEADER_WORDS + (size_t)larger.capacity_words) * sizeof(uint64_t),
                    &larger.address, err))
        return false;
    heap_release(heap, log->address);
    *log = larger;
    return empty(heap, larger, err);
}

typedef struct Reader {
    Heap *heap;
    char *string; /* room for the longest */
} Reader;

static const char *string_at(void *context, uint64_t address, size_t *size_bytes)
{
    Reader *reader = context;
    uint64_t room = heap_bytes_from(reader->heap, address);
    *size_bytes = room < LONGEST_STRING_BYTES ? room : LONGEST_STRING_BYTES;
    Copy copy = {COPY_OUT, address, .host = reader->string, *size_bytes};
    Error ignored;
    return room && heap_copy(reader->heap, reader->heap->queue, &copy, &ignored) ? reader->string
                                                                                 : NULL;
}

static bool print_records(Heap *heap, DevPtr log, uint64_t count, IrNodes messages, Error *err)
{
    Arena *arena = arena_new();
    Reader reader = {heap, arena_alloc(arena, LONGEST_STRING_BYTES)};
    Text out = {.arena = arena};
    uint64_t *words = NEW_ARRAY(arena, uint64_t, count);
    Copy copy = {COPY_OUT, log + LOG_HEADER_WORDS * sizeof *words, .host = words,
                 count * sizeof *words};
    bool ok = heap_copy(heap, heap->queue, &copy, err) &&
              ir_format_log(&out, words, count, messages, string_at, &reader, err);
    fwrite(text_string(&out), 1, out.length, stdout);
    arena_free(arena);
    return ok;
}

bool log_drain(Heap *heap, Log log, IrNodes messages, Error *err)
{
    uint64_t header[LOG_HEADER_WORDS];
    if (!heap_copy(heap, heap->queue, &(Copy){COPY_OUT, log.address, .host = header, sizeof header},
                   err))
        return false;
    uint64_t used = header[LOG_WORD_USED], trap = header[LOG_WORD_TRAP];
    if ((used || trap) && !empty(heap, log, err)) return false;
    if (used > log.capacity_words)
        return error_set(err,
                         "one launch printed more than the %u values that the opencl device "
                         "can hold; print less, or in CUDA raise cudaLimitPrintfFifoSize",
                         log.capacity_words);
    if (used && !print_records(heap, log.address, used, messages, err)) return false;
    if (!trap || trap > (uint64_t)messages.count) return true;
    return ir_trap_error(err, messages.at[trap - 1]->place, messages.at[trap - 1]->text);
}
