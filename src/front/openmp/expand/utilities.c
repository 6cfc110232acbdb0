/* Expands the directives that plain code or other directives can stand for: `nothing`, `assume`,
 * `assumes`, `error` and `scope`. A file for the host alone keeps them. */
#include "front/openmp/expand/expander.h"

#include <string.h>

static bool has_word(const Pragma *pragma, const char *clause, const char *word)
{
    const Term *term = terms_find(pragma->terms, clause);
    return term && term->argument.begin && span_is(token_next(term->argument.begin), word);
}

/* Outside a region the directive stays for the host compiler, which reports it. */
static void expand_error(Expander *x, const Pragma *pragma)
{
    const Term *clause = terms_find(pragma->terms, "message");
    const char *message = clause && clause->argument.begin ? span_string(x->arena, clause->argument)
                                                           : "\"an `error` directive was reached\"";
    bool is_fatal = !has_word(pragma, "severity", "warning");
    bool is_in_region = pragma_is_in_region(x, pragma);
    Place place = expand_place(x, pragma->line.begin);
    const char *code = "";
    if (has_word(pragma, "at", "execution"))
        code = arena_printf(x->arena, "{__builtin_printf(\"%s: %%s\\n\",%s);%s}",
                            is_fatal ? "error" : "warning", message,
                            is_fatal ? "__builtin_trap();" : "");
    else if (is_in_region && is_fatal)
        expand_fail(x, pragma->line.begin, "%s", message);
    else if (is_in_region)
        LIST_PUSH(x->arena, x->result->warnings,
                  arena_printf(x->arena, "%s:%d:1: warning: %s", place.file, place.line, message));
    expand_by_side(x, pragma->line, code,
                   is_in_region ? code : span_string(x->arena, pragma->line));
}

/* A `scope` is a block and a barrier. One with variables to copy, combine or align becomes a loop
 * that gives each thread one iteration. */
static void expand_scope(Expander *x, const Pragma *pragma)
{
    const char *end = statement_end(pragma->line.end);
    if (terms_find(pragma->terms, "reduction") || terms_find(pragma->terms, "firstprivate") ||
        terms_find(pragma->terms, "allocate")) {
        expand_declare(x, "int", "omp_get_num_threads", "void");
        expand_replace(
            x, pragma->line,
            arena_printf(x->arena,
                         "#pragma omp for schedule(static,1)%s\nfor(int __troika_thread=0;"
                         "__troika_thread<omp_get_num_threads();__troika_thread++)",
                         pragma->terms.at[0].name.end));
        return;
    }
    Text before = {.arena = x->arena};
    text_printf(&before, "{");
    LIST_FOR (term, pragma->terms) {
        if (!span_is(term->name, "private") || !term->argument.begin) continue;
        Spans names = token_split(x->arena, term->argument, ',');
        LIST_FOR (each, names) {
            const char *name = span_string(x->arena, *each);
            text_printf(&before, "__attribute__((unused))__typeof__(%s) %s;", name, name);
        }
    }
    expand_replace(x, pragma->line, text_string(&before));
    expand_insert(x, end, terms_find(pragma->terms, "nowait") ? "}" : "\n#pragma omp barrier\n}");
}

void expand_utilities(Expander *x)
{
    static const char *const without_effect[] = {"nothing", "assume", "assumes", "begin assumes",
                                                 "end assumes"};
    if (!x->has_device_directive) return;

    /* Inner ones come first, since they end first where two end together. */
    for (int i = x->pragmas.count - 1; i >= 0; i--) {
        const Pragma *pragma = &x->pragmas.at[i];
        for (int row = 0; row < COUNT_OF(without_effect); row++)
            if (pragma_is(pragma, without_effect[row])) expand_replace(x, pragma->line, "");
        if (pragma_is(pragma, "error")) expand_error(x, pragma);
        if (pragma_is(pragma, "scope")) expand_scope(x, pragma);
    }
}
