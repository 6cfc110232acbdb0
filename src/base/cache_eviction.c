/* Removes old files from the cache, and abandoned scratch folders. Scanning the cache takes as long
 * as a small compile. So a process scans when it adds its first file, and then each time it has
 * added a sixteenth of the size limit. */
#include "base/cache_eviction.h"

#include "base/cache.h"
#include "base/file.h"
#include "base/settings.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SCRATCH_PREFIX "troika-build-"

enum { DEFAULT_LIMIT_BYTES = 1 << 30, STEPS = 16, STEPS_KEPT = 12, DAY_SECONDS = 86400 };

bool cache_size_limit(int64_t *limit_bytes, Error *err)
{
    *limit_bytes = DEFAULT_LIMIT_BYTES;
    return setting_integer("TROIKA_CACHE_LIMIT", 0, INT64_MAX, limit_bytes, err);
}

static int most_recent_first(const void *a, const void *b)
{
    int64_t x = ((const CacheFile *)a)->used_at, y = ((const CacheFile *)b)->used_at;
    return (x < y) - (x > y);
}

static bool is_named_by_the_cache(const char *name)
{
    static const char *const suffixes[] = {".ahead", ".apart", ".clbin", ".cubin", ".gch", ".ir",
                                           ".json",  ".o",     ".ports", ".root",  ".so",  ".v"};
    if (strspn(name, "0123456789abcdef") != CACHE_DIGEST_LENGTH) return false;
    const char *suffix = name + CACHE_DIGEST_LENGTH;
    for (int i = 0; i < COUNT_OF(suffixes); i++)
        if (!strcmp(suffix, suffixes[i])) return true;
    return strstr(suffix, FILE_DRAFT_MARK);
}

CacheFiles cache_list_files(Arena *arena, const char *folder)
{
    CacheFiles files = {0};
    Strings names = file_list(arena, folder);
    LIST_FOR (name, names) {
        const char *path = arena_printf(arena, "%s/%s", folder, *name);
        struct stat status;
        if (is_named_by_the_cache(*name) && lstat(path, &status) == 0)
            LIST_PUSH(arena, files,
                      {path, status.st_size,
                       status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec});
    }
    if (files.count) qsort(files.at, (size_t)files.count, sizeof *files.at, most_recent_first);
    return files;
}

void cache_evict(Arena *arena, const char *folder, size_t added_bytes)
{
    static _Atomic int64_t bytes_until_next_scan;
    int64_t limit_bytes, total_bytes = 0, kept_bytes = 0;
    if ((bytes_until_next_scan -= (int64_t)added_bytes) > 0 ||
        !cache_size_limit(&limit_bytes, &(Error){0}))
        return;
    int64_t step_bytes = bytes_until_next_scan = limit_bytes / STEPS;
    CacheFiles files = cache_list_files(arena, folder);
    LIST_FOR (file, files) total_bytes += file->size_bytes;
    if (total_bytes <= limit_bytes - step_bytes) return;
    LIST_FOR (file, files)
        if ((kept_bytes += file->size_bytes) > STEPS_KEPT * step_bytes) unlink(file->path);
}

static void remove_abandoned(Arena *arena, const char *parent)
{
    Strings names = file_list(arena, parent);
    LIST_FOR (name, names) {
        if (strncmp(*name, SCRATCH_PREFIX, strlen(SCRATCH_PREFIX)) != 0) continue;
        const char *path = arena_printf(arena, "%s/%s", parent, *name);
        struct stat status;
        if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
            time(NULL) - status.st_mtime > DAY_SECONDS)
            file_remove_tree(path);
    }
}

const char *cache_scratch_folder(Arena *arena, Error *err)
{
    static atomic_flag has_looked = ATOMIC_FLAG_INIT;
    const char *parent = file_absolute(arena, setting_text("TMPDIR", "/tmp"));
    if (!atomic_flag_test_and_set(&has_looked)) remove_abandoned(arena, parent);
    return file_new_folder(arena, parent, SCRATCH_PREFIX, err);
}
