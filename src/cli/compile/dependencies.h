/* The dependency files that -MD and related options ask for. The host compiler writes them while it
 * preprocesses. If troika replaces an input by preprocessed text, the user's own command no longer
 * does that, so troika must. */
#ifndef TROIKA_CLI_COMPILE_DEPENDENCIES_H
#define TROIKA_CLI_COMPILE_DEPENDENCIES_H

#include "base/process.h"
#include "cli/compile/arguments.h"

/* Adds -MF and -MQ to a preprocessing step, with the file and the target that the user's command
 * implies. */
void dependencies_add_names(Arena *arena, Arguments args, const char *source, Process *host);

/* A CUDA file is preprocessed twice, and each pass overwrites the dependency file. So the first
 * pass's rules are read before the second pass, and added to the file afterwards. */
typedef struct Dependencies {
    const char *path, *rules; /* NULL if there are none */
} Dependencies;

Dependencies dependencies_read(Arena *arena, Arguments args, const char *source);
bool dependencies_add(Arena *arena, Dependencies earlier, Error *err);

/* Writes the dependency file for an input that no preprocessor reads, such as Verilog, if it is
 * compiled with -c. */
bool dependencies_write(Arena *arena, Arguments args, const char *source, Strings paths,
                        Error *err);

#endif
