/* Spells out gcc's __builtin_tgmath, which <tgmath.h> expands to and which clang lacks.
 *
 * before: __builtin_tgmath(powf, pow, powl, cpowf, cpow, cpowl, (x), (y))
 * after:  ({ __auto_type a0 = (x); __auto_type a1 = (y); _Generic(a0 + a1, ...)(a0, a1); }) */
#include "front/llvm/mend.h"

#include "base/text.h"

#include <string.h>

#define BUILTIN "__builtin_tgmath"

/* Whether these are the functions for float, double and long double, in that order. */
static bool starts_family(Arena *arena, Strings names, int first)
{
    return first + 2 < names.count &&
           !strcmp(names.at[first], arena_printf(arena, "%sf", names.at[first + 1])) &&
           !strcmp(names.at[first + 2], arena_printf(arena, "%sl", names.at[first + 1]));
}

/* How many of the first arguments decide which function is called. */
static int generic_count(const char *name, int argument_count)
{
    static const char *const only_first[] = {"ldexp", "frexp", "scalb", "nexttoward", "fromfp"};
    for (int i = 0; i < COUNT_OF(only_first); i++)
        if (strstr(name, only_first[i])) return 1;
    return strcmp(name, "remquo") ? argument_count : 2;
}

static void put_call(Text *out, Strings names, int argument_count)
{
    static const char *const types[] = {"float", "double", "long double"};
    int complex_family = names.count - 1;
    while (!starts_family(out->arena, names, complex_family)) complex_family--;
    text_printf(out, "_Generic(0");
    for (int i = 0; i < generic_count(names.at[1], argument_count); i++) /* integers are doubles */
        text_printf(out, "+__builtin_choose_expr(__builtin_classify_type(__a%d)<8,0.0,__a%d)", i,
                    i);
    for (int i = 0; i < COUNT_OF(types); i++)
        text_printf(out, ",%s:%s,%s _Complex:%s", types[i], names.at[i], types[i],
                    names.at[complex_family + i]);
    text_printf(out, ")");
    for (int i = 0; i < argument_count; i++) text_printf(out, "%c__a%d", i ? ',' : '(', i);
    text_printf(out, ");})");
}

static void put_mended(Text *out, Span text);

/* Functions are bare names, and arguments are in brackets. Returns false for a form that narrows.
 */
static bool put_builtin(Text *out, Span group)
{
    Spans parts = token_split(out->arena, span_inside(group), ',');
    Strings names = {0};
    LIST_FOR (part, parts)
        if (span_is_identifier(token_next(part->begin)))
            LIST_PUSH(out->arena, names, span_string(out->arena, token_next(part->begin)));
    if (!starts_family(out->arena, names, 0) || names.count == parts.count) return false;
    text_printf(out, "({");
    for (int i = names.count; i < parts.count; i++) {
        text_printf(out, "__auto_type __a%d=(0,", i - names.count);
        put_mended(out, parts.at[i]);
        text_printf(out, ");");
    }
    put_call(out, names, parts.count - names.count);
    return true;
}

static void put_mended(Text *out, Span text)
{
    for (Span t = token_next(text.begin); t.begin < text.end; t = token_next(t.end)) {
        if (!span_is(t, BUILTIN) || *token_next(t.end).begin != '(') continue;
        Span group = token_group(token_next(t.end).begin);
        text_append(out, text.begin, (size_t)(t.begin - text.begin));
        text.begin = t.begin;
        if (put_builtin(out, group)) text.begin = t.end = group.end;
    }
    text_append(out, text.begin, (size_t)(text.end - text.begin));
}

const char *tgmath_spell_out(Arena *arena, const char *text)
{
    if (!strstr(text, BUILTIN)) return text;
    Text out = {.arena = arena};
    put_mended(&out, span_of(text));
    return text_string(&out);
}
