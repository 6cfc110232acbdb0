/* Rewrites preprocessed CUDA as plain C++, in one pass over the tokens; see source.h. */
#include "front/cuda/source.h"

#include "front/cuda/cuda.h"
#include "front/syntax/lines.h"

#include <string.h>

typedef struct Reader {
    Arena *arena;
    CudaSource *source;
    CudaSide side;
    Lines lines;
    Spans statement;          /* the tokens of the current statement so far */
    const char *device_end;   /* the end of the device function or kernel being read */
    const char *unshared_end; /* likewise, if the host has no use for its body */
    Span body;                /* the body of the next device function or kernel */
    const char *head;         /* the start of that function's declaration */
    bool is_in_own_header;    /* one of those in include/troika/cuda */
    bool body_is_kernel, body_is_for_host;
} Reader;

static void replace(Reader *r, Span span, const char *text)
{
    const char *source = r->source->edits.source;
    edits_replace(&r->source->edits, (int)(span.begin - source), (int)(span.end - source),
                  arena_printf(r->arena, "%s%s", text, lines_only(r->arena, span)));
}

static void insert(Reader *r, const char *at, const char *text)
{
    replace(r, (Span){at, at}, text);
}

static Span last_token(const Reader *r)
{
    return r->statement.count ? r->statement.at[r->statement.count - 1] : span_of("");
}

/* ---- Launches ---- */

const char *cuda_launch_end(Span before, const char *open, const char **inside, const char **after)
{
    if (!starts_with(open, "<<") || span_is(before, "operator")) return NULL;
    Span t = token_next(open + 2), run[3] = {0};
    if (!span_is(t, "<")) return NULL;
    *inside = t.end;
    for (t = token_next(t.end); *t.begin && *t.begin != ';'; t = token_next(t.end)) {
        if (*t.begin == '(' && run[0].begin) {
            *after = run[2].end;
            return run[0].begin;
        }
        if (strchr("([{", *t.begin)) t = token_group(t.begin);
        memmove(run, run + 1, 2 * sizeof *run);
        run[2] = t;
        if (*t.begin != '>') memset(run, 0, sizeof run);
    }
    return NULL;
}

static int opening_before(Spans tokens, int closing)
{
    char close = *tokens.at[closing].begin, open = close == ')' ? '(' : close == ']' ? '[' : '<';
    int i = closing - 1;
    for (; i > 0 && *tokens.at[i].begin != open; i--) {
        char c = *tokens.at[i].begin;
        if (c == ')' || c == ']' || (c == '>' && close == '>')) i = opening_before(tokens, i);
    }
    return i < 0 ? 0 : i;
}

static bool is_name(Span token)
{
    return span_is_identifier(token) && !span_is(token, "else") && !span_is(token, "do") &&
           !span_is(token, "return");
}

/* The index at which the postfix expression at the end of the tokens starts. */
static int callee_start(Spans tokens)
{
    for (int i = tokens.count - 1; i > 0; i--) {
        char c = *tokens.at[i].begin;
        if (c == ')' || c == ']' || c == '>') {
            i = opening_before(tokens, i);
            if (!i || (c == ')' && !is_name(tokens.at[i - 1]))) return i;
            continue;
        }
        if (span_is(tokens.at[i - 1], "template") && i > 1) i--;
        Span before = tokens.at[i - 1];
        bool is_arrow = span_is(before, ">") && before.begin[-1] == '-';
        if (!is_arrow && !span_is(before, ".") && !span_is(before, "::")) return i;
        i -= 1 + is_arrow;
        if (span_is(before, "::") &&
            (!i || !(is_name(tokens.at[i - 1]) || before.begin[-1] == '>')))
            return i;
    }
    return 0;
}

/* Returns where to continue, or NULL if this is not a launch. */
static const char *read_launch(Reader *r, const char *open)
{
    const char *inside, *after, *close = cuda_launch_end(last_token(r), open, &inside, &after);
    if (!close || !r->statement.count) return NULL;
    insert(r, r->statement.at[callee_start(r->statement)].begin,
           arena_printf(r->arena, "(troika_cuda_configure(%s)?(void)0:",
                        lines_joined(r->arena, (Span){inside, close})));
    replace(r, (Span){open, after}, "");
    insert(r, token_group(token_next(after).begin).end, ")");
    return after;
}

/* ---- Keywords ---- */

/* The body of the function whose declaration continues from this token; empty if it is not a
 * function's definition. */
static Span body_after(Span token)
{
    bool has_parameters = false, initialises_members = false;
    for (Span before = token; *token.begin && *token.begin != ';'; before = token) {
        token = token_next(token.end);
        char c = *token.begin;
        bool is_value =
            *before.begin == '=' ||
            (initialises_members && (span_is_identifier(before) || *before.begin == '>'));
        if (c == '{' && !is_value) return has_parameters ? token_group(token.begin) : (Span){0};
        has_parameters |=
            c == '(' && !span_is(before, "__attribute__") && !span_is(before, "alignas");
        initialises_members |= span_is(token, ":") && has_parameters;
        if (c && strchr("([{", c)) token = token_group(token.begin);
    }
    return (Span){0};
}

/* Whether the declaration has the word before its parameters, its initialiser or its end. */
static bool declaration_has(const Reader *r, Span token, const char *word)
{
    LIST_FOR (earlier, r->statement)
        if (span_is(*earlier, word)) return true;
    for (; *token.begin && !strchr("(;={", *token.begin); token = token_next(token.end)) {
        if (span_is(token, word)) return true;
        if (span_is(token, "__attribute__")) token = token_group(token_next(token.end).begin);
    }
    return false;
}

static void note_body(Reader *r, Span keyword)
{
    r->body = body_after(keyword);
    r->head = r->statement.count ? r->statement.at[0].begin : keyword.begin;
    r->body_is_kernel = span_is(keyword, "__global__");

    /* The host needs the body of a __host__ function, and of one whose result type or constant
     * value comes from its body. */
    r->body_is_for_host = declaration_has(r, keyword, "__host__") ||
                          declaration_has(r, keyword, "auto") ||
                          declaration_has(r, keyword, "constexpr");
}

static bool is_weak(const Reader *r, Span keyword)
{
    for (Span t = r->statement.count ? r->statement.at[0] : keyword; t.begin < r->body.begin;
         t = token_next(t.end))
        if (span_is(t, "weak") || span_is(t, "__weak__")) return true;
    return false;
}

/* The host keeps an empty stub of a device function. It is made inline, so that it cannot displace
 * a host function of the same name. */
static bool needs_inline(const Reader *r, Span keyword)
{
    return r->body.begin && !r->body_is_kernel && !r->body_is_for_host &&
           !span_is(last_token(r), "*") && !span_is(last_token(r), "&") &&
           !declaration_has(r, keyword, "inline") && !declaration_has(r, keyword, "__inline__") &&
           !declaration_has(r, keyword, "__inline") && !is_weak(r, keyword);
}

static void note_declaration(Reader *r, Span keyword)
{
    if (r->side != CUDA_HOST) return;
    static const char *const linkage_keywords[] = {"static", "inline", "template", "typedef"};
    for (int i = 0; i < COUNT_OF(linkage_keywords); i++)
        if (declaration_has(r, keyword, linkage_keywords[i])) return;
    const char *start = keyword.begin;
    LIST_FOR (earlier, r->statement) {
        if (strchr("*:<", *earlier->begin)) start = r->statement.at[0].begin;
    }
    int count = r->source->declarations.count;
    if (count && r->statement.count &&
        r->source->declarations.at[count - 1].start >= r->statement.at[0].begin)
        return; /* already noted, for an earlier keyword */
    LIST_PUSH(
        r->arena, r->source->declarations,
        {lines_place(&r->lines, keyword.begin), start, declaration_has(r, keyword, "extern")});
}

/* The arguments of the __launch_bounds__ in the head of the next kernel, or "(0)". */
static const char *launch_bounds(const Reader *r)
{
    for (Span t = token_next(r->head); t.begin < r->body.begin; t = token_next(t.end))
        if (span_is(t, "__launch_bounds__"))
            return lines_joined(r->arena, token_group(token_next(t.end).begin));
    return "(0)";
}

static bool declares_variable(Span keyword)
{
    Span t = keyword;
    for (; *t.begin && !strchr("(;=[{", *t.begin); t = token_next(t.end)) {
        if (span_is(t, "operator")) return false;
        if (span_is(t, "__attribute__")) t = token_group(token_next(t.end).begin);
    }
    return *t.begin != '(' || *token_next(t.end).begin == '*';
}

/* What replaces a keyword for the device. `used` keeps what only the host's pass refers to. */
static const char *attributes_for(const Reader *r, Span keyword)
{
    const char *name =
        arena_strndup(r->arena, keyword.begin + 2, (size_t)(keyword.end - keyword.begin) - 4);
    if (!strcmp(name, "host")) return "";
    if (!strcmp(name, "global") && r->body.begin)
        return arena_printf(r->arena,
                            "__attribute__((annotate(\"" CUDA_KERNEL
                            "\",%d,__troika_most_threads%s),used))",
                            r->source->kernels.count, launch_bounds(r));
    bool is_shared = !strcmp(name, "shared"), is_extern = declaration_has(r, keyword, "extern");
    const char *more = "";
    if (is_shared || declaration_has(r, keyword, "__shared__"))
        more = is_extern ? ",section(\"" CUDA_SECTION "shared\")" : "";
    else if (is_extern) /* Constants and variables cannot share a section. */
        more = arena_printf(r->arena, ",section(\"" CUDA_SECTION "%s.%d\")", name,
                            r->source->edits.list.count);
    else if (r->body.begin < keyword.begin && declares_variable(keyword))
        more = ",used";

    /* Shared memory is static, so that a lambda does not capture a copy of it. */
    bool needs_static = is_shared && !is_extern && !declaration_has(r, keyword, "static");
    return arena_printf(r->arena, "%s__attribute__((annotate(\"%s\")%s))",
                        needs_static ? "static " : "", name, more);
}

/* `closing` is the index in the statement of the `]` that ends the lambda's captures. */
static void note_lambda(Reader *r, Span keyword, int closing)
{
    Span open = r->statement.at[opening_before(r->statement, closing)], t = keyword;
    while (*t.begin && *t.begin != '{' && *t.begin != ';')
        t = token_next(strchr("([", *t.begin) ? token_group(t.begin).end : t.end);
    if (*open.begin != '[' || *t.begin != '{' || keyword.begin < r->device_end) return;
    r->device_end = token_group(t.begin).end;
    LIST_PUSH(r->arena, r->source->lambdas,
              {lines_place(&r->lines, keyword.begin),
               token_group(open.begin),
               {open.begin, r->device_end}});
}

static void read_keyword(Reader *r, Span t)
{
    static const char *const keywords[] = {"__global__", "__device__",   "__host__",
                                           "__shared__", "__constant__", "__managed__"};
    char before = *last_token(r).begin;
    if (span_is(t, "__noinline__") && before != '(' && before != ',') replace(r, t, "");
    for (int i = 0; i < COUNT_OF(keywords); i++) {
        if (!span_is(t, keywords[i])) continue;
        int closing = -1;
        for (int k = r->statement.count - 1; k >= 0 && k >= r->statement.count - 2; k--)
            if (*r->statement.at[k].begin == ']' && r->statement.at[k].begin[-1] != ']')
                closing = k;
        bool is_of_lambda = closing >= 0;
        if (is_of_lambda && span_is(t, "__device__")) note_lambda(r, t, closing);
        const char *known = r->body.begin;
        if (i < 2 && !is_of_lambda) note_body(r, t);
        note_declaration(r, t);
        const char *for_host = r->body.begin != known && needs_inline(r, t) ? "inline" : "";
        replace(r, t, r->side == CUDA_HOST || is_of_lambda ? for_host : attributes_for(r, t));
    }
}

/* Returns where to continue. */
static const char *read_bounds(Reader *r, Span keyword)
{
    Span all = {keyword.begin, token_group(token_next(keyword.end).begin).end};
    replace(r, all, "");
    return all.end;
}

/* Returns where to continue. */
static const char *read_body(Reader *r)
{
    Span body = r->body;
    r->device_end = body.end;
    if (r->body_is_kernel)
        LIST_PUSH(r->arena, r->source->kernels,
                  {lines_place(&r->lines, body.begin), {r->head, body.begin}, body});
    if (r->body_is_kernel || !r->body_is_for_host) r->unshared_end = body.end;
    if (r->side == CUDA_DEVICE || (r->body_is_for_host && !r->body_is_kernel))
        return body.begin + 1;
    if (!r->body_is_kernel) replace(r, body, "{__builtin_trap();}");
    for (Span t = token_or_directive(body.begin); t.begin < body.end; t = token_or_directive(t.end))
        if (*t.begin == '#') lines_read_marker(&r->lines, t);
    return body.end;
}

/* Replaces inline PTX, whose constraints clang would reject, by a call. That call is an error only
 * if a kernel reaches it. */
static const char *read_assembly(Reader *r, Span keyword)
{
    Span open = keyword;
    while (span_is_identifier(open)) open = token_next(open.end);
    if (*open.begin != '(') return NULL;
    Span all = {keyword.begin, token_group(open.begin).end}, text = token_next(open.end);
    bool is_empty = span_is(text, "\"\"") && *token_next(text.end).begin != '"';
    replace(r, all, is_empty ? "" : "__troika_cuda_inline_ptx()");
    return all.end;
}

static bool read_directive(Reader *r, Span line, Error *err)
{
    Place from = lines_place(&r->lines, line.begin);
    if (lines_read_marker(&r->lines, line)) {
        r->is_in_own_header = strstr(r->lines.place.file, "/troika/cuda/");
        bool enters = strstr(span_string(r->arena, line), "\" 1");
        return !enters || cuda_accepts_header(r->lines.place.file, from, err);
    }
    Span word = token_or_directive(line.begin + 1), name = token_or_directive(word.end);
    bool is_nvccs = span_is(name, "unroll") || span_is(name, "nounroll") ||
                    starts_with(name.begin, "nv_") || span_is(name, "hd_warning_disable");
    if (r->side == CUDA_HOST && span_is(word, "pragma") && is_nvccs) replace(r, line, "");
    return true;
}

/* Returns where to continue, or NULL to continue after the token. */
static const char *read_token(Reader *r, Span t)
{
    if (t.begin == r->body.begin) return read_body(r);
    if (*t.begin == '<') return read_launch(r, t.begin);
    if (t.begin < r->device_end && r->side == CUDA_DEVICE &&
        (span_is(t, "asm") || span_is(t, "__asm__") || span_is(t, "__asm")))
        return read_assembly(r, t);
    if (span_is(t, "__launch_bounds__") && *token_next(t.end).begin == '(')
        return read_bounds(r, t);
    if (starts_with(t.begin, "__")) read_keyword(r, t);
    if (span_is(t, "texture")) note_declaration(r, t);
    return NULL;
}

bool cuda_read_source(Arena *arena, const char *path, const char *text, CudaSide side,
                      CudaSource *source, Error *err)
{
    *source = (CudaSource){{arena, text}};
    Reader r = {
        arena, source, side, {arena, {path, 1, 1}, text}, .device_end = text, .unshared_end = text};
    for (Span t = token_or_directive(text); *t.begin; t = token_or_directive(t.end)) {
        if (*t.begin == '#') {
            if (!read_directive(&r, t, err)) return false;
            continue;
        }
        bool is_shared = !r.is_in_own_header && t.begin >= r.unshared_end;
        const char *next = read_token(&r, t);
        for (const char *c = t.begin; is_shared && c < t.end; c++)
            source->digest = source->digest * 131 + (unsigned char)*c;
        LIST_PUSH(arena, r.statement, t);
        if (strchr(";{}", *t.begin)) r.statement.count = 0;
        if (next) t.end = next;
    }
    return true;
}
