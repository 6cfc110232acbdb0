/* Places in preprocessed text, for a reader that goes through it once. */
#ifndef TROIKA_FRONT_SYNTAX_LINES_H
#define TROIKA_FRONT_SYNTAX_LINES_H

#include "base/error.h"
#include "front/syntax/token.h"

/* Start with `{arena, {path, 1, 1}, text}`. */
typedef struct Lines {
    Arena *arena;
    Place place;
    const char *counted; /* up to here */
} Lines;

/* False if the line, which starts with #, is no line marker. */
bool lines_read_marker(Lines *lines, Span line);
Place lines_place(Lines *lines, const char *at);

/* The newlines and line markers of a text, so that what follows stays in its place; and the rest of
 * it, on one line. */
const char *lines_only(Arena *arena, Span text);
const char *lines_joined(Arena *arena, Span text);

#endif
