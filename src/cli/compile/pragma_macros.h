/* gcc's preprocessor expands macros only in the OpenMP directives that gcc knows. troika handles
 * some others, such as `tile sizes(N, N)`, so the macros in those are expanded in a further run. */
#ifndef TROIKA_CLI_COMPILE_PRAGMA_MACROS_H
#define TROIKA_CLI_COMPILE_PRAGMA_MACROS_H

#include "base/arena.h"

/* Whether preprocessed text has such a directive. */
bool pragma_macros_may_remain(const char *text);

/* Takes text that was preprocessed with -dD. Returns a source with its definitions, and those
 * directives as plain lines. */
const char *pragma_macros_source(Arena *arena, const char *text);

/* Replaces the directives in `text` by the lines of that source, once it has been preprocessed. */
const char *pragma_macros_restore(Arena *arena, const char *text, const char *expanded);

#endif
