/* Reads and writes the list of what to preload. It has a line for each thing that a run used:
 * "kernel NAME", or "code DIGEST" followed by "w" for code as written or "r" for rewritten code. */
#include "runtime/compile/preload.h"

#include "base/cache.h"
#include "base/text.h"
#include "runtime/compile/opt_cache.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINES = 256 };

typedef struct PreloadEntry {
    const char *line;
    Code *code;
} PreloadEntry;

struct Preload {
    Arena *arena;
    const Device *device;
    const char *name, *stored_text; /* the list's name in the cache, and the text found there */
    LIST(PreloadEntry) expected;

    /* Guards the code in `expected`, and `used`. The lines in `used` come from malloc, since an
     * arena that ran out of memory would leave the mutex locked. */
    pthread_mutex_t mutex;
    char *used[MOST_LINES];
    int used_count;
};

void preload_store(Preload *preload)
{
    if (!preload) return;
    pthread_mutex_lock(&preload->mutex);
    int count = preload->used_count;
    pthread_mutex_unlock(&preload->mutex);
    Text text = {.arena = preload->arena};
    for (int i = 0; i < count; i++) text_printf(&text, "%s\n", preload->used[i]);
    if (text.length && strcmp(text.bytes, preload->stored_text) != 0)
        cache_write(preload->arena, preload->name, text.bytes);
}

void preload_close(Preload *preload)
{
    if (!preload) return;
    LIST_FOR (expected, preload->expected) code_free(expected->code);
    for (int i = 0; i < preload->used_count; i++) free(preload->used[i]);
    pthread_mutex_destroy(&preload->mutex);
    arena_free(preload->arena);
}

static Code *load(Runtime *runtime, Device *device, const char *line)
{
    char digest[33], rewrite_flag;
    if (sscanf(line, "code %32[0-9a-f] %c", digest, &rewrite_flag) != 2) return NULL;
    Error ignored;
    Code *code = opt_cache_read(digest, rewrite_flag == 'w');
    bool is_compiled = code && code_compile_under_lock(code, device, &ignored);
    if (is_compiled && code_load(code, runtime, &ignored)) return code;
    code_free(code);
    return NULL;
}

Preload *preload_open(Runtime *runtime, Device *device)
{
    if (!opt_cache_is_used(&runtime->options, &device->limits)) return NULL;
    Arena *arena = arena_new();
    Preload *preload = NEW(arena, Preload);
    *preload = (Preload){arena, device, .mutex = PTHREAD_MUTEX_INITIALIZER};

    char *program = realpath("/proc/self/exe", NULL);
    const char *key[] = {opt_cache_identity(), device->ops->name, program ? program : ""};
    const char *digest = cache_digest(arena, (Strings){key, COUNT_OF(key)});
    free(program);

    preload->name = arena_printf(arena, "%s.ahead", digest);
    const char *text = cache_read(arena, preload->name);
    char *rest = arena_strdup(arena, preload->stored_text = text ? text : "");
    for (char *line; preload->expected.count < MOST_LINES && (line = strtok_r(rest, "\n", &rest));)
        LIST_PUSH(arena, preload->expected, {line, load(runtime, device, line)});
    return preload;
}

static PreloadEntry *find_entry(const Preload *preload, const char *kind, const char *name,
                                const char *end)
{
    char line[strlen(kind) + strlen(name) + strlen(end) + 2];
    snprintf(line, sizeof line, "%s %s%s", kind, name, end);
    LIST_FOR (expected, preload->expected)
        if (!strcmp(expected->line, line)) return expected;
    return NULL;
}

static void note_used(Preload *preload, const char *kind, const char *name, const char *end)
{
    char *line;
    if (preload->used_count < MOST_LINES && asprintf(&line, "%s %s%s", kind, name, end) >= 0)
        preload->used[preload->used_count++] = line;
}

void preload_note_kernel(Preload *preload, const char *name)
{
    if (!preload) return;
    pthread_mutex_lock(&preload->mutex);
    note_used(preload, "kernel", name, "");
    pthread_mutex_unlock(&preload->mutex);
}

bool preload_expects_kernel(const Preload *preload, const char *name)
{
    return preload && find_entry(preload, "kernel", name, "");
}

Code *preload_take(Preload *preload, const Device *device, const char *digest, bool as_written)
{
    if (!preload || device != preload->device) return NULL;
    pthread_mutex_lock(&preload->mutex);
    const char *rewrite_flag = as_written ? " w" : " r";
    note_used(preload, "code", digest, rewrite_flag);
    PreloadEntry *expected = find_entry(preload, "code", digest, rewrite_flag);
    Code *code = expected ? expected->code : NULL;
    if (expected) expected->code = NULL;
    pthread_mutex_unlock(&preload->mutex);
    return code;
}
