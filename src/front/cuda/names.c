/* Finds the names that the host's compiler may give the stand-in for an instance of a kernel.
 *
 * gcc and clang mangle almost all names alike. They differ in the lambdas that a name may still
 * have, such as one around a wrapped lambda, so each number that gcc may give those is listed. */
#include "front/cuda/dialect.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NUMBERED = 2, MOST_NUMBERS = 40 };

#define DIGITS "0123456789"
#define BUILTIN_TYPES "vwbcahstijlmxyfde"

/* A name in gcc's spelling, cut at the numbers of its closure types. Those types have the form
 * Ul PARAMETERS E NUMBER _. */
typedef struct Spelling {
    Strings pieces;
    Text last;
    bool is_unknown;
} Spelling;

static void cut(Spelling *s)
{
    LIST_PUSH(s->last.arena, s->pieces, text_string(&s->last));
    s->last = (Text){.arena = s->last.arena};
}

/* Reads an identifier after its length, and returns its end. clang calls a closure $_N if no other
 * file can see it. Its parameters then show only in those of its operator(), which may follow. */
static const char *read_identifier(Spelling *s, const char *at)
{
    char *start;
    size_t length = strtoul(at, &start, 10);
    const char *end = start + strnlen(start, length);
    if (!starts_with(start, "$_")) {
        text_append(&s->last, at, (size_t)(end - at));
        return end;
    }
    const char *params = end + (starts_with(end, "clE") ? strlen("clE") : 0);
    size_t count = strspn(params, BUILTIN_TYPES);
    s->is_unknown |= params == end || params[count] != 'E';
    text_printf(&s->last, "Ul%.*sE", (int)count, params);
    cut(s);
    text_printf(&s->last, "_");
    return end;
}

/* gcc marks a static function with an L, but not a static template. */
static bool marks_static_template(const char *at)
{
    if (!starts_with(at - 1, "ZL") || !isdigit((unsigned char)at[1])) return false;
    char *start;
    size_t length = strtoul(at + 1, &start, 10);
    return start[strnlen(start, length)] == 'I';
}

static Spelling spell_for_gcc(Arena *arena, const char *name)
{
    Spelling s = {.last.arena = arena};
    int open = 0;
    for (const char *at = name, *end; *at; at = end) {
        size_t digits = strspn(at + 1, DIGITS);
        end = at + 1;
        if (isdigit((unsigned char)*at)) {
            end = read_identifier(&s, at);
        } else if (*at == 'E' && open && at[1 + digits] == '_') {
            text_printf(&s.last, "E");
            cut(&s);
            end += digits;
            open--;
        } else if (at == name || !marks_static_template(at)) {
            if (strchr("STA", *at) && at[1 + digits] == '_') end += digits;
            if (*at == 'L' && islower((unsigned char)*end))
                end += strcspn(end, "E"); /* a literal */
            open += starts_with(at, "Ul");
            text_append(&s.last, at, (size_t)(end - at));
        }
    }
    cut(&s);
    return s;
}

static bool are_equal(Strings a, Strings b)
{
    for (int i = 0; a.count == b.count && i < a.count; i++)
        if (strcmp(a.at[i], b.at[i]) != 0) return false;
    return a.count == b.count;
}

static void add_numberings(Arena *arena, const char *start, Strings pieces, int next,
                           Strings *names)
{
    if (next == pieces.count) {
        if (strcmp(start, names->at[0]) != 0) LIST_PUSH(arena, *names, start);
        return;
    }
    for (int number = -1; number < MOST_NUMBERS; number++)
        add_numberings(arena,
                       number < 0 ? arena_printf(arena, "%s%s", start, pieces.at[next])
                                  : arena_printf(arena, "%s%d%s", start, number, pieces.at[next]),
                       pieces, next + 1, names);
}

static bool holds_bare_closure(const CType *type)
{
    while (type->kind == CTYPE_ARRAY) type = type->element;
    LIST_FOR (field, type->fields)
        if (holds_bare_closure(field->type)) return true;
    return type->is_closure && type->fields.count;
}

Strings cuda_names_for_host(Lower *l, const CudaKernel *kernel)
{
    LIST_FOR (param, kernel->signature.params) {
        const CType *type = param->type;
        if (holds_bare_closure(type->kind == CTYPE_POINTER ? type->element : type))
            lower_fail(l, kernel->place,
                       "'%s' gets a lambda of the host's in '%s'; write that lambda in a function, "
                       "as `[=] __device__ (...)`",
                       kernel->name, param->name);
    }
    Strings names = {0};
    LIST_PUSH(l->arena, names, kernel->link_name);
    if (!kernel->is_instance || l->code->input->host_is_clang) return names;
    Spelling spelling = spell_for_gcc(l->arena, kernel->link_name);
    Strings pieces = spelling.pieces;
    bool is_unsure = spelling.is_unknown || pieces.count - 1 > MOST_NUMBERED;
    LIST_FOR (other, cuda_file(l)->kernels)
        is_unsure |= pieces.count > 1 && other != kernel && other->is_instance &&
                     are_equal(pieces, spell_for_gcc(l->arena, other->link_name).pieces);
    if (is_unsure)
        lower_fail(l, kernel->place,
                   "an instance of '%s' depends on a lambda of the host's or on a type without a "
                   "name, which gcc and clang name differently; launch it outside that lambda, or "
                   "use a struct",
                   kernel->name);
    add_numberings(l->arena, pieces.at[0], pieces, 1, &names);
    return names;
}
