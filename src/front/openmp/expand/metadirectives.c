/* Replaces each `metadirective` by the directive that it chooses. Where the choice is made when the
 * program runs, or differs between the host and a device, the statement is repeated in the branches
 * of an `if`. */
#include "front/openmp/expand/expander.h"

#include <string.h>

static Choices read_choices(Expander *x, const Pragma *pragma)
{
    Choices choices = {0};
    const char *otherwise = "";
    for (int i = pragma_is(pragma, "begin") ? 2 : 1; i < pragma->terms.count; i++) {
        const Term *term = &pragma->terms.at[i];
        const char *colon = term->argument.begin ? token_find(term->argument, ':') : NULL;
        if (span_is(term->name, "when") && colon)
            LIST_PUSH(x->arena, choices,
                      {span_string(x->arena, (Span){term->argument.begin, colon}),
                       span_string(x->arena, (Span){colon + 1, term->argument.end})});
        else if (span_is_among(term->name, "default otherwise") && term->argument.begin)
            otherwise = span_string(x->arena, term->argument);
        else
            expand_fail(
                x, pragma->line.begin,
                "`%s` is not a clause of `metadirective`; write when(selector: directive) or "
                "otherwise(directive)",
                span_string(x->arena, term->whole));
    }
    LIST_PUSH(x->arena, choices, {NULL, otherwise});
    return choices;
}

static const char *as_pragma(Expander *x, const Choice *choice)
{
    bool is_nothing = !*choice->text || !strcmp(choice->text, "nothing");
    return is_nothing ? "" : arena_printf(x->arena, "#pragma omp %s", choice->text);
}

static bool takes_statement(Expander *x, Choices choices)
{
    LIST_FOR (choice, choices) {
        Directive d = {0};
        directive_parse(x->arena, &d, choice->text);
        if (span_is_among(token_next(choice->text), "tile unroll scope dispatch assume") ||
            (!d.stands_alone && !(d.leaves & LEAVES_DECLARATIVE)))
            return true;
    }
    return false;
}

/* `statement` is a null span if the directives stand alone. */
static const char *branches(Expander *x, const Pragma *pragma, Choices choices, Span statement)
{
    Text text = {.arena = x->arena};
    const char *marker = expand_marker(x, pragma->line.begin);
    LIST_FOR (choice, choices) {
        text_printf(&text, "%s", marker);
        if (choice->condition) text_printf(&text, "if(%s)", choice->condition);
        text_printf(&text, "{%s%s", marker, as_pragma(x, choice));
        if (statement.begin)
            text_append(&text, statement.begin, (size_t)(statement.end - statement.begin));
        text_printf(&text, "%s}%s", marker, choice->condition ? "else" : "");
    }
    return text_string(&text);
}

/* A statement that launches a region is the host's code. */
static bool launches(Expander *x, Choices choices, Span statement)
{
    LIST_FOR (choice, choices)
        if (span_is(token_next(choice->text), "target")) return true;
    LIST_FOR (inner, x->pragmas)
        if (inner->line.begin > statement.begin && inner->line.begin < statement.end &&
            strstr(inner->words, "target "))
            return true;
    return false;
}

/* Returns the end of the text that it has dealt with. The host's copy of a region follows the
 * device's choice, since it is made from the same tree. */
static const char *expand(Expander *x, const Pragma *pragma)
{
    const char *at = pragma->line.begin;
    Choices all = read_choices(x, pragma);
    Choices device = selector_choose(x, at, all, selector_context(x, at, true));
    Choices host = selector_choose(x, at, all, selector_context(x, at, false));
    Span statement = {0};
    if (takes_statement(x, all)) statement = (Span){pragma->line.end, statement_end(at)};
    const char *end = statement.begin ? statement.end : pragma->line.end;
    if (pragma_is_in_region(x, pragma))
        host = device;
    else if (!x->has_device_directive || launches(x, host, statement))
        device = host;

    const char *for_device = branches(x, pragma, device, statement);
    const char *for_host = branches(x, pragma, host, statement);
    bool differs = strcmp(for_device, for_host) != 0;
    if (!differs && host.count == 1) {
        expand_replace(x, pragma->line, as_pragma(x, host.at));
        return end;
    }
    expand_insert(x, at, differs ? "{if(" : "{");
    if (differs) expand_by_side(x, (Span){at, at}, "1", "0");
    x->result->has_variants |= differs;
    edits_replace(&x->edits, (int)(at - x->text), (int)(end - x->text),
                  differs ? arena_printf(x->arena, "){%s}else{%s}}%s", for_device, for_host,
                                         expand_marker(x, end))
                          : arena_printf(x->arena, "%s}%s", for_host, expand_marker(x, end)));
    return end;
}

/* Turns the form with `begin` and `end` into the other, with braces if it has several statements.
 */
static const char *remove_delimiters(Expander *x, const Pragma *begin)
{
    int depth = 0;
    for (const Pragma *end = begin; end < x->pragmas.at + x->pragmas.count; end++) {
        depth += pragma_is(end, "begin metadirective") - pragma_is(end, "end metadirective");
        if (depth) continue;
        const char *after_first = statement_end(begin->line.end);
        bool is_one =
            after_first < end->line.begin && token_next(after_first).begin > end->line.end;
        expand_replace(x, begin->line,
                       arena_printf(x->arena, "#pragma omp%s%s", begin->terms.at[0].name.end,
                                    is_one ? "" : "\n{"));
        expand_replace(x, end->line, is_one ? "" : "}");
        return end->line.end;
    }
    expand_fail(x, begin->line.begin, "this `begin metadirective` has no `end metadirective`");
    return begin->line.end;
}

/* An inner one waits for the next round, since its context depends on the outer one's choice. */
void expand_metadirectives(Expander *x)
{
    const char *done = x->text;
    LIST_FOR (pragma, x->pragmas) {
        if (pragma->line.begin < done) continue;
        if (pragma_is(pragma, "metadirective")) done = expand(x, pragma);
        if (pragma_is(pragma, "begin metadirective")) done = remove_delimiters(x, pragma);
    }
}
