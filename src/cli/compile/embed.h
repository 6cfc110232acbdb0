/* Embeds the sources of a user's core in the program, so that it runs where they are absent. */
#ifndef TROIKA_CLI_COMPILE_EMBED_H
#define TROIKA_CLI_COMPILE_EMBED_H

#include "base/arena.h"
#include "base/error.h"

/* Returns C code that registers the file, its description and the files that it names, which are
 * looked for beside it and in `folders`. The code must follow the declarations of abi.h. *paths
 * gets the paths of all files that were read. */
const char *embed_hardware(Arena *arena, const char *path, Strings folders, Strings *paths,
                           Error *err);

#endif
