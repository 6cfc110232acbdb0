/* Keeps the cache within its size. Only files that are named as the cache names them are counted or
 * removed, whatever else its folder holds. */
#ifndef TROIKA_BASE_CACHE_EVICTION_H
#define TROIKA_BASE_CACHE_EVICTION_H

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

typedef struct CacheFile {
    const char *path;
    int64_t size_bytes, used_at;
} CacheFile;

typedef LIST(CacheFile) CacheFiles;

bool cache_size_limit(int64_t *limit_bytes, Error *err);

/* The cache's files, the most recently used first. */
CacheFiles cache_list_files(Arena *arena, const char *folder);

/* Call this after adding a file. Now and then it removes the least recently used files. */
void cache_evict(Arena *arena, const char *folder, size_t added_bytes);

/* Creates a folder to build in, or returns NULL. Folders that killed processes have left behind are
 * removed once they are a day old. */
const char *cache_scratch_folder(Arena *arena, Error *err);

#endif
