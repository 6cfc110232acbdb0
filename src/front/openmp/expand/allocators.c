/* Expands `allocate` and `uses_allocators`. A device keeps a variable in the same memory whichever
 * allocator it has, so all that remains of an allocator is the alignment that it asks for. */
#include "front/openmp/expand/expander.h"

#include <string.h>

static const char predefined[] =
    "omp_default_mem_alloc omp_large_cap_mem_alloc omp_const_mem_alloc omp_high_bw_mem_alloc "
    "omp_low_lat_mem_alloc omp_cgroup_mem_alloc omp_pteam_mem_alloc omp_thread_mem_alloc "
    "omp_null_allocator";

static bool is_predefined(Span allocator)
{
    Span first = token_next(allocator.begin);
    return span_is_among(first, predefined) && token_next(first.end).begin >= allocator.end;
}

/* Which traits an allocator has is known only when the program runs, so a variable gets the largest
 * alignment that any trait in the file asks for. Returns 0 if there is none. */
static long alignment_of_traits(Expander *x, const char *at)
{
    static const char key[] = "omp_atk_alignment";
    long most = 0;
    for (const char *use = x->text; (use = strstr(use, key)); use++) {
        Span after = token_next(use + strlen(key));
        if (span_is(after, "=")) continue; /* its definition */
        long bytes = 0;
        Span value = token_next(after.end);
        if (span_is(value, ".")) value = token_next(token_next(token_next(value.end).end).end);
        if (*value.begin == '(') value = token_group(value.begin);
        if (!span_is(after, ",") || !span_number(value, &bytes) ||
            !span_is(token_next(value.end), "}"))
            expand_fail(x, at,
                        "this allocator may have the alignment trait of line %d, which is no plain "
                        "number; use a predefined allocator with `align`",
                        expand_place(x, use).line);
        if (bytes > most) most = bytes;
    }
    return most;
}

/* The alignment that these clauses or modifiers ask for, as an expression, or NULL. */
static const char *alignment_of(Expander *x, const char *at, Span align, Span allocator)
{
    const char *asked = align.begin ? span_string(x->arena, align) : NULL;
    long trait = allocator.begin && !is_predefined(allocator) ? alignment_of_traits(x, at) : 0;
    if (!trait) return asked;
    return asked ? arena_printf(x->arena, "(%s)>%ld?(%s):%ld", asked, trait, asked, trait)
                 : arena_printf(x->arena, "%ld", trait);
}

static Span argument_of(Terms terms, const char *name)
{
    const Term *term = terms_find(terms, name);
    return term ? term->argument : (Span){0};
}

/* The directive comes before any use of its variables, so their last mention declares them. */
static void align_variable(Expander *x, const Pragma *pragma, const char *name,
                           const char *alignment)
{
    const char *end = NULL;
    for (Span t = token_next(x->text); t.begin < pragma->line.begin; t = token_next(t.end))
        if (span_is(t, name)) end = t.end;
    if (!end) {
        expand_fail(x, pragma->line.begin, "`allocate` names '%s', which is not declared", name);
        return;
    }
    while (span_is(token_next(end), "[")) end = token_group(token_next(end).begin).end;
    expand_insert(
        x, end,
        arena_printf(x->arena, " __attribute__((aligned((%s)>16?(%s):16)))", alignment, alignment));
}

static void expand_directive(Expander *x, const Pragma *pragma)
{
    const char *alignment = alignment_of(x, pragma->line.begin, argument_of(pragma->terms, "align"),
                                         argument_of(pragma->terms, "allocator"));
    Span list = pragma->terms.at[0].argument;
    Spans names = list.begin && alignment ? token_split(x->arena, list, ',') : (Spans){0};
    LIST_FOR (name, names) align_variable(x, pragma, span_string(x->arena, *name), alignment);
    if (pragma_is_in_region(x, pragma)) expand_replace(x, pragma->line, "");
}

/* Returns the clause as `allocate(align(n): list)`, or nothing. */
static const char *reduced_clause(Expander *x, const Pragma *pragma, Span argument)
{
    const char *colon = token_find(argument, ':');
    if (!colon) return "";
    Span modifiers = {argument.begin, colon};
    Terms terms = terms_of(x->arena, modifiers);
    Span align = argument_of(terms, "align"), allocator = argument_of(terms, "allocator");
    const char *alignment = alignment_of(x, pragma->line.begin, align,
                                         align.begin || allocator.begin ? allocator : modifiers);
    if (!alignment) return "";
    return arena_printf(x->arena, "allocate(align(%s)%s)", alignment,
                        span_string(x->arena, (Span){colon, argument.end}));
}

/* Declares the region's own copy of each allocator that is not predefined. The list is either
 * `name(traits), ...` or `traits(t), memspace(m): name`. */
static void declare_allocators(Expander *x, Text *code, Span argument)
{
    const char *colon = token_find(argument, ':');
    Terms modifiers = colon ? terms_of(x->arena, (Span){argument.begin, colon}) : (Terms){0};
    Terms allocators = terms_of(x->arena, colon ? (Span){colon + 1, argument.end} : argument);
    Span space = argument_of(modifiers, "memspace");
    LIST_FOR (allocator, allocators) {
        if (is_predefined(allocator->name)) continue;
        Span given = colon ? argument_of(modifiers, "traits") : allocator->argument;
        const char *traits = given.begin ? span_string(x->arena, given) : NULL;
        text_printf(code,
                    "__attribute__((unused))omp_allocator_handle_t %s=omp_init_allocator(%s,%s);",
                    span_string(x->arena, allocator->name),
                    space.begin ? span_string(x->arena, space) : "omp_default_mem_space",
                    traits ? arena_printf(x->arena, "sizeof(%s)/sizeof*(%s),(omp_alloctrait_t*)%s",
                                          traits, traits, traits)
                           : "0,0");
    }
}

/* Nothing may come between `target` and `teams`, or between a directive and its loops. */
static void begin_region_with(Expander *x, const Pragma *pragma, const char *declarations)
{
    const Pragma *last = x->pragmas.at + x->pragmas.count - 1;
    const char *at = pragma->line.end;
    for (; pragma < last && !(pragma->leaves & LEAVES_LOOP); at = (++pragma)->line.end) {
        Span first = token_next(at);
        const char *start = span_is(first, "{") ? first.end : at;
        bool opens_teams =
            pragma[1].leaves & LEAF_TEAMS && token_next(start).begin > pragma[1].line.begin;
        if (!opens_teams && pragma_before(x, pragma + 1) != pragma) break;
    }
    Spans heads = pragma->leaves & LEAVES_LOOP
                      ? statement_loop_heads(x->arena, at, pragma_loop_count(pragma))
                      : (Spans){0};
    if (heads.count) at = heads.at[heads.count - 1].end;
    expand_insert(x, at, arena_printf(x->arena, "\n{%s", declarations));
    expand_insert(x, statement_end(at), "}");
}

static void expand_clauses(Expander *x, const Pragma *pragma)
{
    Text line = {.arena = x->arena}, declarations = {.arena = x->arena};
    text_printf(&line, "#pragma omp");
    LIST_FOR (term, pragma->terms) {
        if (span_is(term->name, "uses_allocators") && term->argument.begin)
            declare_allocators(x, &declarations, term->argument);
        else if (span_is(term->name, "allocate") && term->argument.begin)
            text_printf(&line, " %s", reduced_clause(x, pragma, term->argument));
        else
            text_printf(&line, " %s", span_string(x->arena, term->whole));
    }
    expand_by_side(x, pragma->line, text_string(&line),
                   pragma_is_in_region(x, pragma) ? text_string(&line)
                                                  : span_string(x->arena, pragma->line));
    if (declarations.length) begin_region_with(x, pragma, text_string(&declarations));
}

void expand_allocators(Expander *x)
{
    if (!x->has_device_directive) return;
    LIST_FOR (pragma, x->pragmas) {
        if (pragma_is(pragma, "allocate"))
            expand_directive(x, pragma);
        else if (terms_find(pragma->terms, "allocate") ||
                 terms_find(pragma->terms, "uses_allocators"))
            expand_clauses(x, pragma);
    }
}
