/* Directives inside C++ templates: the parameters in scope, and the instances that clang made. */
#include "front/openmp/source.h"

#include "base/text.h"
#include "front/syntax/lambdas.h"

#include <string.h>

static const char scope_name[] = "__troika_scope";

static void add_key(Arena *arena, Templates *t, const char *argument, int depth)
{
    LIST_PUSH(arena, t->in_scope, {arena_printf(arena, "__troika_key<%s>()", argument), depth});
}

/* Whether the declaration is that of a template parameter which takes only types. */
static bool takes_only_types(Span declaration)
{
    Span t = token_next(token_next(declaration.begin).end), before = t;
    for (t = token_next(t.end); t.begin < declaration.end; before = t, t = token_next(t.end))
        if (strchr("<,", *before.begin) && !span_is(t, "class") && !span_is(t, "typename"))
            return false;
    return true;
}

/* __troika_key has overloads that tell a type from a value. Before C++17 those work only for
 * integers, so a value is wrapped in a type. */
static void add_parameter(Arena *arena, Templates *t, Span declaration, int depth)
{
    Span name = {0}, before = {0};
    if (span_is(token_next(declaration.begin), "template") && !takes_only_types(declaration))
        return;
    for (Span each = token_next(declaration.begin); each.begin < declaration.end;
         each = token_next(each.end)) {
        before = name;
        name = each;
    }
    if (!before.begin || span_is(before, "::") || !span_is_identifier(name) ||
        span_is(name, "int") || span_is(name, "long") || span_is(name, "class") ||
        span_is(name, "typename"))
        return;
    if (span_is(before, ".") && span_is(token_next(declaration.begin), "template")) return;
    const char *argument = span_string(arena, name);
    if (span_is(before, "."))
        argument = arena_printf(arena, "%s...", argument);
    else if (!t->has_concepts && !span_is(before, "typename") && !span_is(before, "class"))
        argument = arena_printf(arena, "__troika_value<__typeof__(%s),%s> ", argument, argument);
    add_key(arena, t, argument, depth);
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

/* ---- Lambdas and local types ---- */

/* Each `auto` parameter in the parentheses of a function's head makes it a template. */
static void add_auto_parameters(Arena *arena, Templates *t, Span head, int depth)
{
    const char *open = token_find(head, '(');
    if (!open) return;
    Spans parameters = token_split(arena, span_inside(token_group(open)), ',');
    LIST_FOR (each, parameters) {
        Span name = {0}, before = {0};
        bool is_auto = false;
        for (Span word = token_next(each->begin); word.begin < each->end && *word.begin != '=';
             word = token_next(word.end)) {
            is_auto |= span_is(word, "auto");
            before = name;
            name = word;
        }
        if (is_auto && span_is_identifier(name) && !span_is(name, "auto") &&
            !span_is(name, "const"))
            add_key(arena, t,
                    arena_printf(arena, "decltype(%s)%s", span_string(arena, name),
                                 span_is(before, ".") ? "..." : ""),
                    depth);
    }
}

/* libclang does not give the template arguments of a function's instance, so a typedef shows them.
 */
static void record_scope(const Templates *t, Edits *shadow, const char *at)
{
    if (!t->in_scope.count) return;
    int offset = (int)(at - shadow->source);
    Text keys = {.arena = shadow->arena};
    LIST_FOR (parameter, t->in_scope) text_printf(&keys, ",decltype(%s)", parameter->key);
    edits_insert(shadow, offset,
                 arena_printf(shadow->arena, "typedef __troika_type<%s>%s%d;",
                              text_string(&keys) + 1, scope_name, offset));
}

static void read_lambda(Templates *t, Edits *shadow, Span bracket, int depth)
{
    Span body = lambda_body(bracket.begin);
    if (!body.begin) return;
    record_scope(t, shadow, body.begin + 1);
    int outer_count = t->in_scope.count;
    const char *head = token_next(token_group(bracket.begin).end).begin;
    if (*head == '<') head = templates_read_header(shadow->arena, t, head, depth);
    add_auto_parameters(shadow->arena, t, (Span){head, body.begin}, depth);
    for (int i = outer_count; i < t->in_scope.count; i++) t->in_scope.at[i].end = body.end;
}

static bool is_type_keyword(Span token)
{
    return span_is(token, "struct") || span_is(token, "class") || span_is(token, "union") ||
           span_is(token, "enum");
}

static bool defines_named_type(Span keyword)
{
    if (!is_type_keyword(keyword)) return false;
    Span name = token_next(keyword.end);
    if (is_type_keyword(name)) name = token_next(name.end);
    Span next = token_next(name.end);
    return span_is_identifier(name) &&
           (span_is(next, "{") || span_is(next, ":") || span_is(next, "final"));
}

void templates_read_token(Templates *t, Edits *shadow, Span head, Span token, int depth,
                          bool is_in_function)
{
    Span previous = t->previous;
    t->previous = token;
    while (t->in_scope.count && t->in_scope.at[t->in_scope.count - 1].end &&
           t->in_scope.at[t->in_scope.count - 1].end <= token.begin)
        t->in_scope.count--;
    if (!previous.begin) return;
    if (*token.begin == '[' && *token.end != '[' &&
        (strchr("(,={;}?:", *previous.begin) || span_is(previous, "return")))
        read_lambda(t, shadow, token, depth);
    else if (*token.begin == '{' && !is_in_function && t->has_concepts)
        add_auto_parameters(shadow->arena, t, head, depth);
    else if (is_in_function && strchr(";{}", *previous.begin) && defines_named_type(token))
        record_scope(t, shadow, token.begin);
}

typedef struct ScopeSearch {
    const Unit *unit;
    CXCursor found;
} ScopeSearch;

static enum CXChildVisitResult find_scope(CXCursor cursor, CXCursor parent, CXClientData data)
{
    ScopeSearch *search = data;
    if (cursor.kind != CXCursor_TypedefDecl ||
        !starts_with(search->unit->text + cursor_offset(cursor), scope_name))
        return CXChildVisit_Recurse;
    search->found = cursor;
    return CXChildVisit_Break;
}

const char *templates_find_scope(Unit *unit, CXCursor cursor, CXType *type)
{
    ScopeSearch search = {unit};
    if (!clang_visitChildren(cursor, find_scope, &search)) return NULL;
    *type = clang_getTypedefDeclUnderlyingType(search.found);
    if (clang_getCanonicalType(*type).kind != CXType_Record) return NULL; /* in a generic lambda */
    return span_string(unit->arena, (Span){token_next(unit->text + cursor_begin(search.found)).end,
                                           unit->text + cursor_offset(search.found)});
}

/* ---- Directives ---- */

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
