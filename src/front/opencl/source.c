/* Prepares preprocessed OpenCL C for clang. It expands what the preprocessor has left: macros in
 * loop pragmas, and the FPGA SDK's keywords, which cannot be macros since programs also use them as
 * names. */
#include "front/opencl/source.h"

#include "front/syntax/edits.h"
#include "front/syntax/token.h"

#include <string.h>

enum { MOST_EXPANSIONS = 16 };

typedef struct Macro {
    const char *name, *value;
} Macro;

typedef struct Reader {
    Edits edits;
    LIST(Macro) macros;
    bool has_channels, forbids_contraction;
    bool is_in_channel; /* in the declaration of one */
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
    static const char *const kept[] = {"depth", "num_simd_work_items", "num_compute_units",
                                       "max_global_work_dim", "autorun"};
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

/* A channel becomes a constant, since clang keeps the annotations only of what is defined. It is
 * volatile, so that clang does not replace a use of it by its value. */
static void declare_channels(Reader *r, Span t)
{
    if (span_is(t, "channel")) {
        replace(r, t, "__constant volatile __attribute__((annotate(\"channel\",1)))");
        r->is_in_channel = true;
    } else if (r->is_in_channel && (*t.begin == ',' || *t.begin == ';')) {
        replace(r, (Span){t.begin, t.begin}, "={}");
        r->is_in_channel = *t.begin == ',';
    }
}

OpenclSource opencl_read_source(Arena *arena, const char *text)
{
    Reader r = {{arena, text}};
    int depth = 0;
    for (Span t = token_or_directive(text); *t.begin; t = token_or_directive(t.end)) {
        depth += (*t.begin == '{' || *t.begin == '(') - (*t.begin == '}' || *t.begin == ')');
        if (*t.begin == '#') read_directive(&r, t);
        if (span_is(t, "__attribute__") || span_is(t, "__attribute"))
            keep_attributes(&r, token_group(token_next(t.end).begin));
        if (r.has_channels && !depth) declare_channels(&r, t);
    }
    return (OpenclSource){edits_apply(&r.edits), r.forbids_contraction};
}
