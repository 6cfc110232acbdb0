/* Reads directives and statements from their tokens alone, since no compiler can parse the text
 * yet. */
#include "front/openmp/expand/expander.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

bool span_is_among(Span token, const char *words)
{
    size_t length = (size_t)(token.end - token.begin);
    for (const char *at = words; *at; at += *at == ' ') {
        size_t each = strcspn(at, " ");
        if (each == length && !strncmp(at, token.begin, length)) return true;
        at += each;
    }
    return false;
}

bool span_number(Span span, long *value)
{
    if (!span.begin) return false;
    Span first = token_next(span.begin);
    Span whole = *first.begin == '(' ? token_group(first.begin) : first;
    if (first.begin >= span.end || token_next(whole.end).begin < span.end) return false;
    if (*first.begin == '(') return span_number(span_inside(whole), value);
    char *end;
    *value = strtol(first.begin, &end, 0);
    if (end > first.begin) return end + strspn(end, "uUlL") == first.end;
    *value = span_is(first, "true");
    return span_is_among(first, "true false");
}

/* ---- Directives ---- */

Terms terms_of(Arena *arena, Span text)
{
    Terms terms = {0};
    for (Span t = token_next(text.begin); t.begin < text.end; t = token_next(t.end)) {
        if (span_is(t, ",")) continue;
        Term term = {t, t};
        Span next = token_next(t.end);
        if (span_is(next, "(") && next.begin < text.end) {
            Span group = token_group(next.begin);
            term.argument = group.end > group.begin + 1 ? span_inside(group) : group;
            t.end = term.whole.end = group.end;
        }
        LIST_PUSH(arena, terms, term);
    }
    return terms;
}

const Term *terms_find(Terms terms, const char *name)
{
    LIST_FOR (term, terms)
        if (span_is(term->name, name)) return term;
    return NULL;
}

bool pragma_is(const Pragma *pragma, const char *words)
{
    int index = 0;
    for (Span word = token_next(words); *word.begin; word = token_next(word.end), index++) {
        if (index == pragma->terms.count) return false;
        Span name = pragma->terms.at[index].name;
        if (name.end - name.begin != word.end - word.begin ||
            strncmp(name.begin, word.begin, (size_t)(word.end - word.begin)) != 0)
            return false;
    }
    return true;
}

bool pragma_is_in_region(const Expander *x, const Pragma *pragma)
{
    for (const Pragma *outer = x->pragmas.at; outer <= pragma; outer++)
        if (outer->leaves & LEAF_TARGET && pragma->line.begin < outer->end) return true;
    return false;
}

const Pragma *pragma_before(const Expander *x, const Pragma *pragma)
{
    if (pragma == x->pragmas.at) return NULL;
    return token_next(pragma[-1].line.end).begin > pragma->line.begin ? pragma - 1 : NULL;
}

int pragma_loop_count(const Pragma *pragma)
{
    int most = 1;
    LIST_FOR (term, pragma->terms) {
        long count;
        if (!span_is_among(term->name, "collapse ordered") || !term->argument.begin) continue;
        if (!span_number(term->argument, &count) || count > INT_MAX) return INT_MAX;
        if (count > most) most = (int)count;
    }
    return most;
}

/* ---- Statements ---- */

static const char *after_group(const char *at)
{
    return token_group(token_next(at).begin).end;
}

static const char *after_semicolon(const char *at)
{
    Span t = token_next(at);
    for (; *t.begin && *t.begin != '}'; t = token_next(t.end)) {
        if (*t.begin == ';') return t.end;
        if (strchr("([{", *t.begin)) t = token_group(t.begin);
    }
    return t.begin;
}

const char *statement_end(const char *at)
{
    Span first = token_next(at), second = token_next(first.end);
    if (span_is(first, "{")) return token_group(first.begin).end;
    if (span_is(first, "[")) return statement_end(token_group(first.begin).end); /* attributes */
    if (span_is_among(first, "for while switch")) return statement_end(after_group(first.end));
    if (span_is(first, "do")) return after_semicolon(statement_end(first.end));
    if (span_is(first, "if")) {
        const char *end =
            statement_end(after_group(span_is(second, "constexpr") ? second.end : first.end));
        return span_is(token_next(end), "else") ? statement_end(token_next(end).end) : end;
    }
    if (span_is(first, "try")) {
        const char *end = after_group(first.end);
        while (span_is(token_next(end), "catch"))
            end = after_group(after_group(token_next(end).end));
        return end;
    }
    if (span_is_identifier(first) && span_is(second, ":") && *second.end != ':')
        return statement_end(second.end);
    return after_semicolon(at);
}

Spans statement_loop_heads(Arena *arena, const char *at, int count)
{
    Spans heads = {0};
    while (heads.count < count) {
        Span t = token_next(at);
        while (span_is(t, "{") && token_next(statement_end(t.end)).end == token_group(t.begin).end)
            t = token_next(t.end);
        if (!span_is(t, "for") || !span_is(token_next(t.end), "(")) break;
        if (heads.count && memmem(at, (size_t)(t.begin - at), "pragma omp", strlen("pragma omp")))
            break;
        LIST_PUSH(arena, heads, token_group(token_next(t.end).begin));
        at = heads.at[heads.count - 1].end;
    }
    return heads;
}
