/* Allocates the printf log on the GPU, reads its records and strings back, and prints them. */
#include "device/cuda/log.h"

#include "emit/emit.h"
#include "ir/format.h"

#include <stdio.h>

enum { CAPACITY_WORDS = 8 << 20, CAPACITY_BYTES = CAPACITY_WORDS * sizeof(uint64_t) };

typedef uint64_t Header[EMIT_LOG_HEADER_WORDS];

typedef struct Logged {
    char *strings;
    size_t size_bytes;
} Logged;

static bool empty(DevQueue *q, DevPtr log, Error *err)
{
    Header header = {[EMIT_LOG_CAPACITY] = CAPACITY_WORDS};
    return dev_write(q, log, header, sizeof header, err);
}

bool cuda_log_open(DevQueue *q, DevPtr *log, Error *err)
{
    if (!q->device->ops->alloc(q->device, sizeof(Header) + 2 * (size_t)CAPACITY_BYTES, log, err))
        return error_note(err, "while making room for printf");
    return empty(q, *log, err);
}

static const char *string_at(void *context, uint64_t word, size_t *size_bytes)
{
    const Logged *logged = context;
    if (!word || word > logged->size_bytes) return NULL;
    *size_bytes = logged->size_bytes - (word - 1);
    return logged->strings + (word - 1);
}

static bool print_records(DevQueue *q, DevPtr records, const Header header, IrNodes prints,
                          Error *err)
{
    Arena *arena = arena_new();
    uint64_t count = header[EMIT_LOG_USED], *words = NEW_ARRAY(arena, uint64_t, count);
    size_t string_bytes = header[EMIT_LOG_STRING_BYTES];
    Logged logged = {arena_alloc(arena, string_bytes + 1), string_bytes};
    Text out = {.arena = arena};
    bool ok = dev_read(q, words, records, count * sizeof *words, err) &&
              dev_read(q, logged.strings, records + CAPACITY_BYTES, string_bytes, err) &&
              ir_format_log(&out, words, count, prints, string_at, &logged, err);
    fwrite(text_string(&out), 1, out.length, stdout);
    arena_free(arena);
    return ok;
}

bool cuda_log_drain(DevQueue *q, DevPtr log, IrNodes prints, Place kernel, Error *err)
{
    Header header;
    if (!dev_read(q, header, log, sizeof header, err)) return false;
    if (!header[EMIT_LOG_USED]) return true;
    if (!empty(q, log, err)) return false;
    if (header[EMIT_LOG_USED] > CAPACITY_WORDS || header[EMIT_LOG_STRING_BYTES] > CAPACITY_BYTES)
        return error_at(err, kernel,
                        "one launch printed more than the %d values, or %d MiB of strings, that "
                        "the cuda device can hold; print less in each",
                        CAPACITY_WORDS, CAPACITY_BYTES >> 20);
    return print_records(q, log + sizeof header, header, prints, err);
}
