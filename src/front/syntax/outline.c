/* Splits text into declarations and statements; see outline.h. */
#include "front/syntax/outline.h"

#include <string.h>

static bool opens_group(Span token)
{
    return *token.begin && strchr("([{", *token.begin);
}

/* ---- Declarations ---- */

/* What the tokens of a declaration have shown so far. */
typedef struct Head {
    Span before, name;
    int angles; /* the depth in template parameters and arguments */
    bool is_operator, has_value, is_namespace, is_enum;
    const char *initialisers; /* the colon before those of a constructor */
} Head;

static bool starts_parameters(const Head *head)
{
    static const char *const others[] = {"__attribute__", "__attribute", "alignas",  "_Alignas",
                                         "decltype",      "__typeof__",  "__typeof", "typeof",
                                         "explicit",      "requires",    NULL};
    return !head->angles && !head->has_value && !span_is_one_of(head->before, others);
}

static void read_head_token(Head *head, Outline *outline, Span t)
{
    char c = *t.begin;
    if (outline->has_parameters) {
        if (span_is(t, ":") && !head->initialisers) head->initialisers = t.begin;
        head->has_value |= c == '=' && *head->before.begin == '(' && t.begin[1] != '=';
    } else if (c == '(' && starts_parameters(head)) {
        outline->has_parameters = true;
        if (!head->is_operator) outline->name = head->name;
    } else if (!head->is_operator && !head->has_value) {
        head->is_operator = span_is(t, "operator");
        head->angles += (c == '<') - (c == '>' && head->angles);
        head->has_value = c == '=' && !head->angles;
        head->is_namespace |= span_is(t, "namespace");
        head->is_enum |= span_is(t, "enum");
        if (!head->angles && span_is_identifier(t)) head->name = t;
    }
}

static void read_members(Arena *arena, Outline *scope, Span text, bool is_class);

/* Reads a group in braces. Returns whether the declaration ends with it. */
static bool read_braces(Arena *arena, const Head *head, Outline *outline, Span group)
{
    bool is_value = head->has_value || head->angles ||
                    (head->initialisers && !strchr("({.", *head->before.begin));
    if (is_value) return false;
    if (outline->has_parameters) {
        outline->body = (Span){head->initialisers ? head->initialisers : group.begin, group.end};
        return !span_is(token_next(group.end), "catch");
    }
    bool is_open = head->is_namespace || *head->before.begin == '"';
    if (!head->is_enum) read_members(arena, outline, span_inside(group), !is_open);
    return is_open;
}

static Outline read_declaration(Arena *arena, Span t, const char *end)
{
    Outline outline = {{t.begin, t.end}};
    Head head = {span_of("")};
    for (; *t.begin && t.begin < end; head.before = t, t = token_next(t.end)) {
        read_head_token(&head, &outline, t);
        if (opens_group(t)) t = token_group(t.begin);
        outline.whole.end = t.end;
        if (*t.begin == ';' || (*t.begin == '{' && read_braces(arena, &head, &outline, t))) break;
    }
    return outline;
}

static void read_members(Arena *arena, Outline *scope, Span text, bool is_class)
{
    static const char *const accesses[] = {"public", "protected", "private", NULL};
    for (Span t = token_next(text.begin); *t.begin && t.begin < text.end; t = token_next(t.end)) {
        if (span_is_one_of(t, accesses) || span_is(t, ":")) continue;
        Outline member = read_declaration(arena, t, text.end);
        member.is_class_member = is_class;
        LIST_PUSH(arena, scope->members, member);
        t.end = member.whole.end;
    }
}

Outline outline_of(Arena *arena, const char *text)
{
    Outline file = {span_of(text)};
    read_members(arena, &file, file.whole, false);
    return file;
}

const Outline *outline_member_at(const Outline *scope, const char *at)
{
    int low = 0, high = scope->members.count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (scope->members.at[middle].whole.end <= at)
            low = middle + 1;
        else
            high = middle;
    }
    const Outline *member = low < scope->members.count ? &scope->members.at[low] : NULL;
    return member && member->whole.begin <= at ? member : NULL;
}

/* ---- Statements ---- */

/* Braces without a statement of their own may be an initialiser. */
static bool is_block(Span group)
{
    return *group.begin == '{' && token_find(span_inside(group), ';');
}

static Span innermost_block(Span group, Span block, const char *at)
{
    for (Span t = token_next(group.begin + 1); *t.begin && t.begin < at; t = token_next(t.end)) {
        if (!opens_group(t)) continue;
        t = token_group(t.begin);
        if (at < t.end) return innermost_block(t, is_block(t) ? t : block, at);
    }
    return block;
}

static Span skip_labels(Span t, const char *end)
{
    while (span_is(t, "case") || (span_is_identifier(t) && span_is(token_next(t.end), ":"))) {
        while (*t.begin && t.begin < end && !span_is(t, ":")) t = token_next(t.end);
        t = token_next(t.end);
    }
    return t;
}

static Span read_statement(Span first, const char *end)
{
    static const char *const compounds[] = {"if", "for", "while", "switch", "try", "{", NULL};
    bool may_end_with_braces = span_is_one_of(first, compounds),
         awaits_while = span_is(first, "do");
    Span statement = first;
    for (Span t = first; *t.begin && t.begin < end; t = token_next(t.end)) {
        if (opens_group(t)) t = token_group(t.begin);
        statement.end = t.end;
        if (*t.begin != ';' && !(*t.begin == '{' && may_end_with_braces)) continue;
        Span next = token_next(t.end);
        bool goes_on = span_is(next, "else") || span_is(next, "catch") ||
                       (awaits_while && span_is(next, "while")) ||
                       (*t.begin == '{' && *next.begin && strchr(";,.)", *next.begin));
        if (!goes_on) break;
        awaits_while &= !span_is(next, "while");
    }
    return statement;
}

Span outline_statement_at(Span body, const char *at)
{
    if (*body.begin != '{') return (Span){0};
    Span block = span_inside(innermost_block(body, body, at)),
         statement = {block.begin, block.begin};
    while (statement.end <= at) {
        Span first = skip_labels(token_next(statement.end), block.end);
        if (!*first.begin || first.begin >= block.end || first.begin > at) return (Span){0};
        statement = read_statement(first, block.end);
    }
    return statement;
}
