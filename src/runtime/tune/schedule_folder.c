/* Finds the schedule file that suits a launch best, and names and writes new files. */
#include "runtime/tune/schedule_folder.h"

#include "base/cache.h"
#include "base/file.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char suffix[] = ".schedule";

/* Sizes within this factor of each other usually want the same tiles. */
static const double similar_factor = 2;

static const char *folder_path(Arena *arena, const RunOptions *options)
{
    if (options->schedules_path) return options->schedules_path;
    const char *cache = cache_folder(arena);
    return cache ? arena_printf(arena, "%s/schedules", cache) : NULL;
}

/* ---- Finding ---- */

static bool is_schedule(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, suffix) == 0;
}

/* All programs share the cache's folder, so only the kernel's own files are read there. */
static bool list_files(Arena *arena, const RunOptions *options, const KernelIdentity *identity,
                       Strings *paths, Error *err)
{
    const char *folder = folder_path(arena, options);
    bool is_named = options->schedules_path;
    if (is_named && access(arena_printf(arena, "%s/.", folder), R_OK) != 0 &&
        !(errno == ENOENT && options_tune_stores(options)))
        return error_set(err, "cannot read the folder '%s', which TROIKA_SCHEDULES names: %s",
                         folder, strerror(errno));
    Strings names = folder ? file_list(arena, folder) : (Strings){0};
    LIST_FOR (name, names)
        if (is_schedule(*name) && (is_named || strstr(*name, identity->digest)))
            LIST_PUSH(arena, *paths, arena_printf(arena, "%s/%s", folder, *name));
    return true;
}

/* The file's description need only be a prefix of the device's, so a user may shorten it to cover
 * more devices. */
static bool is_for_device(const ScheduleFile *file, const char *device)
{
    size_t length = file->device ? strlen(file->device) : 0;
    return !length ||
           (strncmp(file->device, device, length) == 0 && !isalnum((unsigned char)device[length]));
}

/* How badly a file suits a launch: 0 if it is for the same launch, 0.5 if it is for any launch, and
 * 1 or more if it is for other sizes. */
static double launch_distance(const ScheduleFile *file, const char *launch)
{
    if (!file->launch) return 0.5;
    return strcmp(file->launch, launch) == 0 ? 0
                                             : schedule_file_launch_distance(file->launch, launch);
}

bool schedule_folder_find(Arena *arena, const RunOptions *options, const KernelIdentity *identity,
                          const Device *device, const char *launch, ScheduleMatch *out, Error *err)
{
    *out = (ScheduleMatch){0};
    Strings paths = {0};
    if (options->tune == TUNE_OFF) return true;
    if (!list_files(arena, options, identity, &paths, err)) return false;

    const char *description = schedule_file_describe_device(arena, device);
    bool borrows = options->tune == TUNE_BORROW;
    double least = INFINITY;
    LIST_FOR (path, paths) {
        const char *text = file_read_text(arena, *path, err);
        const ScheduleFile *file = text ? schedule_file_parse(arena, *path, text, err) : NULL;
        if (!file) return false;
        if (strcmp(file->kernel, identity->digest) != 0) continue;
        double distance = launch_distance(file, launch);
        if (!borrows && (!is_for_device(file, description) || distance > similar_factor)) {
            out->passed_over = file;
        } else if (!out->file || distance < least) {
            least = distance;
            out->file = file;
            out->is_exact = distance < 1 && !borrows;
        }
    }
    return true;
}

/* ---- Storing ---- */

static const char *file_name(Arena *arena, const KernelIdentity *identity, const Code *code,
                             const OptRequest *request)
{
    char *name = arena_printf(arena, "%.60s", identity->name);
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c)) *c = '_';
    const char *variant[] = {schedule_file_describe_device(arena, code->device),
                             schedule_file_describe_launch(arena, request)};
    return arena_printf(arena, "%s-%s-%s-%.6s%s", name, identity->digest, code->device->ops->name,
                        cache_digest(arena, (Strings){variant, COUNT_OF(variant)}), suffix);
}

const char *schedule_folder_path(Arena *arena, const RunOptions *options, const char *name)
{
    const char *folder = folder_path(arena, options);
    return folder ? arena_printf(arena, "%s/%s", folder, name) : NULL;
}

bool schedule_folder_write(Arena *arena, const RunOptions *options, const char *path,
                           const char *text, Error *err)
{
    if (!path)
        return error_set(err,
                         "there is no home folder to hold schedules; name one in TROIKA_SCHEDULES");

    /* Other processes may be reading the folder. */
    return file_make_folders(folder_path(arena, options), err) &&
           file_replace(arena, path, text, strlen(text), err);
}

const char *schedule_folder_store(Arena *arena, const RunOptions *options,
                                  const KernelIdentity *identity, const Code *code,
                                  const OptRequest *request, const ScheduleFile *earlier,
                                  const char *note, Error *err)
{
    bool replaces = earlier && earlier->launch && earlier->device &&
                    strcmp(earlier->launch, schedule_file_describe_launch(arena, request)) == 0;
    const char *path =
        replaces ? earlier->path
                 : schedule_folder_path(arena, options, file_name(arena, identity, code, request));
    return schedule_folder_write(arena, options, path,
                                 schedule_file_print(arena, identity, code, request, note), err)
               ? path
               : NULL;
}
