/* Refuses statements that clang would take minutes over. Its time is quadratic in the length of
 * a chain of operators, of `else if`, or of loops without braces. */
#ifndef TROIKA_FRONT_CHAINS_H
#define TROIKA_FRONT_CHAINS_H

#include "base/arena.h"
#include "base/error.h"

/* The text is preprocessed. */
bool chains_check(Arena *arena, const char *path, const char *text, Error *err);

#endif
