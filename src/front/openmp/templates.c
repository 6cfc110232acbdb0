/* Directives inside C++ templates: the parameters in scope, and the instances that clang made. */
#include "front/openmp/source.h"

#include <string.h>

/* __troika_key has overloads that tell a type from a value. Before C++17 those work only for
 * integers, so a value is wrapped in a type. */
static void add_parameter(Arena *arena, Templates *t, Span declaration, int depth)
{
    Span name = {0}, before = {0};
    if (span_is(token_next(declaration.begin), "template")) return;
    for (Span each = token_next(declaration.begin); each.begin < declaration.end;
         each = token_next(each.end)) {
        before = name;
        name = each;
    }
    if (!before.begin || span_is(before, "::") || !span_is_identifier(name) ||
        span_is(name, "int") || span_is(name, "long"))
        return;
    const char *argument = span_string(arena, name);
    if (span_is(before, "."))
        argument = arena_printf(arena, "%s...", argument);
    else if (!t->has_concepts && !span_is(before, "typename") && !span_is(before, "class"))
        argument = arena_printf(arena, "__troika_value<__typeof__(%s),%s> ", argument, argument);
    LIST_PUSH(arena, t->in_scope, {arena_printf(arena, "__troika_key<%s>()", argument), depth});
}

/* Whether a `<` opens template arguments. After a number or a value parameter it is a comparison,
 * as in `bool = N < 64`. */
static bool opens_arguments(Span before, Span header)
{
    if (!span_is_identifier(before)) return false;
    for (Span t = token_next(header.begin); t.begin < before.begin; t = token_next(t.end)) {
        bool is_same = t.end - t.begin == before.end - before.begin &&
                       !strncmp(t.begin, before.begin, (size_t)(t.end - t.begin));
        if (is_same && strchr(",=", *token_next(t.end).begin)) return false;
    }
    return true;
}

/* A template's header contains no statement, so one marks its end even if the brackets seem
 * unbalanced. */
static bool is_past_header(Span token)
{
    Span group = *token.begin == '{' ? token_group(token.begin) : token;
    return *token.begin == ';' ||
           (*token.begin == '{' && memchr(group.begin, ';', (size_t)(group.end - group.begin)));
}

const char *templates_read_header(Arena *arena, Templates *t, const char *opening, int depth)
{
    Span token = {opening, opening + 1};
    const char *start = token.end; /* the current parameter's start; NULL inside its default */
    for (int open = 1; open && *token.begin;) {
        Span before = token;
        token = token_next(token.end);
        if (is_past_header(token)) return before.end;
        if (*token.begin && strchr("([{", *token.begin)) token = token_group(token.begin);
        open += span_is(token, "<") && opens_arguments(before, (Span){opening + 1, token.begin});
        open -= span_is(token, ">");
        bool separates = open == 1 && span_is(token, ",");
        if (start && (separates || !open || (open == 1 && span_is(token, "=")))) {
            add_parameter(arena, t, (Span){start, token.begin}, depth);
            start = NULL;
        }
        if (separates) start = token.end;
    }
    return token.end;
}

void templates_end_declaration(Templates *t, Span last, int depth)
{
    if (!t->in_scope.count || t->in_scope.at[t->in_scope.count - 1].depth < depth) return;

    /* Braces also close a member's initialiser, and a default argument. */
    if (span_is(last, "}") && strchr("{,)", *token_next(last.end).begin)) return;
    while (t->in_scope.count && t->in_scope.at[t->in_scope.count - 1].depth >= depth)
        t->in_scope.count--;
}

void templates_add_keys(Arena *arena, const Templates *t, Directive *d)
{
    LIST_PUSH(arena, d->probed, "__troika_key<>()"); /* the indexer finds instances by this name */
    LIST_FOR (parameter, t->in_scope) {
        LIST_PUSH(arena, d->probed, parameter->key);
        LIST_PUSH(arena, d->keys, {parameter->key, d->probed.count});
    }
}

bool templates_is_pattern(const Directive *d, const Node *probe)
{
    LIST_FOR (key, d->keys)
        if (key->kid < probe->kids.count && ast_kid(probe, key->kid)->type->kind != CTYPE_POINTER)
            return true;
    return false;
}
