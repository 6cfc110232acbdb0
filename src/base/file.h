/* Whole files and scratch folders. */
#ifndef TROIKA_BASE_FILE_H
#define TROIKA_BASE_FILE_H

#include "base/arena.h"
#include "base/error.h"

/* The contents with a NUL after them, or NULL. `size_bytes` may be NULL. */
char *file_read(Arena *arena, const char *path, size_t *size_bytes, Error *err);

/* Reads text that people edit, and drops any byte order mark. Returns NULL if the file holds a NUL
 * or is huge. */
char *file_read_text(Arena *arena, const char *path, Error *err);

bool file_write(const char *path, const void *bytes, size_t size_bytes, Error *err);

/* Marks the temporary file of file_replace, which a killed process may leave. */
#define FILE_DRAFT_MARK ".draft-"

/* Replaces the file atomically, so that readers see all of the old or all of the new contents. Only
 * the owner can write to the new file. */
bool file_replace(Arena *arena, const char *path, const void *bytes, size_t size_bytes, Error *err);

/* The names in a folder, sorted, without hidden ones; none if it cannot be read. */
Strings file_list(Arena *arena, const char *folder);

/* Text that changes whenever the file is written anew; NULL if there is no such file. */
const char *file_stamp(Arena *arena, const char *path);

const char *file_absolute(Arena *arena, const char *path);

/* Several processes may add to one file. */
bool file_append(const char *path, const char *text, Error *err);

/* Makes the folder and its missing parents, private to the user. */
bool file_make_folders(const char *path, Error *err);

/* A new private folder inside `parent`, or inside TMPDIR if that is NULL. NULL on failure. */
const char *file_scratch_folder(Arena *arena, const char *parent, Error *err);
const char *file_new_folder(Arena *arena, const char *parent, const char *prefix, Error *err);
void file_remove_tree(const char *path);

/* The folder that holds troika's bin, include and lib, given a file in one of them; or NULL. */
const char *file_root_of(Arena *arena, const char *path, Error *err);

#endif
