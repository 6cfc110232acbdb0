/* Without -rdc each file has its own instances of a kernel template, as under nvcc 13, since they
 * may use variables that are private to the file. A template that is instantiated or specialised
 * explicitly, or is defined elsewhere, stays shared, since other files may launch it. */
#include "front/cuda/linkage.h"

#include <string.h>

/* The head of a template: its tokens from `template` to the body or the semicolon, without those in
 * parentheses. */
typedef struct Head {
    Spans tokens;
    const char *keyword; /* __global__, or NULL */
    const char *name;    /* of the kernel */
    bool is_explicit, has_fixed_linkage, has_body;
} Head;

typedef LIST(Head) Heads;

static bool head_has(const Head *head, const char *word)
{
    LIST_FOR (token, head->tokens)
        if (span_is(*token, word)) return true;
    return false;
}

static Head read_head(Arena *arena, Span *t)
{
    Span open = token_next(t->end);
    Head head = {.is_explicit = *open.begin != '<' || *token_next(open.end).begin == '>'};
    for (; *t->begin && !strchr(";{", *t->begin); *t = token_next(t->end)) {
        if (span_is(*t, "__global__")) head.keyword = t->begin;
        if (*t->begin != '(') {
            LIST_PUSH(arena, head.tokens, *t);
            continue;
        }
        const Span *last = head.tokens.count > 1 ? &head.tokens.at[head.tokens.count - 1] : NULL;
        if (last && head.keyword && !head.name && !span_is(*last, "__attribute__") &&
            !span_is(*last, "__launch_bounds__")) {
            head.name = span_string(arena, *last);
            head.has_fixed_linkage = span_is(last[-1], "::");
        }
        *t = token_group(t->begin);
    }
    head.has_body = *t->begin == '{';
    head.has_fixed_linkage |=
        head_has(&head, "static") || head_has(&head, "friend") || head_has(&head, "extern");
    return head;
}

static bool is_private_to_file(Heads heads, const char *name)
{
    int definitions = 0, declarations = 0;
    LIST_FOR (head, heads) {
        if (head->is_explicit && head_has(head, name)) return false;
        if (!head->name || strcmp(head->name, name) != 0) continue;
        if (head->has_fixed_linkage) return false;
        definitions += head->has_body;
        declarations += !head->has_body;
    }
    return definitions >= declarations;
}

static Heads read_heads(Arena *arena, const char *text)
{
    const char *first = strstr(text, "__global__");
    Heads heads = {0};
    for (Span t = token_next(text); first && *t.begin; t = token_next(t.end)) {
        if (!span_is(t, "template")) continue;
        Head head = read_head(arena, &t);
        if (t.begin > first && (head.name || head.is_explicit)) LIST_PUSH(arena, heads, head);
    }
    return heads;
}

bool cuda_template_is_private(Arena *arena, const char *text, const char *name)
{
    return is_private_to_file(read_heads(arena, text), name);
}

void cuda_make_templates_static(Edits *edits)
{
    const char *text = edits->source;
    Heads heads = read_heads(edits->arena, text);
    LIST_FOR (head, heads)
        if (!head->is_explicit && is_private_to_file(heads, head->name))
            edits_insert(edits, (int)(head->keyword - text), "static ");
}
