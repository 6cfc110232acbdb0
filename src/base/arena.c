/* A bump allocator over a chain of zeroed chunks. */
#include "base/arena.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Chunks double in size, since many arenas hold only one small object, such as an OpenCL event. */
enum { FIRST_CHUNK_BYTES = 1024, CHUNK_BYTES = 64 * 1024 };

typedef struct Chunk {
    struct Chunk *previous;
    alignas(max_align_t) char bytes[];
} Chunk;

struct Arena {
    Chunk *chunks;
    char *next;
    size_t left_bytes, chunk_bytes;

    /* The arena's place in the list of arenas that an attempt has created. `link` points at the
     * pointer that leads to this arena, and is NULL if the arena belongs to no attempt. */
    Arena *older, **link;
};

/* A call of arena_attempt that has not returned yet. */
typedef struct Attempt {
    jmp_buf on_exhaustion;
    Error *err;
    Arena *created; /* its arenas that are not freed yet, newest first */
    struct Attempt *outer;
} Attempt;

static _Thread_local Attempt *attempt;

static _Noreturn void fail_out_of_memory(size_t size_bytes)
{
    Error own, *err = attempt ? attempt->err : &own;
    error_coded(err, ERROR_HOST_MEMORY,
                "out of host memory while asking for %zu bytes; free some, or raise the limit that "
                "`ulimit -v` shows",
                size_bytes);
    if (attempt) longjmp(attempt->on_exhaustion, 1);
    if (arena_report_exhaustion) arena_report_exhaustion(err);
    assert(!"the outermost layer has not dealt with exhausted memory");
    __builtin_unreachable();
}

static void *zeroed(size_t size_bytes)
{
    void *memory = calloc(1, size_bytes);
    if (!memory) fail_out_of_memory(size_bytes);
    return memory;
}

static void join_attempt(Arena *arena)
{
    if (!attempt) return;
    arena->older = attempt->created;
    if (arena->older) arena->older->link = &arena->older;
    arena->link = &attempt->created;
    attempt->created = arena;
}

static void leave_attempt(Arena *arena)
{
    if (!arena->link) return;
    *arena->link = arena->older;
    if (arena->older) arena->older->link = arena->link;
    arena->link = NULL;
}

/* This has a frame of its own, so that the longjmp leaves the caller's Attempt well defined. */
__attribute__((noinline)) static bool run_to_end(ArenaWork *work, void *context, bool *result)
{
    if (setjmp(attempt->on_exhaustion)) return false;
    *result = work(context, attempt->err);
    return true;
}

bool arena_attempt(ArenaWork *work, void *context, Error *err)
{
    Attempt own = {.err = err, .outer = attempt};
    bool result = false;
    attempt = &own;
    bool has_completed = run_to_end(work, context, &result);
    attempt = own.outer;
    for (Arena *arena = own.created, *older; arena; arena = older) {
        older = arena->older;
        arena->link = NULL;
        if (has_completed)
            join_attempt(arena);
        else
            arena_free(arena);
    }
    return result;
}

Arena *arena_new(void)
{
    Arena *arena = zeroed(sizeof(Arena));
    join_attempt(arena);
    return arena;
}

void arena_free(Arena *arena)
{
    if (!arena) return;
    leave_attempt(arena);
    while (arena->chunks) {
        Chunk *chunk = arena->chunks;
        arena->chunks = chunk->previous;
        free(chunk);
    }
    free(arena);
}

static char *add_chunk(Arena *arena, size_t size_bytes)
{
    Chunk *chunk = zeroed(sizeof(Chunk) + size_bytes);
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
        size_t chunk_bytes = arena->chunk_bytes ? 2 * arena->chunk_bytes : FIRST_CHUNK_BYTES;
        while (chunk_bytes < size_bytes) chunk_bytes *= 2;
        if (chunk_bytes > CHUNK_BYTES) chunk_bytes = CHUNK_BYTES;
        arena->next = add_chunk(arena, chunk_bytes);
        arena->left_bytes = arena->chunk_bytes = chunk_bytes;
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
