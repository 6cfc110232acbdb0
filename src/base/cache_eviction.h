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

/* Those that were used last come first. */
CacheFiles cache_list_files(Arena *arena, const char *folder);

/* Hears of a new file, and now and then removes those that were used longest ago. */
void cache_evict(Arena *arena, const char *folder, size_t added_bytes);

/* A folder to build in, or NULL. Those that killed processes left are removed a day later. */
const char *cache_scratch_folder(Arena *arena, Error *err);

#endif
