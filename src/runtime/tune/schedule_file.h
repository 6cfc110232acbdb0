/* A stored schedule: the text file that holds one variant's steps and knobs, and says which kernel,
 * device and launch they are for. docs/tuning.md describes the format. */
#ifndef TROIKA_RUNTIME_TUNE_SCHEDULE_FILE_H
#define TROIKA_RUNTIME_TUNE_SCHEDULE_FILE_H

#include "runtime/compile/code.h"

/* Identifies a user's kernel in schedule files and reports. */
typedef struct KernelIdentity {
    const char *name; /* the name of the function around the region */
    Place place;

    /* A digest of the kernel's IR, which stays the same if the kernel moves in the source. */
    const char *digest;
} KernelIdentity;

KernelIdentity kernel_identity_of(Arena *arena, const char *name, Place place,
                                  const IrModule *linked);

typedef LIST(int) Lines;

typedef struct ScheduleFile {
    const char *path;
    const char *kernel;          /* the digest of a KernelIdentity */
    const char *device, *launch; /* NULL if the file applies to any */
    Knobs knobs;
    Lines knob_lines;
    const char *steps; /* the file with all but the steps blanked; NULL if it has none */
    int last_nest, last_nest_line;
} ScheduleFile;

/* NULL if the text is malformed. */
ScheduleFile *schedule_file_parse(Arena *arena, const char *path, const char *text, Error *err);

/* With `is_exact`, replays the steps, and refuses whatever does not fit the kernel. Otherwise the
 * recipes take those of the knobs' values that they can. NULL on failure. */
Code *schedule_file_apply(const ScheduleFile *file, bool is_exact, OptRequest request, Error *err);

/* Returns the text of the file for `code`, which was made from `request` with some knobs set.
 * `note` becomes a comment. */
const char *schedule_file_print(Arena *arena, const KernelIdentity *identity, const Code *code,
                                const OptRequest *request, const char *note);

/* The texts of a file's `device` and `launch` lines, such as "cpu, NAME, 2 threads, ..." and
 * "n=1021 in 1..32768, lda=1024, b overlaps a". */
const char *schedule_file_describe_device(Arena *arena, const Device *device);
const char *schedule_file_describe_launch(Arena *arena, const OptRequest *request);

/* The largest factor by which a size differs between two descriptions of launches. */
double schedule_file_launch_distance(const char *launch, const char *other);

#endif
