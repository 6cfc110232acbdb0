/* The folder of stored schedules: TROIKA_SCHEDULES, or else one in the cache. */
#ifndef TROIKA_RUNTIME_TUNE_SCHEDULE_FOLDER_H
#define TROIKA_RUNTIME_TUNE_SCHEDULE_FOLDER_H

#include "runtime/options.h"
#include "runtime/tune/schedule_file.h"

typedef struct ScheduleMatch {
    const ScheduleFile *file; /* NULL if none applies */
    bool is_exact; /* the file is for exactly this launch; otherwise only its knobs apply */
    const ScheduleFile
        *passed_over; /* a file for this kernel, but for another device or other sizes */
} ScheduleMatch;

/* Finds the file that suits a launch best. Fails if the folder that the user named cannot be read,
 * or if a file is malformed. */
bool schedule_folder_find(Arena *arena, const RunOptions *options, const KernelIdentity *identity,
                          const Device *device, const char *launch, ScheduleMatch *out, Error *err);

/* Stores a variant's file in place of `earlier`, which may be NULL. Returns its path, or NULL. */
const char *schedule_folder_store(Arena *arena, const RunOptions *options,
                                  const KernelIdentity *identity, const Code *code,
                                  const OptRequest *request, const ScheduleFile *earlier,
                                  const char *note, Error *err);

/* The first returns the path of a file in the folder, or NULL if there is no folder. The second
 * writes that file, and reports an error if the path is NULL. */
const char *schedule_folder_path(Arena *arena, const RunOptions *options, const char *name);
bool schedule_folder_write(Arena *arena, const RunOptions *options, const char *path,
                           const char *text, Error *err);

#endif
