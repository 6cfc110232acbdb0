/* The on-disk cache of compiled code, with one file for each key. A file appears by an atomic
 * rename and ends in a checksum, so processes may share the cache, and it may be damaged or deleted
 * at any time. If the cache cannot be written, the only cost is compiling again. Code from the
 * cache gets loaded, so troika refuses a cache that anyone but the user or root could have
 * written. */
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

    /* The version of the tool that builds the product. NULL accepts a product of any version, so
     * that a machine without the tool can still use the cache. */
    const char *maker;

    /* Optional. It is given the path of a file that holds the product, perhaps followed by further
     * bytes. */
    bool (*load)(void *context, const char *path, Error *err);

    char *bytes; /* the product, followed by a NUL */
    size_t size_bytes;
    bool built; /* false if the product was in the cache already */
} CacheEntry;

/* Finds the entry's product, building it first if it is missing or damaged. */
bool cache_fetch(Arena *arena, CacheEntry *entry, Error *err);

/* Store and fetch text that is only a hint, so failures are ignored: reading then gives NULL, and
 * writing does nothing. `name` is a digest followed by a suffix. */
char *cache_read(Arena *arena, const char *name);
void cache_write(Arena *arena, const char *name, const char *text);

/* The cache's folder as the environment names it, or NULL. It need not exist yet. */
const char *cache_folder(Arena *arena);

/* Sets *folder to the absolute path of the cache's folder, which is created if necessary. If there
 * can be no cache, *folder is NULL and `err` says why, but the call succeeds. It fails if the
 * folder is not to be trusted. */
bool cache_open(Arena *arena, const char **folder, Error *err);

/* A hash of the strings, in hexadecimal. It also depends on where each string ends. */
const char *cache_digest(Arena *arena, Strings key);

#endif
