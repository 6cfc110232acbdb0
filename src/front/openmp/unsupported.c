/* Directives that have no probe: declarations that are left to the host compiler, and directives
 * that are spelled as C++ attributes. Device code that one of them would affect is refused. */
#include "front/openmp/visibility.h"

#include <string.h>

static bool has_token(const char *text, const char *token)
{
    for (Span t = token_next(text); *t.begin; t = token_next(t.end))
        if (span_is(t, token)) return true;
    return false;
}

void unsupported_check_text(Lower *l, int begin, int end)
{
    const char *text = l->unit->text;
    Span attribute = directive_find_attribute((Span){text + begin, text + end});
    if (attribute.begin)
        lower_fail(l, l->b->place,
                   "device code cannot have a directive that is spelled as an attribute; write "
                   "`%s` with `#pragma omp`",
                   span_string(l->arena, attribute));
    LIST_FOR (each, openmp_of(l)->source->directives) {
        const Directive *d = *each;
        if (d->shadow_begin < begin || d->shadow_begin >= end) continue;
        if (strcmp(d->name, "allocate") != 0) continue;
        bool has_traits = has_token(d->text, "allocator") && !strstr(d->text, "_mem_alloc");
        if (has_traits || has_token(d->text, "align"))
            lower_fail(l, d->place,
                       "`allocate` cannot align a variable of device code, or take any but a "
                       "predefined allocator; use `_Alignas` or `alignas`");
    }
}

/* troika's devices match no selector for an architecture, an instruction set or a vendor. */
static bool may_select_device(const Directive *variant)
{
    static const char *const others[] = {"host", "arch", "isa", "vendor"};
    for (int i = 0; i < COUNT_OF(others); i++)
        if (has_token(variant->text, others[i])) return false;
    return true;
}

/* clang never sees the lines of a variant, so the name is searched for in their text, outside all
 * braces. */
static bool defines_variant(const Source *source, const Directive *begin, const char *name)
{
    int open = 1, depth = 0;
    Span t = {.end = source->input->text + begin->end};
    for (t = token_or_directive(t.end); *t.begin && open; t = token_or_directive(t.end)) {
        if (*t.begin == '#') {
            const char *line = span_string(source->arena, (Span){t.begin + 1, t.end});
            if (has_token(line, "variant"))
                open += has_token(line, "begin") - has_token(line, "end");
        }
        depth += span_is(t, "{") - span_is(t, "}");
        if (!depth && span_is(t, name) && span_is(token_next(t.end), "(")) return true;
    }
    return false;
}

void unsupported_check_call(Lower *l, const Node *call)
{
    const Source *source = openmp_of(l)->source;
    if (!call->decl) return;
    const Directive *variant = map_get(&source->has_variant, call->decl);
    LIST_FOR (d, source->directives)
        if ((*d)->leaves & LEAF_HOST_DECLARATION && !strcmp((*d)->name, "begin declare variant") &&
            may_select_device(*d) && defines_variant(source, *d, call->decl->name))
            variant = *d;
    if (variant)
        lower_fail(l, call->place,
                   "'%s' has a `declare variant` at line %d, which device code does not support; "
                   "call the variant that you mean by its own name",
                   call->text, variant->place.line);
    if (call->decl->is_defined && !call->decl->is_in_system_header &&
        team_function_features(l, call->decl))
        unsupported_check_text(l, call->decl->begin, call->decl->end);
}

void unsupported_check_variable(Lower *l, const Decl *variable, Place place)
{
    if (!variable->is_static) return;
    LIST_FOR (each, openmp_of(l)->source->directives) {
        const Directive *d = *each;
        if (strcmp(d->name, "threadprivate") != 0 || !d->argument ||
            !has_token(d->argument, variable->name))
            continue;
        if (variable->is_local && !visibility_reaches(l->unit, variable->begin, d->shadow_begin))
            continue;
        lower_fail(l, place,
                   "'%s' is threadprivate at line %d, which device code does not support; use a "
                   "variable that is declared inside `parallel`",
                   variable->name, d->place.line);
    }
}
