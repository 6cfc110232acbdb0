/* Prepares preprocessed OpenCL C for clang, in two passes over the tokens.
 *
 * The first expands what the preprocessor has left: macros in loop pragmas, and the FPGA SDK's
 * keywords, which cannot be macros since programs also use them as names. It also applies
 * -cl-single-precision-constant, since clang would apply that to the constants of the built-in
 * functions too. The second pass reads the loop pragmas. */
#include "front/opencl/source.h"

#include "front/syntax/edits.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_EXPANSIONS = 16 };

typedef struct Macro {
    const char *name, *value;
} Macro;

typedef struct Reader {
    Edits edits;
    LIST(Macro) macros;
    bool has_channels, forbids_contraction;
    bool is_past_prelude;
} Reader;

static void replace(Reader *r, Span span, const char *text)
{
    edits_replace(&r->edits, (int)(span.begin - r->edits.source), (int)(span.end - r->edits.source),
                  text);
}

static const char *expanded(const Reader *r, const char *word)
{
    for (int i = r->macros.count - 1, rounds = 0; i >= 0 && rounds < MOST_EXPANSIONS; i--) {
        if (strcmp(r->macros.at[i].name, word) != 0) continue;
        word = r->macros.at[i].value;
        i = r->macros.count, rounds++;
    }
    return word;
}

static void read_directive(Reader *r, Span line)
{
    Arena *arena = r->edits.arena;
    Span word = token_or_directive(line.begin + 1), name = token_or_directive(word.end);
    r->is_past_prelude |= span_is(name, "\"<options>\"");
    if (span_is(word, "define"))
        LIST_PUSH(arena, r->macros,
                  {span_string(arena, name), span_string(arena, (Span){name.end, line.end})});
    if (span_is(word, "define") || span_is(word, "undef")) replace(r, line, "");
    if (!span_is(word, "pragma")) return;
    const char *text = span_string(arena, line);
    r->has_channels |= strstr(text, "_channels") != NULL;
    r->forbids_contraction |= strstr(text, "FP_CONTRACT") && strstr(text, "OFF");
    if (span_is(name, "unroll") || span_is(name, "ii")) {
        Span count = {name.end, line.end};
        replace(r, count, arena_printf(arena, " %s", expanded(r, span_string(arena, count))));
    }
}

/* depth(8) becomes annotate("depth", 8), which clang keeps. */
static void keep_attributes(Reader *r, Span attributes)
{
    static const char *const kept[] = {"depth",
                                       "num_simd_work_items",
                                       "num_compute_units",
                                       "max_global_work_dim",
                                       "reqd_work_group_size",
                                       "autorun"};
    Arena *arena = r->edits.arena;
    if (attributes.end - attributes.begin < 4) return;
    Spans each =
        token_split(arena, span_inside(token_group(token_next(attributes.begin + 1).begin)), ',');
    LIST_FOR (attribute, each) {
        Span name = token_next(attribute->begin), open = token_next(name.end);
        for (int i = 0; i < COUNT_OF(kept); i++) {
            if (!span_is(name, kept[i])) continue;
            bool has_values = span_is(open, "(");
            replace(r, (Span){name.begin, has_values ? open.end : name.end},
                    arena_printf(arena, "annotate(\"%s\",%s", kept[i], has_values ? "" : "1)"));
        }
    }
}

/* Adds the suffix f to a floating constant that has none. Returns the whole constant, which the
 * lexer splits at the sign of an exponent. */
static Span narrow_constant(Reader *r, Span t)
{
    if (!isdigit((unsigned char)t.begin[*t.begin == '.'])) return t;
    char *end, *end_of_integer;
    strtod(t.begin, &end);
    strtoull(t.begin, &end_of_integer, 0);
    if (end > t.end) t.end = end;
    if (end > end_of_integer && !isalpha((unsigned char)*end)) replace(r, (Span){end, end}, "f");
    return t;
}

static const char *spell_out(Arena *arena, const FrontInput *in, bool *forbids_contraction)
{
    const char *text = in->text;
    bool narrows = front_has_flag(in, "-cl-single-precision-constant");
    Reader r = {{arena, text}};
    int depth = 0;
    for (Span t = token_or_directive(text); *t.begin; t = token_or_directive(t.end)) {
        depth += (*t.begin == '{' || *t.begin == '(') - (*t.begin == '}' || *t.begin == ')');
        if (*t.begin == '#') read_directive(&r, t);
        if (narrows && r.is_past_prelude) t = narrow_constant(&r, t);
        if (span_is(t, "__attribute__") || span_is(t, "__attribute"))
            keep_attributes(&r, token_group(token_next(t.end).begin));
        if (r.has_channels && !depth && span_is(t, "channel"))
            replace(&r, t, "extern __constant __attribute__((annotate(\"channel\")))");
    }
    *forbids_contraction = r.forbids_contraction;
    return edits_apply(&r.edits);
}

OpenclSource opencl_read_source(Arena *arena, const FrontInput *in)
{
    OpenclSource source = {0};
    char *text = arena_strdup(arena, spell_out(arena, in, &source.forbids_contraction));
    source.text = text;
    source.hints = hints_take(arena, text);
    return source;
}
