/* Memory that is freed all at once, and lists that grow inside it.
 *
 * An arena belongs to one thread at a time. An allocation never returns NULL, so the thousands of
 * callers in the compiler need no tests. When memory runs out, control instead goes back to the
 * innermost arena_attempt, which returns an error. */
#ifndef TROIKA_BASE_ARENA_H
#define TROIKA_BASE_ARENA_H

#include "base/error.h"

#include <assert.h>
#include <stdarg.h>
#include <stddef.h>

typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena); /* accepts NULL */

/* Zeroed, and aligned for any type. */
void *arena_alloc(Arena *arena, size_t size_bytes);
void *arena_copy(Arena *arena, const void *bytes, size_t size_bytes);
char *arena_strdup(Arena *arena, const char *text);
char *arena_strndup(Arena *arena, const char *text, size_t length);
char *arena_printf(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_vprintf(Arena *arena, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));

/* Returns what `work` returns. If an arena cannot grow meanwhile, the work is abandoned, the arenas
 * that it has created are freed, and the result is false with ERROR_HOST_MEMORY. So the work must
 * hold no lock, and must publish what it has made only after its last allocation. */
typedef bool ArenaWork(void *context, Error *err);
bool arena_attempt(ArenaWork *work, void *context, Error *err);

/* Receives that error where no arena_attempt is running, and does not return. The outermost layer
 * defines it: libtroika's session, or the `troika` command. */
void arena_report_exhaustion(const Error *err) __attribute__((weak));

#define NEW(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))
#define NEW_ARRAY(arena, Type, n) ((Type *)arena_alloc(arena, (size_t)(n) * sizeof(Type)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* A growing array; all zeroes is the empty list. Pushing may move the elements. */
#define LIST(Type)           \
    struct {                 \
        Type *at;            \
        int count, capacity; \
    }

#define LIST_PUSH(arena, list, ...)                                                               \
    do {                                                                                          \
        __typeof__(*(list).at) pushed_ = __VA_ARGS__;                                             \
        if ((list).count >= (list).capacity)                                                      \
            (list).at = (__typeof__((list).at))arena_grow(arena, (void *)(list).at, (list).count, \
                                                          &(list).capacity, sizeof pushed_);      \
        (list).at[(list).count++] = pushed_;                                                      \
    } while (0)

/* `element` points at each element in turn. The body must not push to the list. */
#define LIST_FOR(element, list)                       \
    for (__typeof__(*(list).at) *element = (list).at; \
         element && element < (list).at + (list).count; element++)

/* Returns a larger copy of `elements`. For LIST_PUSH. */
void *arena_grow(Arena *arena, void *elements, int count, int *capacity, size_t element_bytes);

typedef LIST(const char *) Strings;

#endif
