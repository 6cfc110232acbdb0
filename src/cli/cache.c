/* `troika cache`: shows the cache, or clears it. Clearing keeps the schedules, since they took time
 * to tune. */
#include "base/cache.h"

#include "base/cache_eviction.h"
#include "cli/commands.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static double in_mebibytes(int64_t bytes)
{
    return (double)bytes / (1 << 20);
}

int command_cache(Arena *arena, Strings args, Error *err)
{
    bool clears =
        args.count == 1 && (!strcmp(args.at[0], "clear") || !strcmp(args.at[0], "--clear"));
    if (args.count > clears) {
        error_set(err, "write `troika cache` to show the cache, or `troika cache clear`");
        return COMMAND_FAILED;
    }
    const char *folder;
    int64_t limit_bytes, total_bytes = 0;
    if (!cache_open(arena, &folder, err) || !folder || !cache_size_limit(&limit_bytes, err))
        return COMMAND_FAILED;
    CacheFiles files = cache_list_files(arena, folder);
    LIST_FOR (file, files) {
        total_bytes += file->size_bytes;
        if (!clears || unlink(file->path) == 0 || errno == ENOENT) continue;
        error_set(err, "cannot remove '%s': %s", file->path, strerror(errno));
        return COMMAND_FAILED;
    }
    printf("folder     %s%s\n", folder, access(folder, W_OK) == 0 ? "" : " (read-only)");
    printf("%-10s %d files, %.1f MiB\n", clears ? "removed" : "code", files.count,
           in_mebibytes(total_bytes));
    printf("limit      %.1f MiB; TROIKA_CACHE_LIMIT sets it, in bytes\n",
           in_mebibytes(limit_bytes));
    printf("schedules  %d, which are never removed\n",
           file_list(arena, arena_printf(arena, "%s/schedules", folder)).count);
    return 0;
}
