/* The lexer. It knows where tokens end, never what they mean. */
#include "front/syntax/token.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

Span span_of(const char *text)
{
    return (Span){text, text + strlen(text)};
}

bool span_is(Span span, const char *text)
{
    size_t length = (size_t)(span.end - span.begin);
    if (length && *span.begin != *text) return false; /* which spares most calls of strncmp */
    return !strncmp(span.begin, text, length) && !text[length];
}

static Span trimmed(Span span)
{
    while (span.begin < span.end && isspace((unsigned char)*span.begin)) span.begin++;
    while (span.begin < span.end && isspace((unsigned char)span.end[-1])) span.end--;
    return span;
}

bool span_is_one_of(Span span, const char *const *words_until_null)
{
    while (*words_until_null && !span_is(span, *words_until_null)) words_until_null++;
    return *words_until_null;
}

bool span_has_text(Span span, const char *text)
{
    return span.begin && memmem(span.begin, (size_t)(span.end - span.begin), text, strlen(text));
}

bool span_is_blank(Span span)
{
    span = trimmed(span);
    return span.begin >= span.end;
}

const char *span_string(Arena *arena, Span span)
{
    span = trimmed(span);
    return arena_strndup(arena, span.begin, (size_t)(span.end - span.begin));
}

/* The backslash is that of a universal character name. */
static inline bool in_word(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$' || c == '\\' || (c & 0x80);
}

static bool starts_word(char c)
{
    return in_word(c) && !(c >= '0' && c <= '9');
}

bool span_is_identifier(Span span)
{
    span = trimmed(span);
    return span.begin < span.end && starts_word(*span.begin) &&
           token_next(span.begin).end == span.end;
}

static const char *after(const char *at, const char *closer)
{
    const char *found = strstr(at, closer);
    return found ? found + strlen(closer) : at + strlen(at);
}

static const char *skip_space(const char *at)
{
    for (;;) {
        if (*at == ' ' || (*at >= '\t' && *at <= '\r'))
            at++;
        else if (at[0] == '/' && at[1] == '*')
            at = after(at + 2, "*/");
        else if (at[0] == '/' && at[1] == '/')
            at = strchrnul(at, '\n');
        else
            return at;
    }
}

static const char *skip_quoted(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote && *at != '\n') at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at == quote ? at + 1 : at;
}

static const char *skip_raw_string(const char *quote)
{
    enum { LONGEST_DELIMITER = 16 };
    char closer[LONGEST_DELIMITER + 3] = ")";
    size_t length = strcspn(quote + 1, "(\"\n ");
    if (length > LONGEST_DELIMITER || quote[1 + length] != '(') return skip_quoted(quote);
    memcpy(closer + 1, quote + 1, length);
    closer[length + 1] = '"';
    return after(quote + 1 + length, closer);
}

static const char *skip_number(const char *at)
{
    while (in_word(*at) || *at == '.' || (*at == '\'' && in_word(at[1]))) at++;
    return at;
}

static const char *skip_word(const char *begin)
{
    const char *at = begin;
    while (in_word(*at)) at++;
    bool is_raw = *at == '"' && at[-1] == 'R' && at - begin <= 3;
    return is_raw ? skip_raw_string(at) : at;
}

Span token_or_directive(const char *at)
{
    at = skip_space(at);
    if (!*at) return (Span){at, at};
    if (*at == '#') return (Span){at, strchrnul(at, '\n')};
    if (*at == '"' || *at == '\'') return (Span){at, skip_quoted(at)};
    if (starts_word(*at)) return (Span){at, skip_word(at)};
    if (in_word(*at)) return (Span){at, skip_number(at)};
    bool qualifies = at[0] == ':' && at[1] == ':' && starts_word(at[2]);
    return (Span){at, at + (qualifies ? 2 : 1)};
}

Span token_next(const char *at)
{
    Span token = token_or_directive(at);
    while (*token.begin == '#') token = token_or_directive(token.end);
    return token;
}

static int depth_change(Span token)
{
    char c = *token.begin;
    return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
}

/* Skips the tokens that can neither be a bracket nor hide one. */
static const char *skip_plain_tokens(const char *begin)
{
    const char *at = begin + strcspn(begin, "()[]{}\"'#/");
    bool is_quote = *at == '"' || *at == '\'';
    while (is_quote && at > begin && in_word(at[-1])) at--; /* as in R"(a)" or 1'000 */
    return at;
}

Span token_group(const char *open)
{
    Span token = {open, open};
    int depth = 0;
    do {
        token = token_next(depth ? skip_plain_tokens(token.end) : token.end);
        depth += depth_change(token);
    } while (depth > 0 && *token.begin);
    return (Span){open, token.end};
}

const char *token_find(Span within, char c)
{
    int depth = 0, open_questions = 0;
    for (Span t = token_next(within.begin); t.begin < within.end; t = token_next(t.end)) {
        if (depth == 0 && t.end == t.begin + 1) {
            if (*t.begin == ':' && open_questions)
                open_questions--;
            else if (*t.begin == c)
                return t.begin;
            else if (*t.begin == '?')
                open_questions++;
        }
        depth += depth_change(t);
    }
    return NULL;
}

Spans token_split(Arena *arena, Span within, char separator)
{
    Spans parts = {0};
    for (const char *cut; (cut = token_find(within, separator)); within.begin = cut + 1)
        LIST_PUSH(arena, parts, {within.begin, cut});
    LIST_PUSH(arena, parts, within);
    return parts;
}

Spans token_split_types(Arena *arena, Span list)
{
    Spans pieces = token_split(arena, list, ','), types = {0};
    int open_angles = 0;
    LIST_FOR (piece, pieces) {
        if (open_angles)
            types.at[types.count - 1].end = piece->end;
        else
            LIST_PUSH(arena, types, *piece);
        for (Span rest = *piece; (rest.begin = token_find(rest, '<')); rest.begin++) open_angles++;
        for (Span rest = *piece; (rest.begin = token_find(rest, '>')); rest.begin++)
            open_angles -= open_angles && rest.begin[-1] != '-';
    }
    return types;
}

const char *token_replace_name(Arena *arena, const char *text, const char *name,
                               const char *replacement)
{
    Text result = {.arena = arena};
    const char *done = text;
    bool is_member = false;
    for (Span t = token_next(text); *t.begin; t = token_next(t.end)) {
        const char *end = t.begin + strlen(name);
        if (!is_member && starts_with(t.begin, name) && !in_word(*end)) {
            text_printf(&result, "%.*s%s", (int)(t.begin - done), done, replacement);
            done = t.end = end;
        }
        is_member = span_is(t, ".") || (span_is(t, ">") && t.begin > text && t.begin[-1] == '-');
    }
    text_printf(&result, "%s", done);
    return text_string(&result);
}
