/* Directives that have no probe: declarations that are left to the host compiler, and directives
 * that are C++ attributes in places where expand/ does not read them. Device code that one of them
 * would affect is refused. */
#include "front/openmp/visibility.h"

#include <string.h>

static bool has_token(const char *text, const char *token)
{
    for (Span t = token_next(text); *t.begin; t = token_next(t.end))
        if (span_is(t, token)) return true;
    return false;
}

void unsupported_check_text(Lower *l, int begin, int end)
{
    const char *text = l->unit->text;
    Span attribute = directive_find_attribute((Span){text + begin, text + end});
    if (attribute.begin)
        lower_fail(l, l->b->place,
                   "device code cannot have a directive that is spelled as an attribute; write "
                   "`%s` with `#pragma omp`",
                   span_string(l->arena, attribute));
}

void unsupported_check_threadprivate(Lower *l, const char *name, const Decl *variable, Place place)
{
    LIST_FOR (each, source_of(l)->directives) {
        const Directive *d = *each;
        if (strcmp(d->name, "threadprivate") != 0 || !d->argument || !has_token(d->argument, name))
            continue;
        if (variable && variable->is_local &&
            !visibility_reaches(l->unit, variable->begin, d->shadow_begin))
            continue;
        lower_fail(l, place,
                   "'%s' is threadprivate at line %d, which device code does not support; use a "
                   "variable that is declared inside `parallel`",
                   name, d->place.line);
    }
}
