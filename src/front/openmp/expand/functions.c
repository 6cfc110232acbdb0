/* Finds the declarations of functions from their tokens, to tell which one a variant stands for. */
#include "front/openmp/expand/expander.h"
#include "front/openmp/source.h"

#include <string.h>

static const char with_parentheses[] =
    "__attribute__ __attribute alignas _Alignas decltype __decltype typeof __typeof__ __typeof "
    "noexcept throw asm __asm__ __asm static_assert _Static_assert explicit requires operator";

static const char type_words[] =
    "void bool _Bool char short int long float double signed unsigned auto const volatile restrict "
    "__restrict __restrict__";

/* What has been read of one declaration. */
typedef struct Head {
    Declared function;
    Span previous, scope_name;
    int angles;
    bool opens_scope, has_initialiser;
} Head;

static void read_scope(Expander *x, DeclaredList *found, Span text, const char *scope);

/* The scope of a name such as `A::f` includes its qualifiers. */
static void note_name(Expander *x, Head *head, Span parameters, const char *scope)
{
    Span name = head->previous;
    const char *begin = name.begin;
    while (begin > head->function.begin && !strchr(" \n*&)", begin[-1])) begin--;
    head->function.name = name;
    head->function.parameters = span_inside(parameters);
    head->function.scope =
        arena_printf(x->arena, "%s%.*s", scope, (int)(name.begin - begin), begin);
}

/* Returns whether the braces end the declaration. Those of an initialiser do not. */
static bool read_braces(Expander *x, DeclaredList *found, Head *head, Span braces,
                        const char *scope)
{
    if (head->has_initialiser || strchr("{,", *token_next(braces.end).begin)) return false;
    if (head->function.name.begin) {
        head->function.body = braces;
    } else if (head->opens_scope) {
        if (head->scope_name.begin)
            scope =
                arena_printf(x->arena, "%s%s::", scope, span_string(x->arena, head->scope_name));
        read_scope(x, found, span_inside(braces), scope);
    }
    return true;
}

static void read_word(Head *head, Span word)
{
    static const char keywords[] = "struct class union namespace";
    if (head->opens_scope && !head->scope_name.begin && !span_is_among(word, with_parentheses) &&
        !span_is_among(word, keywords))
        head->scope_name = word;
    head->opens_scope |= span_is_among(word, keywords) || span_is(word, "extern");
}

static void read_scope(Expander *x, DeclaredList *found, Span text, const char *scope)
{
    Head head = {{.begin = text.begin}, span_of("")};
    for (Span t = token_next(text.begin); t.begin < text.end; t = token_next(t.end)) {
        char c = *t.begin;
        if (span_is(t, "template") && span_is(token_next(t.end), "<"))
            t.end = templates_read_header(x->arena, &(Templates){0}, token_next(t.end).begin, 0);
        if (strchr("([{", c)) t = token_group(t.begin);
        bool follows_name = span_is_identifier(head.previous) &&
                            !span_is_among(head.previous, with_parentheses) &&
                            !span_is_among(head.previous, type_words);
        bool is_open = !head.angles && !head.has_initialiser && !head.function.name.begin;
        if (c == '(' && follows_name && is_open) note_name(x, &head, t, scope);
        if (span_is_identifier(t)) read_word(&head, t);
        head.has_initialiser |= c == '=' && is_open && !span_is(head.previous, "operator") &&
                                !strchr("=!<>+-*/%&|^", t.begin[-1]);
        head.angles += (c == '<' && follows_name) - (c == '>' && head.angles);
        bool ends = c == ';' || (c == '{' && read_braces(x, found, &head, t, scope)) ||
                    (c == ':' && span_is_among(head.previous, "public protected private"));
        head.previous = t;
        if (!ends) continue;
        if (head.function.name.begin) LIST_PUSH(x->arena, *found, head.function);
        head = (Head){{.begin = t.end}, span_of("")};
    }
}

DeclaredList functions_find(Expander *x)
{
    DeclaredList found = {0};
    read_scope(x, &found, span_of(x->text), "");
    return found;
}

Span functions_parameter_name(Span declaration)
{
    Span name = {0}, previous = span_of("");
    bool has_type = false;
    for (Span t = token_next(declaration.begin);
         t.begin < declaration.end && !strchr("=[", *t.begin);
         previous = t, t = token_next(t.end)) {
        bool is_word = span_is_identifier(t) && !span_is_among(t, type_words);
        name = is_word && has_type && !span_is(previous, "::") ? t : (Span){0};
        has_type |= !span_is_among(t, "const volatile struct class union enum typename ::");
    }
    return name;
}

static void add_tokens(Text *text, Span span)
{
    for (Span t = token_next(span.begin); t.begin < span.end; t = token_next(t.end))
        if (span_is(t, "__attribute__"))
            t.end = token_group(token_next(t.end).begin).end;
        else if (*t.begin == '[')
            t = token_group(t.begin);
        else if (!span_is_among(t, "static inline __inline __inline__ extern constexpr \"C\" void"))
            text_printf(text, "%.*s ", (int)(t.end - t.begin), t.begin);
}

/* The result's type counts only in a template, where overloads may differ in nothing else. */
static const char *signature_of(Expander *x, const Declared *function)
{
    Text text = {.arena = x->arena};
    text_printf(&text, "%s", function->scope);
    if (span_is(token_next(function->begin), "template"))
        add_tokens(&text, (Span){function->begin, function->name.begin});
    Spans parameters = token_split_types(x->arena, function->parameters);
    LIST_FOR (each, parameters) {
        Span name = functions_parameter_name(*each);
        const char *equals = token_find(*each, '=');
        add_tokens(&text, (Span){each->begin, name.begin ? name.begin
                                              : equals   ? equals
                                                         : each->end});
        text_printf(&text, token_find(*each, '[') ? "* ," : ",");
    }
    if (span_is(token_next(function->parameters.end + 1), "const")) text_printf(&text, "const");
    return text_string(&text);
}

bool functions_are_same(Expander *x, const Declared *a, const Declared *b)
{
    return !x->is_cxx || !strcmp(signature_of(x, a), signature_of(x, b));
}
