/* Cache files are named by the 128-bit hash of their key, and live under TROIKA_CACHE_DIR. Each
 * holds its product and then a trailer, "
 * troika-cache 1 MAKER SUM
 * ". MAKER identifies the tool that built the product. SUM is a checksum of the file's name and of
 * all bytes before SUM. */
#include "base/cache.h"

#include "base/cache_eviction.h"
#include "base/file.h"
#include "base/settings.h"
#include "base/text.h"

#define XXH_INLINE_ALL
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>
#include <xxhash.h>

#define MARK "\ntroika-cache 1 "

enum {
    CHECKSUM_BYTES = CACHE_DIGEST_LENGTH + 2,
    TRAILER_BYTES = sizeof MARK - 1 + CACHE_DIGEST_LENGTH + CHECKSUM_BYTES
};
enum { FRESH_SECONDS = 3600 }; /* a file's date records its last use, to this precision */

static const char *hash_in_hex(Arena *arena, XXH128_hash_t hash)
{
    return arena_printf(arena, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

const char *cache_digest(Arena *arena, Strings key)
{
    XXH3_state_t state;
    XXH3_128bits_reset(&state);
    LIST_FOR (part, key) XXH3_128bits_update(&state, *part, strlen(*part) + 1);
    return hash_in_hex(arena, XXH3_128bits_digest(&state));
}

/* ---- The folder ---- */

const char *cache_folder(Arena *arena)
{
    const char *chosen = setting_text("TROIKA_CACHE_DIR", NULL);
    const char *caches = setting_text("XDG_CACHE_HOME", NULL);
    const char *home = setting_text("HOME", NULL);
    if (chosen) return chosen;
    if (caches) return arena_printf(arena, "%s/troika", caches);
    return home ? arena_printf(arena, "%s/.cache/troika", home) : NULL;
}

static bool has_trusted_owner(const struct stat *status)
{
    return status->st_uid == geteuid() || status->st_uid == 0;
}

static bool is_open_to_others(const struct stat *status)
{
    return status->st_mode & (S_IWGRP | S_IWOTH);
}

bool cache_open(Arena *arena, const char **folder, Error *err)
{
    const char *named = cache_folder(arena);
    char absolute[PATH_MAX];
    struct stat status;
    *folder = NULL;
    if (!cache_size_limit(&(int64_t){0}, err)) return false;
    if (!named) error_set(err, "there is no home folder");
    if (!named || (access(named, F_OK) != 0 && !file_make_folders(named, err))) return true;
    if (!realpath(named, absolute) || stat(absolute, &status) != 0) {
        error_set(err, "cannot open '%s': %s", named, strerror(errno));
        return true;
    }
    if (!has_trusted_owner(&status) || is_open_to_others(&status))
        return error_set(err,
                         "the cache '%s' holds code that gets loaded, and %s set TROIKA_CACHE_DIR "
                         "to a folder of your own",
                         absolute,
                         has_trusted_owner(&status)
                             ? "others can write to it; run `chmod go-w` on it, or"
                             : "belongs to another user;");
    *folder = arena_strdup(arena, absolute);
    return true;
}

/* ---- Files ---- */

static const char *mark_of(Arena *arena, const char *maker)
{
    return arena_printf(arena, MARK "%s", maker ? cache_digest(arena, (Strings){&maker, 1}) : "");
}

static const char *checksum_of(Arena *arena, const char *name, const char *bytes, size_t size_bytes)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(bytes, size_bytes, XXH3_64bits(name, strlen(name)));
    return arena_printf(arena, " %s\n", hash_in_hex(arena, hash));
}

/* Reads the file into the entry. Returns false if the file is missing, damaged, not to be trusted,
 * or was built by another tool than the entry's `maker`. */
static bool read_file(Arena *arena, const char *path, CacheEntry *entry)
{
    struct stat status;
    size_t size_bytes;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !has_trusted_owner(&status) ||
        is_open_to_others(&status))
        return false;
    char *bytes = file_read(arena, path, &size_bytes, &(Error){0});
    if (!bytes || size_bytes < TRAILER_BYTES) return false;
    char *trailer = bytes + size_bytes - TRAILER_BYTES;
    const char *mark = mark_of(arena, entry->maker);
    if (strncmp(trailer, mark, strlen(mark)) != 0 ||
        strcmp(bytes + size_bytes - CHECKSUM_BYTES,
               checksum_of(arena, basename(path), bytes, size_bytes - CHECKSUM_BYTES)) != 0)
        return false;
    *trailer = '\0';
    entry->bytes = bytes;
    entry->size_bytes = size_bytes - TRAILER_BYTES;
    if (time(NULL) - status.st_mtime > FRESH_SECONDS) utime(path, NULL);
    return true;
}

/* Readable by all, so that the folder's permissions alone decide who else may use the cache. */
static bool write_file(Arena *arena, const char *path, const CacheEntry *entry, Error *err)
{
    Text contents = {.arena = arena};
    text_append(&contents, entry->bytes, entry->size_bytes);
    text_printf(&contents, "%s", mark_of(arena, entry->maker ? entry->maker : ""));
    text_printf(&contents, "%s",
                checksum_of(arena, basename(path), contents.bytes, contents.length));
    return file_replace(arena, path, contents.bytes, contents.length, err);
}

char *cache_read(Arena *arena, const char *name)
{
    const char *folder;
    CacheEntry entry = {0};
    if (cache_open(arena, &folder, &(Error){0}) && folder)
        read_file(arena, arena_printf(arena, "%s/%s", folder, name), &entry);
    return entry.bytes;
}

void cache_write(Arena *arena, const char *name, const char *text)
{
    const char *folder;
    Error ignored;
    CacheEntry entry = {.bytes = (char *)text, .size_bytes = strlen(text)};
    if (cache_open(arena, &folder, &ignored) && folder)
        write_file(arena, arena_printf(arena, "%s/%s", folder, name), &entry, &ignored);
}

/* ---- Fetching ---- */

static void warn_not_cached(const Error *why)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_warned))
        fprintf(stderr,
                "troika: warning: the cache takes no new code, so each run compiles again: %s\n"
                "  set TROIKA_CACHE_DIR to a folder that has room and that you can write to\n",
                error_cause(why));
}

/* Builds the product, stores it at `path` and loads it. `path` is NULL, with the reason in `err`,
 * if there is no cache. The copy in the cache is loaded by preference, since TMPDIR may forbid
 * running code. The copy in `scratch` is the fallback, since another process may already have
 * cleared the cache. */
static bool build(Arena *arena, CacheEntry *entry, const char *scratch, const char *path,
                  Error *err)
{
    Error why_not_cached = *err;
    const char *product = arena_printf(arena, "%s/product%s", scratch, entry->suffix);
    if (!entry->build(entry->context, scratch, product, err) ||
        !(entry->bytes = file_read(arena, product, &entry->size_bytes, err)))
        return false;
    bool is_kept = path && write_file(arena, path, entry, &why_not_cached);
    if (!is_kept) warn_not_cached(&why_not_cached);
    if (!entry->load || (is_kept && entry->load(entry->context, path, err)) ||
        entry->load(entry->context, product, err))
        return true;
    if (is_kept) unlink(path);
    return false;
}

bool cache_fetch(Arena *arena, CacheEntry *entry, Error *err)
{
    const char *folder;
    if (!cache_open(arena, &folder, err)) return false;
    const char *path = folder ? arena_printf(arena, "%s/%s%s", folder,
                                             cache_digest(arena, entry->key), entry->suffix)
                              : NULL;

    /* A load fails if another process clears the cache just then. */
    entry->built = !path || !read_file(arena, path, entry) ||
                   (entry->load && !entry->load(entry->context, path, err));
    if (!entry->built) return true;

    const char *scratch = cache_scratch_folder(arena, err);
    if (!scratch) return error_note(err, "set TMPDIR to a folder that you can write to");
    bool ok = build(arena, entry, scratch, path, err);
    file_remove_tree(scratch);
    if (ok && folder) cache_evict(arena, folder, entry->size_bytes);
    return ok;
}
