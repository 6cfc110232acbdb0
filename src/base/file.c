/* File access that turns errno into a message naming the file. */
#include "base/file.h"

#include "base/settings.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_TEXT_BYTES = 64 << 20, MOST_FILE_BYTES = 1 << 30 };

static bool cannot(const char *verb, const char *path, Error *err)
{
    return error_set(err, "cannot %s '%s': %s", verb, path, strerror(errno));
}

static char *read_up_to(Arena *arena, const char *path, size_t most_bytes, size_t *size_bytes,
                        Error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        cannot("read", path, err);
        return NULL;
    }
    Text contents = {.arena = arena};
    char piece[16384];
    size_t got;
    do {
        got = fread(piece, 1, sizeof piece, file);
        text_append(&contents, piece, got);
    } while (got == sizeof piece && contents.length <= most_bytes);
    bool ok = !ferror(file) || cannot("read", path, err);
    if (contents.length > most_bytes)
        ok = error_set(
            err, "'%s' has more than %zu MiB, the most that troika reads; is it the right file?",
            path, most_bytes >> 20);
    fclose(file);
    if (size_bytes) *size_bytes = contents.length;
    return ok ? contents.bytes : NULL;
}

char *file_read(Arena *arena, const char *path, size_t *size_bytes, Error *err)
{
    return read_up_to(arena, path, MOST_FILE_BYTES, size_bytes, err);
}

char *file_read_text(Arena *arena, const char *path, Error *err)
{
    size_t size_bytes;
    char *text = read_up_to(arena, path, MOST_TEXT_BYTES, &size_bytes, err);
    if (!text) return NULL;
    if (strlen(text) != size_bytes) {
        error_set(err, "%s holds NUL bytes, so it is no text; save it as UTF-8", path);
        return NULL;
    }
    return text + text_mark_bytes(text);
}

static bool put(const char *path, const char *mode, const void *bytes, size_t size_bytes,
                Error *err)
{
    FILE *file = fopen(path, mode);
    if (!file) return cannot("write", path, err);
    /* A buffer would split the bytes into two writes, between which another writer could append. */
    setvbuf(file, NULL, _IONBF, 0);
    bool complete = fwrite(bytes, 1, size_bytes, file) == size_bytes;
    return (fclose(file) == 0 && complete) || cannot("write", path, err);
}

bool file_write(const char *path, const void *bytes, size_t size_bytes, Error *err)
{
    return put(path, "wbe", bytes, size_bytes, err);
}

bool file_append(const char *path, const char *text, Error *err)
{
    return put(path, "abe", text, strlen(text), err);
}

bool file_replace(Arena *arena, const char *path, const void *bytes, size_t size_bytes, Error *err)
{
    char *draft = arena_printf(arena, "%s" FILE_DRAFT_MARK "XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0) return cannot("write", path, err);
    fchmod(fd, 0644);
    close(fd);
    bool ok = (file_write(draft, bytes, size_bytes, err) && rename(draft, path) == 0) ||
              cannot("write", path, err);
    if (!ok) unlink(draft);
    return ok;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

Strings file_list(Arena *arena, const char *folder)
{
    Strings names = {0};
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, alphasort);
    for (int i = 0; i < count; i++) {
        LIST_PUSH(arena, names, arena_strdup(arena, entries[i]->d_name));
        free(entries[i]);
    }
    free((void *)entries);
    return names;
}

const char *file_stamp(Arena *arena, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
    return arena_printf(arena, "%s %lld %lld.%ld", path, (long long)status.st_size,
                        (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

const char *file_absolute(Arena *arena, const char *path)
{
    char here[PATH_MAX];
    return *path == '/' || !getcwd(here, sizeof here) ? path
                                                      : arena_printf(arena, "%s/%s", here, path);
}

bool file_make_folders(const char *path, Error *err)
{
    char prefix[PATH_MAX];
    size_t length = strlen(path);
    for (size_t end = 1; end <= length; end++) {
        if (path[end] != '/' && path[end] != '\0') continue;
        snprintf(prefix, sizeof prefix, "%.*s", (int)end, path);
        if (mkdir(prefix, 0700) != 0 && errno != EEXIST) return cannot("make", prefix, err);
    }
    return true;
}

const char *file_scratch_folder(Arena *arena, const char *parent, Error *err)
{
    return file_new_folder(arena, parent ? parent : setting_text("TMPDIR", "/tmp"), "troika-", err);
}

const char *file_new_folder(Arena *arena, const char *parent, const char *prefix, Error *err)
{
    char *path = arena_printf(arena, "%s/%sXXXXXX", parent, prefix);
    if (mkdtemp(path)) return path;
    cannot("make a folder in", parent, err);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    remove(path);
    return 0; /* go on with the rest, even if this entry could not be removed */
}

void file_remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *file_root_of(Arena *arena, const char *path, Error *err)
{
    char root[PATH_MAX] = "";
    if (!realpath(path, root)) *root = '\0';
    for (int level = 0; level < 2 && strrchr(root, '/'); level++) *strrchr(root, '/') = '\0';
    const char *header = arena_printf(arena, "%s/include/troika/abi.h", root);
    if (access(header, R_OK) == 0) return arena_strdup(arena, root);
    error_set(err, "'%s' is missing; use `make install`, which keeps bin, include and lib together",
              header);
    return NULL;
}
