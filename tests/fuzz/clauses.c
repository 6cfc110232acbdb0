/* Apart from the others, since the front end and the runtime use some of the same names. */
#include "front/openmp/directive.h"
#include "targets.h"

#include <string.h>

bool fuzz_try_clauses(Arena *arena, const char *text, Error *err)
{
    Directive directive = {0};
    directive_parse(arena, &directive, arena_strndup(arena, text, strcspn(text, "\n")));
    return !directive.error || error_set(err, "%s", directive.error);
}
