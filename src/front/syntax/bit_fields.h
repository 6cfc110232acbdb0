/* Arithmetic on bit-fields that are wider than int, on which gcc and clang disagree in C. */
#ifndef TROIKA_FRONT_SYNTAX_BIT_FIELDS_H
#define TROIKA_FRONT_SYNTAX_BIT_FIELDS_H

#include "front/syntax/unit.h"

/* Whether the file has such a field, and gcc is the host compiler. */
bool bit_fields_differ(const Unit *unit, const FrontInput *in);

/* The text, which needs `header` before it, with a mask wherever gcc would wrap. NULL on failure.
 */
const char *bit_fields_as_in_gcc(Arena *arena, const FrontInput *in, const char *header,
                                 const char *text, Error *err);

#endif
