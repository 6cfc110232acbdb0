/* Finds the uses of macros that hide text which must be rewritten, and expands them by one level.
 * All other uses stay as they are written. */
#include "translate/translation.h"

#include <string.h>

MacroUse *macro_use_at(Translation *t, const char *at)
{
    Source *source = source_at(t->project, at);
    if (!source) return NULL;
    LIST_FOR (use, source->uses)
        if (use->span.begin == at) return use;
    return NULL;
}

MacroUse *macro_use_around(Translation *t, const char *at)
{
    Source *source = source_at(t->project, at);
    if (!source) return NULL;
    MacroUse *innermost = NULL;
    LIST_FOR (use, source->uses)
        if (use->macro && use->span.begin < at && at < use->span.end &&
            (!innermost || use->span.begin > innermost->span.begin))
            innermost = use;
    return innermost;
}

static bool leads_to_paste(Translation *t, const Macro *macro, Map *seen)
{
    LIST_FOR (each, t->macros) {
        const Macro *other = *each;
        if (map_get(seen, other) || !mentions(macro->body, other->name)) continue;
        map_put(t->arena, seen, other, *each);
        if (strstr(source_text(t->project, other->body), "##") || leads_to_paste(t, other, seen))
            return true;
    }
    return false;
}

bool macro_pastes_indirectly(Translation *t, const char *at)
{
    const MacroUse *use = macro_use_at(t, at);
    return use && use->macro && leads_to_paste(t, use->macro, &(Map){0});
}

static void mark(MacroUse *use)
{
    if (use && use->macro) use->must_expand = true;
}

void macros_expose_use(Translation *t, const char *at)
{
    mark(macro_use_at(t, at));
}

static void expose_ends(Translation *t, const char *anchor, Span span)
{
    MacroUse *around = macro_use_around(t, anchor);
    MacroUse *first = macro_use_around(t, span.begin), *last = macro_use_around(t, span.end);
    if (first != around) mark(first);
    if (last != around) mark(last);

    /* If the span contains a comma, its ends may be in different arguments of the macro. */
    if (around &&
        (first != around || last != around || span.end < span.begin || token_find(span, ',')))
        mark(around);
}

void macros_expose(Translation *t, const char *anchor, Span span)
{
    mark(macro_use_at(t, anchor));
    expose_ends(t, anchor, span);
}

/* Whether the macro's body acts as a single operand, whatever operators surround its use. */
static bool is_single_operand(const Macro *macro)
{
    Span token = token_next(macro->body.begin);
    if (span_is(token, "-")) token = token_next(token.end);
    if (*token.begin != '(') token = token_next(token.end);
    if (token.begin < macro->body.end && *token.begin == '(')
        token = token_next(token_group(token.begin).end);
    return token.begin >= macro->body.end;
}

void macros_expose_operand(Translation *t, Span operand)
{
    Source *source = source_at(t->project, operand.begin);
    if (!source || source != source_at(t->project, t->anchor)) return;
    expose_ends(t, t->anchor, operand);
    LIST_FOR (use, source->uses)
        if ((use->span.begin == operand.begin || use->span.end == operand.end) && use->macro &&
            !is_single_operand(use->macro))
            mark(use);
}

/* ---- Expansion ---- */

/* The span's tokens on one line, without comments. */
static const char *flattened(Translation *t, Span span)
{
    Text text = {.arena = t->arena};
    const char *done = NULL;
    for (Span token = token_next(span.begin); token.begin < span.end;
         token = token_next(token.end)) {
        text_printf(&text, "%s%s", done && done < token.begin ? " " : "",
                    source_text(t->project, token));
        done = token.end;
    }
    return text_string(&text);
}

/* If the token is a parameter of the macro, returns this use's argument for it; otherwise NULL. */
static const char *argument_for(Translation *t, const MacroUse *use, Span token)
{
    Span list = use->macro->parameters;
    if (list.begin == list.end) return NULL;
    Span given = span_inside(token_group(token_next(token_next(use->span.begin).end).begin));
    Spans names = token_split(t->arena, span_inside(list), ',');
    Spans arguments = token_split(t->arena, given, ',');
    for (int i = 0; i < names.count; i++) {
        Span name = token_next(names.at[i].begin);
        bool takes_the_rest = mentions(names.at[i], ".");
        if (!span_is(token, *name.begin == '.' ? "__VA_ARGS__" : span_string(t->arena, name)))
            continue;
        if (i >= arguments.count) return "";
        return flattened(t, takes_the_rest ? (Span){arguments.at[i].begin, given.end}
                                           : arguments.at[i]);
    }
    return NULL;
}

static const char *expansion_of(Translation *t, const MacroUse *use)
{
    Text text = {.arena = t->arena};
    Span body = use->macro->body;
    const char *done = token_next(body.begin).begin;
    for (Span token = token_next(done); token.begin < body.end; token = token_next(token.end)) {
        const char *gap = source_text(t->project, (Span){done, token.begin});
        const char *argument = argument_for(t, use, token), *line = strrchr(gap, '\n');
        done = token.end;
        if (strstr(gap, "##")) {
            if (argument && !*argument && text.length && text.bytes[text.length - 1] == ',')
                text.bytes[text.length - 1] = ' ';
        } else if (line) {
            text_printf(&text, ADDED_LINE "%.*s", (int)strspn(line + 1, " \t"), line + 1);
        } else if (*gap) {
            text_printf(&text, " ");
        }
        if (argument && strchr(gap, '#') && !strstr(gap, "##"))
            text_quote(&text, argument, strlen(argument));
        else
            text_printf(&text, "%s", argument ? argument : source_text(t->project, token));
    }
    for (const char *c = source_text(t->project, use->span); *c; c++)
        if (*c == '\n') text_printf(&text, "\n");
    return text_string(&text);
}

/* A use nested in another that is being expanded waits for the next round. A use is listed twice if
 * its header was included twice, and only the first counts. */
static bool is_outermost(const Source *source, const MacroUse *use)
{
    LIST_FOR (other, source->uses)
        if (other->must_expand && span_holds(other->span, use->span.begin) &&
            (other->span.begin < use->span.begin || other < use))
            return false;
    return true;
}

/* The preprocessor expands arguments before another macro pastes them. So if this macro pastes
 * indirectly, the macros in its arguments are expanded first. */
static void defer_to_arguments(Translation *t, const Source *source, MacroUse *use)
{
    if (!use->must_expand || !macro_pastes_indirectly(t, use->span.begin)) return;
    LIST_FOR (inner, source->uses) {
        if (!inner->macro || inner->span.begin == use->span.begin ||
            !span_holds(use->span, inner->span.begin))
            continue;
        inner->must_expand = true;
        use->must_expand = false;
    }
}

bool macros_expand(Translation *t)
{
    LIST(Edits) files = {0};
    bool has_expanded = false;
    LIST_FOR (each, t->project->sources) {
        const char *code = (*each)->code.begin;
        Edits edits = {.arena = t->arena, .source = (*each)->text};
        LIST_FOR (use, (*each)->uses) defer_to_arguments(t, *each, use);
        LIST_FOR (use, (*each)->uses)
            if (use->must_expand && is_outermost(*each, use))
                edits_replace(&edits, (int)(use->span.begin - code), (int)(use->span.end - code),
                              expansion_of(t, use));
        has_expanded |= edits.list.count > 0;
        LIST_PUSH(t->arena, files, edits);
    }
    for (int i = 0; i < files.count; i++)
        if (files.at[i].list.count)
            source_set_text(t->project, t->project->sources.at[i], edits_apply(&files.at[i]));
    return has_expanded;
}
