/* Warnings about code that is meant for a device, but that troika leaves to the host compiler. */
#ifndef TROIKA_CLI_COMPILE_HOST_ONLY_H
#define TROIKA_CLI_COMPILE_HOST_ONLY_H

#include "base/arena.h"

/* Warns of the first `#pragma acc` in a file's preprocessed text, if it has one. */
void host_only_warn_of_openacc(Arena *arena, const char *path, const char *text);

/* Warns of a source in a language that troika does not read. */
void host_only_warn_of_language(const char *path);

/* Warns of an object or an archive, if another compiler has built offload regions into it. */
void host_only_warn_of_object(const char *path);

#endif
