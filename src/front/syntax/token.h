/* Just enough of a lexer for preprocessed text: to find directives, and to cut clauses and
 * statement headers at their punctuation. */
#ifndef TROIKA_FRONT_SYNTAX_TOKEN_H
#define TROIKA_FRONT_SYNTAX_TOKEN_H

#include "base/arena.h"

#include <stdbool.h>

/* A range of a NUL-terminated text. */
typedef struct Span {
    const char *begin, *end;
} Span;

typedef LIST(Span) Spans;

Span span_of(const char *text);
bool span_is(Span span, const char *text);
bool span_is_one_of(Span span, const char *const *words_until_null);
bool span_has_text(Span span, const char *text);
bool span_is_blank(Span span);
bool span_is_identifier(Span span);
const char *span_string(Arena *arena, Span span); /* without the spaces around it */

/* The first token at or after `at`; empty at the end of the text. Punctuation comes a character at
 * a time, except for the `::` of a qualified name. token_or_directive() returns a line that starts
 * with # as one token, and token_next() skips it. */
Span token_or_directive(const char *at);
Span token_next(const char *at);

/* From an opening bracket to its partner, both included; it ends with the text if there is none. */
Span token_group(const char *open);

/* The first `c` outside brackets, or NULL. A colon that belongs to a `?` does not count. */
const char *token_find(Span within, char c);
Spans token_split(Arena *arena, Span within, char separator);

/* Splits a list of types or parameters at the commas outside a template's arguments. */
Spans token_split_types(Arena *arena, Span list);

static inline Span span_inside(Span group)
{
    return (Span){group.begin + 1, group.end - 1};
}

/* The text with each use of a name replaced, except where it is that of a member. */
const char *token_replace_name(Arena *arena, const char *text, const char *name,
                               const char *replacement);

bool starts_with(const char *text, const char *prefix);

#endif
