/* Turns C++'s `[[omp::directive(...)]]` and `[[omp::sequence(...)]]` into pragmas, where they begin
 * a statement or a declaration. */
#include "front/openmp/expand/expander.h"
#include "front/syntax/lines.h"

#include <string.h>

/* Returns false if the list has an attribute that is not OpenMP's. */
static bool add_pragmas(Expander *x, Text *code, Span list, bool is_in_omp)
{
    Terms terms = terms_of(x->arena, list);
    bool is_qualified = false;
    LIST_FOR (term, terms) {
        bool is_known = is_in_omp || is_qualified;
        is_in_omp |=
            span_is(term->name, "omp") && term > terms.at && span_is(term[-1].name, "using");
        is_qualified |= span_is(term->name, "omp");
        if (span_is_among(term->name, "using omp : ::")) continue;
        if (!is_known || !term->argument.begin) return false;
        if (span_is(term->name, "directive"))
            text_printf(code, "\n#pragma omp %s\n", lines_joined(x->arena, term->argument));
        else if (!span_is(term->name, "sequence") || !add_pragmas(x, code, term->argument, true))
            return false;
        is_qualified = false;
    }
    return true;
}

void expand_attributes(Expander *x)
{
    if (!strstr(x->text, "directive")) return;
    Span previous = span_of(";");
    for (Span t = token_next(x->text); *t.begin; previous = t, t = token_next(t.end)) {
        if (!starts_with(t.begin, "[[") || !span_is_among(previous, "; { } ) : else do")) continue;
        Span whole = token_group(t.begin);
        Text code = {.arena = x->arena};
        if (whole.end[-1] != ']' ||
            !add_pragmas(x, &code, span_inside(span_inside(whole)), false) || !code.length)
            continue;
        expand_replace(x, whole, text_string(&code));
        t = (Span){whole.end - 1, whole.end};
    }
}
