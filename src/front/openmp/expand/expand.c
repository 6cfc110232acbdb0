/* Runs the passes of the expansion, and keeps the lines and the host's edits in step with them. */
#include "front/openmp/expand/expander.h"
#include "front/syntax/lines.h"

#include <ctype.h>
#include <string.h>

/* ---- Places ---- */

/* The last line marker before `at`; empty if there is none. */
static Span marker_before(const Expander *x, const char *at)
{
    for (; at >= x->text; at--)
        if (at[0] == '#' && at[1] == ' ' && isdigit((unsigned char)at[2]) &&
            (at == x->text || at[-1] == '\n'))
            return (Span){at, strchrnul(at, '\n')};
    return (Span){x->text, x->text};
}

Place expand_place(Expander *x, const char *at)
{
    Lines lines = {x->arena, {x->result->input.path, 1, 1}, x->text};
    Span marker = marker_before(x, at);
    if (marker.begin < marker.end) lines_read_marker(&lines, marker);
    return lines_place(&lines, at);
}

const char *expand_marker(Expander *x, const char *at)
{
    Place place = expand_place(x, at);
    Span marker = marker_before(x, at);
    const char *flags = memrchr(marker.begin, '"', (size_t)(marker.end - marker.begin));
    bool is_system = flags && memchr(flags, '3', (size_t)(marker.end - flags));
    Text text = {.arena = x->arena};
    text_printf(&text, "\n# %d ", place.line);
    text_quote(&text, place.file, strlen(place.file));
    text_printf(&text, "%s\n", is_system ? " 3" : "");
    return text_string(&text);
}

void expand_fail(Expander *x, const char *at, const char *format, ...)
{
    if (x->has_failed) return;
    x->has_failed = true;
    va_list args;
    va_start(args, format);
    error_at(x->err, expand_place(x, at), "%s", arena_vprintf(x->arena, format, args));
    va_end(args);
}

/* ---- Edits ---- */

static const char *on_same_lines(Expander *x, Span span, const char *code)
{
    bool spans_lines = memchr(span.begin, '\n', (size_t)(span.end - span.begin));
    if (!strchr(code, '\n') && !spans_lines && (*code != '#' || *span.begin == '#')) return code;
    Text text = {.arena = x->arena};
    const char *marker = expand_marker(x, span.begin);
    for (const char *line = code; *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        if (length) text_printf(&text, "%s%.*s", marker, length, line);
        line += length;
    }
    text_printf(&text, "%s", expand_marker(x, span.end));
    return text_string(&text);
}

void expand_replace(Expander *x, Span span, const char *code)
{
    edits_replace(&x->edits, (int)(span.begin - x->text), (int)(span.end - x->text),
                  on_same_lines(x, span, code));
}

void expand_insert(Expander *x, const char *at, const char *code)
{
    expand_replace(x, (Span){at, at}, code);
}

void expand_by_side(Expander *x, Span span, const char *for_device, const char *for_host)
{
    if (strcmp(for_device, for_host) != 0)
        LIST_PUSH(x->arena, x->host_edits,
                  {.text = on_same_lines(x, span, for_host), .order = x->edits.list.count});
    expand_replace(x, span, for_device);
}

void expand_declare(Expander *x, const char *result, const char *name, const char *parameters)
{
    if (strstr(x->text, name)) return;
    expand_insert(x, token_next(x->text).begin,
                  arena_printf(x->arena, "extern%s %s %s(%s);", x->is_cxx ? " \"C\"" : "", result,
                               name, parameters));
}

/* Applies a pass's edits. No pass replaces text for which an earlier one has made a host's edit. */
static void apply(Expander *x)
{
    x->text = edits_apply(&x->edits);
    LIST_FOR (earlier, x->result->host_edits) {
        int shift = 0;
        LIST_FOR (edit, x->edits.list)
            if (edit->end <= earlier->begin) shift = edit->result_end - edit->end;
        earlier->begin += shift;
        earlier->end += shift;
    }
    LIST_FOR (host, x->host_edits)
        LIST_FOR (edit, x->edits.list)
            if (edit->order == host->order)
                LIST_PUSH(
                    x->arena, x->result->host_edits,
                    {edit->result_end - (int)strlen(edit->text), edit->result_end, host->text});
    x->host_edits.count = 0;
}

/* Where the rewriting of a region has replaced an expression whole, the device's choice stays. */
const char *expand_for_host(const Expansion *expansion, Edits *edits)
{
    int own_count = edits->list.count;
    LIST_FOR (host, expansion->host_edits) {
        bool overlaps = false;
        for (const Edit *own = edits->list.at; own < edits->list.at + own_count; own++)
            overlaps |= own->begin < host->end && host->begin < own->end;
        if (!overlaps) edits_replace(edits, host->begin, host->end, host->text);
    }
    return edits_apply(edits);
}

/* ---- Passes ---- */

static const char *after_pragma_omp(Span line)
{
    Span first = token_or_directive(line.begin + 1), second = token_or_directive(first.end);
    bool is_omp = span_is(first, "pragma") && span_is(second, "omp") && second.begin < line.end;
    return is_omp ? second.end : NULL;
}

const char *expand_unknown_clauses(Span token)
{
    /* Portability libraries put these words into every file, which must cost no further run. */
    static const char usual[] = "declare variant target match device kind host nohost";
    const char *words = *token.begin == '#' ? after_pragma_omp(token) : NULL;
    Span name = token_or_directive(words ? words : "");
    if (!span_is_among(name, "metadirective begin dispatch tile unroll allocate")) return NULL;
    for (Span t = token_or_directive(name.end); t.begin < token.end; t = token_or_directive(t.end))
        if (span_is_identifier(t) && !span_is_among(t, usual)) return name.end;
    return NULL;
}

static void find_pragmas(Expander *x)
{
    x->edits = (Edits){x->arena, x->text};
    x->pragmas.count = 0;
    for (Span t = token_or_directive(x->text); *t.begin; t = token_or_directive(t.end)) {
        const char *words = *t.begin == '#' ? after_pragma_omp(t) : NULL;
        if (!words) continue;
        words = span_string(x->arena, (Span){words, t.end});
        Directive d = {0};
        directive_parse(x->arena, &d, words);
        bool is_construct = !d.stands_alone && !(d.leaves & LEAVES_DECLARATIVE);
        LIST_PUSH(x->arena, x->pragmas,
                  {t, words, terms_of(x->arena, span_of(words)), d.leaves,
                   is_construct ? statement_end(t.end) : t.end});
        x->has_device_directive |= d.leaves & (LEAVES_DEVICE | LEAF_DECLARE_TARGET);
    }
}

bool expand_directives(Arena *arena, const FrontInput *in, Expansion *out, Error *err)
{
    static const struct {
        void (*run)(Expander *x);
        bool repeats; /* until it changes nothing */
    } passes[] = {
        {expand_attributes},
        {expand_unmatched_variants},
        {expand_metadirectives, true},
        {expand_utilities},
        {expand_allocators},
        {expand_range_loops},
        {expand_transformations, true},
        {expand_variants},
    };
    *out = (Expansion){*in};
    if (!strstr(in->text, "pragma omp") && !strstr(in->text, "directive")) return true;
    Expander x = {arena, out, in->text, in->language == FRONT_CXX, .err = err};
    find_pragmas(&x);
    for (int i = 0; i < COUNT_OF(passes); i++) {
        passes[i].run(&x);
        if (x.has_failed) return false;
        if (!x.edits.list.count) continue;
        apply(&x);
        find_pragmas(&x);
        i -= passes[i].repeats;
    }
    out->input.text = x.text;
    return true;
}
