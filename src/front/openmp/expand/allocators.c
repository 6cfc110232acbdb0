/* Expands `allocate` and `uses_allocators`. A device keeps a variable in the same memory whichever
 * allocator it has, so all that remains of an allocator is the alignment that it asks for. */
#include "front/openmp/expand/expander.h"

#include <string.h>

/* An `aligned` attribute on a variable could also lower its alignment, so none asks for less. */
enum { NATURAL_ALIGNMENT = 16 };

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
    if (!asked && !trait) return NULL;
    long least = trait > NATURAL_ALIGNMENT ? trait : NATURAL_ALIGNMENT;
    return asked ? arena_printf(x->arena, "(%s)>%ld?(%s):%ld", asked, least, asked, least)
                 : arena_printf(x->arena, "%ld", least);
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
    expand_insert(x, end, arena_printf(x->arena, " __attribute__((aligned(%s)))", alignment));
}

static void expand_directive(Expander *x, const Pragma *pragma)
{
    const char *alignment = alignment_of(x, pragma->line.begin, argument_of(pragma->terms, "align"),
                                         argument_of(pragma->terms, "allocator"));
    Span list = pragma->terms.at[0].argument;
    Spans names = list.begin && alignment ? token_split(x->arena, list, ',') : (Spans){0};
    LIST_FOR (name, names) align_variable(x, pragma, span_string(x->arena, *name), alignment);

    /* gcc 12 rejects the directive. */
    bool stays = x->result->input.host_is_clang && !pragma_is_in_region(x, pragma);
    if (!stays) expand_replace(x, pragma->line, "");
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

/* The start of a region that runs where this one does. */
static const char *on_same_device(Expander *x, const Pragma *pragma)
{
    Text line = {.arena = x->arena};
    text_printf(&line, "\n#pragma omp target");
    LIST_FOR (term, pragma->terms) {
        bool is_condition = span_is(term->name, "if") && term->argument.begin &&
                            (!token_find(term->argument, ':') ||
                             span_is(token_next(term->argument.begin), "target"));
        if (is_condition || span_is(term->name, "device"))
            text_printf(&line, " %s", span_string(x->arena, term->whole));
    }
    return text_string(&line);
}

/* The text of a directive, and what goes around its construct. */
typedef struct Rewritten {
    Text before, line, after;
} Rewritten;

/* An allocator that is not predefined is made by a region before this one, and destroyed by one
 * after it. The list is either `name(traits), ...` or `traits(t), memspace(m): name`. */
static void make_allocators(Expander *x, const Pragma *pragma, Span argument, Rewritten *r)
{
    const char *colon = token_find(argument, ':'), *region = on_same_device(x, pragma);
    Terms modifiers = colon ? terms_of(x->arena, (Span){argument.begin, colon}) : (Terms){0};
    Terms allocators = terms_of(x->arena, colon ? (Span){colon + 1, argument.end} : argument);
    Span space = argument_of(modifiers, "memspace");
    LIST_FOR (allocator, allocators) {
        if (is_predefined(allocator->name)) continue;
        Span given = colon ? argument_of(modifiers, "traits") : allocator->argument;
        const char *name = span_string(x->arena, allocator->name), *traits = "0,0";
        if (given.begin) {
            traits = span_string(x->arena, given);
            traits = arena_printf(x->arena, "sizeof(%s)/sizeof*(%s),(omp_alloctrait_t*)%s", traits,
                                  traits, traits);
        }
        text_printf(&r->before, "omp_allocator_handle_t %s;%s map(from:%s)\n", name, region, name);
        text_printf(&r->before, "%s=omp_init_allocator(%s,%s);\n", name,
                    space.begin ? span_string(x->arena, space) : "omp_default_mem_space", traits);
        text_printf(&r->line, " firstprivate(%s)", name);
        text_printf(&r->after, "%s\nomp_destroy_allocator(%s);", region, name);
    }
}

static void expand_clauses(Expander *x, const Pragma *pragma)
{
    Rewritten r = {{x->arena}, {x->arena}, {x->arena}};
    text_printf(&r.line, "#pragma omp");
    LIST_FOR (term, pragma->terms) {
        if (span_is(term->name, "uses_allocators") && term->argument.begin)
            make_allocators(x, pragma, term->argument, &r);
        else if (span_is(term->name, "allocate") && term->argument.begin)
            text_printf(&r.line, " %s", reduced_clause(x, pragma, term->argument));
        else
            text_printf(&r.line, " %s", span_string(x->arena, term->whole));
    }
    const char *line = text_string(&r.line);
    if (r.before.length) {
        expand_insert(x, pragma->line.begin, arena_printf(x->arena, "{%s", text_string(&r.before)));
        expand_insert(x, pragma->end, arena_printf(x->arena, "%s}", text_string(&r.after)));
    }
    expand_by_side(x, pragma->line, line,
                   pragma_is_in_region(x, pragma) ? line : span_string(x->arena, pragma->line));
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
