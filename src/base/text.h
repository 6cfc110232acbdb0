/* Text that is built piece by piece in an arena, with indentation for generated code. */
#ifndef TROIKA_BASE_TEXT_H
#define TROIKA_BASE_TEXT_H

#include "base/arena.h"

/* Start with `Text t = {.arena = arena}`. */
typedef struct Text {
    Arena *arena;
    char *bytes;
    size_t length, capacity;
    int depth; /* levels of four spaces that text_indent and text_line put first */
} Text;

void text_append(Text *text, const char *bytes, size_t length);
void text_printf(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vprintf(Text *text, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));
void text_indent(Text *text);

/* The indentation, the formatted text and a newline. */
void text_line(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Any bytes as a C string literal, quotes included, in ASCII and on one line. */
void text_quote(Text *text, const char *bytes, size_t length);

/* Any bytes as two hexadecimal digits each, and back. The bytes that are read get a final NUL,
 * which is not counted; they are NULL if the text is malformed. */
const char *text_to_hex(Arena *arena, const void *bytes, size_t size_bytes);
char *text_from_hex(Arena *arena, const char *hex, size_t *size_bytes);

/* Words are split at white space; quotes and backslashes work as they do in gcc's response files.
 */
Strings text_words(Arena *arena, const char *text);

/* The length of the byte order mark with which some editors begin a file, or 0. */
size_t text_mark_bytes(const char *text);

/* What was written so far, ended by a NUL; never NULL. */
const char *text_string(const Text *text);

#endif
