/* Blanks the declarations of the C++ standard library that a file cannot use, since clang spends
 * most of its time on a small file in parsing those.
 *
 * A declaration can only be used if some other code spells its name. All declarations of one name
 * stay or go together, so no lookup has a different result. Whatever is not recognised stays.
 * A build that fails is made again with the whole library, so no error is owed to this. */
#ifndef TROIKA_FRONT_SYNTAX_PRUNE_H
#define TROIKA_FRONT_SYNTAX_PRUNE_H

#include "base/arena.h"

/* Returns a copy of the preprocessed text in which everything that stays has its old offset and
 * line. Names in the `#pragma` lines of `original` count as used. */
const char *prune_library(Arena *arena, const char *text, const char *original);

#endif
