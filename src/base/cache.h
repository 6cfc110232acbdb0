/* The on-disk cache of compiled code: one file for each key.
 *
 * A file appears by an atomic rename and ends in a checksum, so processes may share the cache, and
 * it may be damaged or deleted at any time. One that cannot be written only costs compiling again.
 * Its code gets loaded, so it is refused if anyone but its user or root could have written it. */
#ifndef TROIKA_BASE_CACHE_H
#define TROIKA_BASE_CACHE_H

#include "base/arena.h"
#include "base/error.h"

enum { CACHE_DIGEST_LENGTH = 32 };

/* Makes the file `product`, with `folder` as scratch space that is removed afterwards. */
typedef bool CacheBuild(void *context, const char *folder, const char *product, Error *err);

typedef struct CacheEntry {
    Strings key;        /* with `maker`, everything that affects the file */
    const char *suffix; /* ".so" */
    CacheBuild *build;
    void *context;

    /* The version of the tool that builds it. NULL takes any tool's work, for a machine without. */
    const char *maker;

    /* If not NULL, it gets the product as a file, perhaps with further bytes at its end. */
    bool (*load)(void *context, const char *path, Error *err);

    char *bytes; /* with a NUL after them */
    size_t size_bytes;
    bool built; /* false if it was there already */
} CacheEntry;

/* Finds the entry's product, building it first if it is missing or damaged. */
bool cache_fetch(Arena *arena, CacheEntry *entry, Error *err);

/* For what is only a hint, by a digest and a suffix: NULL, or nothing, if anything is amiss. */
char *cache_read(Arena *arena, const char *name);
void cache_write(Arena *arena, const char *name, const char *text);

/* As the environment names it, or NULL; it need not exist yet. */
const char *cache_folder(Arena *arena);

/* The folder, made if need be, as an absolute path. *folder is NULL, with the reason in `err`, if
 * there can be none. Fails if the folder is not to be trusted. */
bool cache_open(Arena *arena, const char **folder, Error *err);

/* Hexadecimal digits that depend on each string and on where it ends. */
const char *cache_digest(Arena *arena, Strings key);

#endif
