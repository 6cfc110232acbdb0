/* Finds the extents of declarations and statements from their tokens alone, without clang. C++
 * cannot be parsed that way, so an extent is a guess that its user must be able to check. */
#ifndef TROIKA_FRONT_SYNTAX_OUTLINE_H
#define TROIKA_FRONT_SYNTAX_OUTLINE_H

#include "front/syntax/token.h"

/* A declaration outside functions. */
typedef struct Outline {
    Span whole;
    Span body; /* of a function, with the initialisers of a constructor; or empty */
    Span name; /* of a function, unless that is an operator; or empty */
    bool has_parameters, is_class_member;
    LIST(struct Outline) members; /* of a namespace or a class, in order */
} Outline;

Outline outline_of(Arena *arena, const char *text);

/* The member that holds the position, or NULL. */
const Outline *outline_member_at(const Outline *scope, const char *at);

/* The innermost statement of a function's body that holds the position, without its labels. */
Span outline_statement_at(Span body, const char *at);

#endif
