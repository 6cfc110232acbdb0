/* Changes to a text, collected in any order and applied at once. They must not overlap. */
#ifndef TROIKA_FRONT_SYNTAX_EDITS_H
#define TROIKA_FRONT_SYNTAX_EDITS_H

#include "base/arena.h"

typedef struct Edit {
    int begin, end; /* what it replaces in the source */
    const char *text;
    int order;
    int result_end; /* where the text ends in the result, once applied */
} Edit;

/* Start with `Edits e = {.arena = arena, .source = text}`. */
typedef struct Edits {
    Arena *arena;
    const char *source;
    LIST(Edit) list;
} Edits;

void edits_replace(Edits *edits, int begin, int end, const char *text);

/* Insertions at one place keep the order in which they were made. */
void edits_insert(Edits *edits, int at, const char *text);

const char *edits_apply(Edits *edits);

/* Maps an offset in the result back to the source. It must be outside inserted text, or at its
 * end. */
int edits_source_offset(const Edits *applied, int offset);

#endif
