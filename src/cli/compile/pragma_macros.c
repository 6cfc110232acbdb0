/* Expands the macros in directives that gcc does not know; see pragma_macros.h. */
#include "cli/compile/pragma_macros.h"

#include "base/text.h"
#include "front/openmp/expand/expand.h"

#include <string.h>

static const char line_start[] = "__troika_pragma ";

bool pragma_macros_may_remain(const char *text)
{
    if (!strstr(text, "pragma omp")) return false;
    for (Span t = token_or_directive(text); *t.begin; t = token_or_directive(t.end))
        if (expand_unknown_clauses(t)) return true;
    return false;
}

const char *pragma_macros_source(Arena *arena, const char *text)
{
    Text source = {.arena = arena};
    for (Span t = token_or_directive(text); *t.begin; t = token_or_directive(t.end)) {
        const char *clauses = expand_unknown_clauses(t);
        if (clauses)
            text_printf(&source, "%s%.*s\n", line_start, (int)(t.end - clauses), clauses);
        else if (starts_with(t.begin, "#define ") || starts_with(t.begin, "#undef "))
            text_printf(&source, "%.*s\n", (int)(t.end - t.begin), t.begin);
    }
    return text_string(&source);
}

const char *pragma_macros_restore(Arena *arena, const char *text, const char *expanded)
{
    Edits edits = {arena, text};
    for (Span t = token_or_directive(text); *t.begin; t = token_or_directive(t.end)) {
        const char *clauses = expand_unknown_clauses(t);
        if (!clauses) continue;
        expanded = strstr(expanded, line_start);
        if (!expanded) break;
        expanded += strlen(line_start) - 1;
        edits_replace(&edits, (int)(clauses - text), (int)(t.end - text),
                      arena_strndup(arena, expanded, strcspn(expanded, "\n")));
    }
    return edits_apply(&edits);
}
