/* Puts a user's core into the program, so that it runs away from its sources. */
#ifndef TROIKA_CLI_COMPILE_EMBED_H
#define TROIKA_CLI_COMPILE_EMBED_H

#include "base/arena.h"
#include "base/error.h"

/* Text for the host compiler, to follow the ABI's declarations, that registers the file, its
 * description, and the files that it names, which lie beside it or in one of `folders`.
 * *paths gets all that were read. */
const char *embed_hardware(Arena *arena, const char *path, Strings folders, Strings *paths,
                           Error *err);

#endif
