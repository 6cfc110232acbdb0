/* The rules for make that -MD and its kin ask for. The host compiler would write them when it
 * preprocesses, which is not in the user's own command for an input that troika replaces. */
#ifndef TROIKA_CLI_COMPILE_DEPENDENCIES_H
#define TROIKA_CLI_COMPILE_DEPENDENCIES_H

#include "base/process.h"
#include "cli/compile/arguments.h"

/* Gives a preprocessing step the names of the file and the target that the user's command implies.
 */
void dependencies_add_names(Arena *arena, Arguments args, const char *source, Process *host);

/* A CUDA file is preprocessed twice, and each pass writes the file anew. So the rules of the first
 * are read before the second, and added to its own afterwards. */
typedef struct Dependencies {
    const char *path, *rules; /* NULL if there are none */
} Dependencies;

Dependencies dependencies_read(Arena *arena, Arguments args, const char *source);
bool dependencies_add(Arena *arena, Dependencies earlier, Error *err);

/* For an input that is compiled alone, and that no preprocessor reads. */
bool dependencies_write(Arena *arena, Arguments args, const char *source, Strings paths,
                        Error *err);

#endif
