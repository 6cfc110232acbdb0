/* A bump allocator over a chain of zeroed chunks. */
#include "base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHUNK_BYTES = 64 * 1024 };

typedef struct Chunk {
    struct Chunk *previous;
    alignas(max_align_t) char bytes[];
} Chunk;

struct Arena {
    Chunk *chunks;
    char *next;
    size_t left_bytes;
};

static void *zeroed_or_die(size_t size_bytes)
{
    void *memory = calloc(1, size_bytes);
    if (!memory) {
        fflush(NULL);
        fprintf(stderr,
                "troika: error: out of host memory while asking for %zu bytes; free some, or raise "
                "the limit that `ulimit -v` shows\n",
                size_bytes);
        _exit(EXIT_FAILURE); /* exit handlers would need memory too */
    }
    return memory;
}

Arena *arena_new(void)
{
    return zeroed_or_die(sizeof(Arena));
}

void arena_free(Arena *arena)
{
    if (!arena) return;
    while (arena->chunks) {
        Chunk *chunk = arena->chunks;
        arena->chunks = chunk->previous;
        free(chunk);
    }
    free(arena);
}

static char *add_chunk(Arena *arena, size_t size_bytes)
{
    Chunk *chunk = zeroed_or_die(sizeof(Chunk) + size_bytes);
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    return chunk->bytes;
}

void *arena_alloc(Arena *arena, size_t size_bytes)
{
#ifdef TROIKA_FUZZ
    return add_chunk(arena, size_bytes); /* so that the sanitiser sees every overrun */
#endif
    if (size_bytes > CHUNK_BYTES / 4) return add_chunk(arena, size_bytes);
    size_bytes = (size_bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->next || size_bytes > arena->left_bytes) {
        arena->next = add_chunk(arena, CHUNK_BYTES);
        arena->left_bytes = CHUNK_BYTES;
    }
    char *memory = arena->next;
    arena->next += size_bytes;
    arena->left_bytes -= size_bytes;
    return memory;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size_bytes)
{
    void *copy = arena_alloc(arena, size_bytes);
    return size_bytes ? memcpy(copy, bytes, size_bytes) : copy;
}

char *arena_strndup(Arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_strdup(Arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

char *arena_vprintf(Arena *arena, const char *format, va_list args)
{
    va_list measuring;
    va_copy(measuring, args);
    size_t size_bytes = (size_t)vsnprintf(NULL, 0, format, measuring) + 1;
    va_end(measuring);
    char *text = arena_alloc(arena, size_bytes);
    vsnprintf(text, size_bytes, format, args);
    return text;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}

void *arena_grow(Arena *arena, void *elements, int count, int *capacity, size_t element_bytes)
{
    *capacity = count < 4 ? 4 : 2 * count;
    void *grown = arena_alloc(arena, (size_t)*capacity * element_bytes);
    return count ? memcpy(grown, elements, (size_t)count * element_bytes) : grown;
}
