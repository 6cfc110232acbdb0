/* Rewrites the directives that stand for other directives or for plain code, such as
 * `metadirective`, `declare variant` and `tile`. This comes before anything else reads the text, so
 * neither the rest of the front end nor the host compiler needs to know them. All lines keep their
 * numbers.
 *
 * A context selector may choose one thing for the host and another for a device. The new text has
 * the device's choice, and a list of edits gives the host's. */
#ifndef TROIKA_FRONT_OPENMP_EXPAND_EXPAND_H
#define TROIKA_FRONT_OPENMP_EXPAND_EXPAND_H

#include "front/front.h"
#include "front/syntax/edits.h"
#include "front/syntax/token.h"

typedef struct Expansion {
    FrontInput input; /* its text is the original itself if there was nothing to expand */
    LIST(Edit) host_edits;
    bool has_variants; /* some code may give other results on the host than on a device */
    Strings warnings;
} Expansion;

bool expand_directives(Arena *arena, const FrontInput *in, Expansion *out, Error *err);

/* Applies the edits of the expanded text, together with the host's choices. */
const char *expand_for_host(const Expansion *expansion, Edits *edits);

/* If the token is a directive that is expanded here, that gcc's preprocessor may not know, and that
 * may hold a macro, returns what follows its first word; otherwise NULL. */
const char *expand_unknown_clauses(Span token);

#endif
