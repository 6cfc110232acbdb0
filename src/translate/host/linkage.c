/* Decides which declarations must become static in the host's files.
 *
 * If an earlier file defines the same device variable or kernel template, it becomes private to
 * this file, as it is without -rdc. Any other stays shared by the whole program, as it is with
 * -rdc. */
#include "translate/translation.h"

#include "front/cuda/source.h"

/* An inline variable is meant to be shared, since nvcc takes it only with -rdc. */
static bool is_exported_variable(Translation *t, CXCursor variable)
{
    return is_symbol(t, variable) && clang_isCursorDefinition(variable) &&
           clang_getCursorLinkage(variable) == CXLinkage_External &&
           !mentions(written(t, variable), "inline");
}

static bool is_exported_template(Translation *t, CXCursor function)
{
    return function.kind == CXCursor_FunctionTemplate && is_marked(t, function, "global") &&
           clang_getCursorLinkage(function) == CXLinkage_External;
}

void linkage_note_definitions(Translation *t)
{
    LIST_FOR (variable, t->variables)
        if (is_exported_variable(t, *variable))
            LIST_PUSH(t->arena, t->project->defined, host_name_of(t, *variable));
    LIST_FOR (function, t->declared)
        if (is_exported_template(t, *function) && !is_null(body_of(t, *function)))
            LIST_PUSH(t->arena, t->project->defined, host_name_of(t, *function));
}

static bool is_defined_earlier(Translation *t, CXCursor declaration)
{
    return strings_have(t->project->defined, host_name_of(t, declaration));
}

/* All of the program's files are searched, since any may instantiate the template explicitly for
 * the others to launch. */
static bool is_private_template(Translation *t, CXCursor function)
{
    Text all = {.arena = t->arena};
    LIST_FOR (source, t->project->sources) text_printf(&all, "%s;\n", (*source)->text);
    return cuda_template_is_private(t->arena, all.bytes, name_of(t, function));
}

/* One declaration may have several variables. */
static void add_once(Arena *arena, Spans *spans, Span span)
{
    LIST_FOR (known, *spans)
        if (known->begin == span.begin) return;
    LIST_PUSH(arena, *spans, span);
}

Spans linkage_private_declarations(Translation *t)
{
    Spans found = {0};
    LIST_FOR (variable, t->variables)
        if (is_exported_variable(t, *variable) && is_defined_earlier(t, *variable))
            add_once(t->arena, &found, written(t, *variable));
    LIST_FOR (function, t->declared) {
        if (!is_exported_template(t, *function) || !is_defined_earlier(t, *function) ||
            !is_private_template(t, *function))
            continue;
        Span whole = written(t, *function), token = token_next(whole.begin ? whole.begin : "");
        while (*token.begin && !word_is_among(span_string(t->arena, token), "__global__ void"))
            token = token_next(token.end);
        if (span_holds(whole, token.begin)) add_once(t->arena, &found, token);
    }
    return found;
}
