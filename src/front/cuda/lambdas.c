/* Lets the host pass a __device__ lambda to a kernel.
 *
 * gcc and clang number lambdas differently, so one mangled name may mean two lambdas. Each closure
 * is therefore wrapped in a local class that is named after its line. They also capture in
 * different orders under `[=]`, but both keep the order of an explicit list. So the host's text
 * gets the list of what clang has captured. */
#include "front/cuda/dialect.h"

#include "front/llvm/mend.h"
#include "front/syntax/lines.h"

#include <string.h>

/* ---- Captures ---- */

bool cuda_is_pack(Span text, const char *name)
{
    for (Span t = token_next(text.begin); *t.begin && t.begin < text.end; t = token_next(t.end))
        if (starts_with(t.begin, "...") && span_is(token_next(t.begin + 3), name)) return true;
    return false;
}

static const char *captured_name(const Field *field)
{
    return strcmp(field->name, "__this") != 0 ? field->name : "this";
}

static bool has_name(Strings names, const char *name)
{
    LIST_FOR (each, names)
        if (!strcmp(*each, name)) return true;
    return false;
}

static void add_captured(Arena *arena, const CType *closure, Strings *names)
{
    LIST_FOR (field, closure->fields)
        if (*field->name && !has_name(*names, captured_name(field)))
            LIST_PUSH(arena, *names, captured_name(field));
}

/* What any instance of the lambda captures. False if it has none. */
static bool find_captured(Arena *arena, const CudaFile *file, int lambda, Strings *names)
{
    bool has_instance = false;
    LIST_FOR (closure, file->closures) {
        if (closure->lambda != lambda) continue;
        add_captured(arena, closure->type, names);
        has_instance = true;
    }
    return has_instance;
}

bool cuda_captures_vary(const CudaFile *file)
{
    Arena *arena = file->lower->arena;
    LIST_FOR (closure, file->closures) {
        Strings own = {0}, all = {0};
        add_captured(arena, closure->type, &own);
        find_captured(arena, file, closure->lambda, &all);
        if (own.count != all.count) return true;
        for (int i = 0; i < own.count; i++)
            if (strcmp(own.at[i], all.at[i]) != 0) return true;
    }
    return false;
}

/* The list that replaces one with a default, or NULL if it has none. `scope` is the text of the
 * function around the lambda. */
static const char *explicit_captures(Arena *arena, Span captures, Span scope, Strings captured)
{
    Spans given = token_split(arena, span_inside(captures), ',');
    const char *mode = given.count ? span_string(arena, given.at[0]) : "";
    if (strcmp(mode, "=") != 0 && strcmp(mode, "&") != 0) return NULL;
    Text list = {.arena = arena};
    Strings listed = {0};
    for (int i = 1; i < given.count; i++) {
        Span name = token_next(given.at[i].begin);
        while (*name.begin && !span_is_identifier(name)) name = token_next(name.end);
        LIST_PUSH(arena, listed, span_string(arena, name));
        text_printf(&list, ",%s", lines_joined(arena, given.at[i]));
    }
    LIST_FOR (name, captured)
        if (!has_name(listed, *name))
            text_printf(&list, ",%s%s%s", *mode == '&' && strcmp(*name, "this") != 0 ? "&" : "",
                        *name, cuda_is_pack(scope, *name) ? "..." : "");
    return arena_printf(arena, "[%s]%s", text_string(&list) + (list.length > 0),
                        lines_only(arena, captures));
}

/* ---- Wrappers ---- */

/* How many lambdas come before this one on its line. */
static int rank_in_line(const CudaSource *source, const CudaLambda *lambda)
{
    int rank = 0;
    for (const CudaLambda *other = source->lambdas.at; other < lambda; other++)
        rank += other->place.line == lambda->place.line &&
                !strcmp(other->place.file, lambda->place.file);
    return rank;
}

/* The index of the same lambda in the other pass, or -1. */
static int counterpart(const CudaSource *other, Place place, int rank)
{
    LIST_FOR (lambda, other->lambdas)
        if (lambda->place.line == place.line && !strcmp(lambda->place.file, place.file) && !rank--)
            return (int)(lambda - other->lambdas.at);
    return -1;
}

static const Outline *function_at(const Outline *scope, const char *at)
{
    while (scope && !scope->body.begin) scope = outline_member_at(scope, at);
    return scope && at > scope->body.begin && scope->has_parameters ? scope : NULL;
}

static void wrap(Edits *edits, Span lambda, const char *name, const char *attributes)
{
    edits_insert(edits, (int)(lambda.begin - edits->source), "__extension__({auto __troika_made=");
    edits_insert(
        edits, (int)(lambda.end - edits->source),
        arena_printf(edits->arena,
                     ";typedef decltype(__troika_made)__troika_closure;"
                     "struct %s:__troika_closure{%s explicit %s(__troika_closure&&__troika_from):"
                     "__troika_closure(static_cast<__troika_closure&&>(__troika_from)){}};"
                     "%s(static_cast<__troika_closure&&>(__troika_made));})",
                     name, attributes, name, name));
}

void cuda_wrap_lambdas(CudaSource *source, CudaSide side, const CudaFile *known)
{
    if (!source->lambdas.count) return;
    Edits *edits = &source->edits;
    Arena *arena = edits->arena;
    Outline file = outline_of(arena, edits->source);
    LIST_FOR (lambda, source->lambdas) {
        const Outline *function = function_at(&file, lambda->whole.begin);
        if (!function) continue;
        int rank = rank_in_line(source, lambda), index = (int)(lambda - source->lambdas.at);
        wrap(edits, lambda->whole,
             arena_printf(arena, "__troika_lambda_%d_%d", lambda->place.line, rank),
             side == CUDA_HOST
                 ? ""
                 : arena_printf(arena, "__attribute__((annotate(\"" CUDA_CLOSURE "\",%d),used))",
                                index));
        Strings captured = {0};
        if (!known || !find_captured(arena, known, counterpart(&known->source, lambda->place, rank),
                                     &captured))
            continue;
        const char *list = explicit_captures(
            arena, lambda->captures, (Span){function->whole.begin, lambda->whole.begin}, captured);
        if (list)
            edits_replace(edits, (int)(lambda->captures.begin - edits->source),
                          (int)(lambda->captures.end - edits->source), list);
    }
}
