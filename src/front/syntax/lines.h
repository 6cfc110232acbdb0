/* Tracks the file and line during one forward pass over preprocessed text. */
#ifndef TROIKA_FRONT_SYNTAX_LINES_H
#define TROIKA_FRONT_SYNTAX_LINES_H

#include "base/error.h"
#include "front/syntax/token.h"

/* Start with `{arena, {path, 1, 1}, text}`. */
typedef struct Lines {
    Arena *arena;
    Place place;
    const char *counted; /* `place` is that of this position */
} Lines;

/* False if the line, which starts with #, is no line marker. */
bool lines_read_marker(Lines *lines, Span line);
Place lines_place(Lines *lines, const char *at);

/* lines_only() keeps just the newlines and line markers of a text, so that what follows keeps its
 * line numbers. lines_joined() gives the rest of the text, on one line. */
const char *lines_only(Arena *arena, Span text);
const char *lines_joined(Arena *arena, Span text);

#endif
