/* The list has a line for each thing used: "kernel NAME", or "code DIGEST" and whether it is as
 * written. */
#include "runtime/compile/preload.h"

#include "base/cache.h"
#include "base/text.h"
#include "runtime/compile/opt_cache.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LINES = 256 };

typedef struct Expected {
    const char *line;
    Code *code;
} Expected;

static struct {
    pthread_mutex_t mutex;
    Arena *arena;
    const Device *device;
    pid_t owner;
    const char *name, *before;
    LIST(Expected) expected;
    Strings used;
} preload = {PTHREAD_MUTEX_INITIALIZER};

static void keep_list(void)
{
    if (getpid() != preload.owner) return;
    pthread_mutex_lock(&preload.mutex);
    Text text = {.arena = preload.arena};
    LIST_FOR (line, preload.used) text_printf(&text, "%s\n", *line);
    if (text.length && strcmp(text.bytes, preload.before) != 0)
        cache_write(preload.arena, preload.name, text.bytes);
    pthread_mutex_unlock(&preload.mutex);
}

static Code *load(Device *device, const char *line)
{
    char digest[33], manner;
    if (sscanf(line, "code %32[0-9a-f] %c", digest, &manner) != 2) return NULL;
    Error ignored;
    Code *code = opt_cache_read(digest, manner == 'w');
    if (!code || (code_compile(code, device, &ignored) && code_load(code, &ignored))) return code;
    code_free(code);
    return NULL;
}

void preload_start(Device *device)
{
    Arena *arena = preload.arena = arena_new();
    if (!opt_cache_is_used(&device->limits)) return;

    char *program = realpath("/proc/self/exe", NULL);
    const char *key[] = {opt_cache_identity(), device->ops->name, program ? program : ""};
    const char *digest = cache_digest(arena, (Strings){key, COUNT_OF(key)});
    free(program);

    preload.name = arena_printf(arena, "%s.ahead", digest);
    const char *text = cache_read(arena, preload.name);
    char *rest = arena_strdup(arena, preload.before = text ? text : "");
    for (char *line; preload.expected.count < MOST_LINES && (line = strtok_r(rest, "\n", &rest));)
        LIST_PUSH(arena, preload.expected, {line, load(device, line)});
    preload.device = device;
    preload.owner = getpid();
    atexit(keep_list);
}

static Expected *expected_as(const char *kind, const char *name, const char *end)
{
    char line[strlen(kind) + strlen(name) + strlen(end) + 2];
    snprintf(line, sizeof line, "%s %s%s", kind, name, end);
    LIST_FOR (expected, preload.expected)
        if (!strcmp(expected->line, line)) return expected;
    return NULL;
}

static void note(const char *kind, const char *name, const char *end)
{
    if (preload.used.count < MOST_LINES)
        LIST_PUSH(preload.arena, preload.used,
                  arena_printf(preload.arena, "%s %s%s", kind, name, end));
}

void preload_note_kernel(const char *name)
{
    if (!preload.device) return;
    pthread_mutex_lock(&preload.mutex);
    note("kernel", name, "");
    pthread_mutex_unlock(&preload.mutex);
}

bool preload_expects_kernel(const char *name)
{
    return preload.device && expected_as("kernel", name, "");
}

Code *preload_take(const Device *device, const char *digest, bool as_written)
{
    if (device != preload.device) return NULL;
    pthread_mutex_lock(&preload.mutex);
    const char *manner = as_written ? " w" : " r";
    note("code", digest, manner);
    Expected *expected = expected_as("code", digest, manner);
    Code *code = expected ? expected->code : NULL;
    if (expected) expected->code = NULL;
    pthread_mutex_unlock(&preload.mutex);
    return code;
}
