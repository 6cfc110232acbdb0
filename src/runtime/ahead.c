/* The list has a line for each thing used: "kernel NAME", or "code DIGEST" and whether it is as
 * written. */
#include "runtime/ahead.h"

#include "base/cache.h"
#include "base/text.h"
#include "runtime/memo.h"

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
} ahead = {PTHREAD_MUTEX_INITIALIZER};

static void keep_list(void)
{
    if (getpid() != ahead.owner) return;
    pthread_mutex_lock(&ahead.mutex);
    Text text = {.arena = ahead.arena};
    LIST_FOR (line, ahead.used) text_printf(&text, "%s\n", *line);
    if (text.length && strcmp(text.bytes, ahead.before) != 0)
        cache_write(ahead.arena, ahead.name, text.bytes);
    pthread_mutex_unlock(&ahead.mutex);
}

static Code *load(Device *device, const char *line)
{
    char digest[33], manner;
    if (sscanf(line, "code %32[0-9a-f] %c", digest, &manner) != 2) return NULL;
    Error ignored;
    Code *code = memo_read(digest, manner == 'w');
    if (!code || code_compile(code, device, &ignored)) return code;
    code_free(code);
    return NULL;
}

void ahead_start(Device *device)
{
    Arena *arena = ahead.arena = arena_new();
    if (!memo_is_used(&device->limits)) return;

    char *program = realpath("/proc/self/exe", NULL);
    const char *key[] = {memo_identity(), device->ops->name, program ? program : ""};
    const char *digest = cache_digest(arena, (Strings){key, COUNT_OF(key)});
    free(program);

    ahead.name = arena_printf(arena, "%s.ahead", digest);
    const char *text = cache_read(arena, ahead.name);
    char *rest = arena_strdup(arena, ahead.before = text ? text : "");
    for (char *line; ahead.expected.count < MOST_LINES && (line = strtok_r(rest, "\n", &rest));)
        LIST_PUSH(arena, ahead.expected, {line, load(device, line)});
    ahead.device = device;
    ahead.owner = getpid();
    atexit(keep_list);
}

static Expected *expected_as(const char *kind, const char *name, const char *end)
{
    char line[strlen(kind) + strlen(name) + strlen(end) + 2];
    snprintf(line, sizeof line, "%s %s%s", kind, name, end);
    LIST_FOR (expected, ahead.expected)
        if (!strcmp(expected->line, line)) return expected;
    return NULL;
}

static void note(const char *kind, const char *name, const char *end)
{
    if (ahead.used.count < MOST_LINES)
        LIST_PUSH(ahead.arena, ahead.used, arena_printf(ahead.arena, "%s %s%s", kind, name, end));
}

void ahead_note_kernel(const char *name)
{
    if (!ahead.device) return;
    pthread_mutex_lock(&ahead.mutex);
    note("kernel", name, "");
    pthread_mutex_unlock(&ahead.mutex);
}

bool ahead_expects_kernel(const char *name)
{
    return ahead.device && expected_as("kernel", name, "");
}

Code *ahead_take(const Device *device, const char *digest, bool as_written)
{
    if (device != ahead.device) return NULL;
    pthread_mutex_lock(&ahead.mutex);
    const char *manner = as_written ? " w" : " r";
    note("code", digest, manner);
    Expected *expected = expected_as("code", digest, manner);
    Code *code = expected ? expected->code : NULL;
    if (expected) expected->code = NULL;
    pthread_mutex_unlock(&ahead.mutex);
    return code;
}
