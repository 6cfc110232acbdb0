/* Holds the user's files, and maps libclang's locations to their text. */
#include "translate/translation.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>

void source_set_text(Project *project, Source *source, const char *text)
{
    char *code = arena_strdup(project->arena, text);
    for (char *at = code; *at; at++) {
        if (at[0] == '\\' && at[1] == '\n') at[0] = at[1] = ' ';
        if (*at == '#') *at = ' ';
    }
    source->text = text;
    source->code = span_of(code);
}

Source *source_add(Project *project, const char *path, const char *text)
{
    Source *source = NEW(project->arena, Source);
    source->path = source->identity = path;
    source_set_text(project, source, text);
    LIST_PUSH(project->arena, project->sources, source);
    return source;
}

/* Removes a byte order mark and carriage returns, and blanks any character that would read as
 * ADDED_LINE. */
static const char *normalised(char *text)
{
    if (starts_with(text, "\xef\xbb\xbf")) text += 3;
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (from[0] == '\r' && from[1] == '\n') continue;
        *to++ = (char)(*from == '\r' ? '\n' : *from == *ADDED_LINE ? ' ' : *from);
    }
    *to = 0;
    return text;
}

Source *source_load(Project *project, const char *path, Error *err)
{
    char *real = realpath(path, NULL);
    const char *identity = arena_strdup(project->arena, real ? real : path);
    free(real);
    LIST_FOR (source, project->sources)
        if (!strcmp((*source)->identity, identity)) return *source;

    size_t size_bytes;
    char *text = file_read(project->arena, path, &size_bytes, err);
    if (!text) return NULL;
    if (strlen(text) != size_bytes) {
        error_set(err, "%s holds NUL bytes, so it is no source text; save it as UTF-8", path);
        return NULL;
    }
    const char *name = output_name_for(project, identity);
    Source *source =
        source_add(project, starts_with(path, "./") ? path + 2 : path, normalised(text));
    source->identity = identity;
    source->name = name;
    return source;
}

Source *source_at(const Project *project, const char *at)
{
    LIST_FOR (source, project->sources)
        if ((*source)->code.begin <= at && at <= (*source)->code.end) return *source;
    return NULL;
}

Place source_place(const Project *project, const char *at)
{
    const Source *source = source_at(project, at);
    if (!source) return (Place){0};
    Place place = {source->path, 1};
    for (const char *c = source->text; c < source->text + (at - source->code.begin); c++)
        place.line += *c == '\n';
    return place;
}

const char *source_text(const Project *project, Span span)
{
    const Source *source = source_at(project, span.begin);
    if (!source || span.end <= span.begin || span.end > source->code.end) return "";
    return arena_strndup(project->arena, source->text + (span.begin - source->code.begin),
                         (size_t)(span.end - span.begin));
}

Span source_comment_before(const Project *project, const char *at)
{
    const Source *source = source_at(project, at);
    if (!source) return (Span){0};
    const char *after = source->code.begin;
    for (Span t = token_next(after); t.begin < at; t = token_next(t.end)) after = t.end;

    /* A comment on the same line as the previous token belongs to that token. */
    if (after > source->code.begin) {
        const char *line_end = strchrnul(after, '\n'), *open = strstr(after, "/*");
        if (open && open < line_end && strstr(open, "*/") > line_end) line_end = strstr(open, "*/");
        after = strchrnul(line_end, '\n');
    }
    Span gap = {after + strspn(after, " \t\n"), at};
    return gap.begin < gap.end ? gap : (Span){at, at};
}

const char *written_at(Translation *t, CXSourceLocation location)
{
    CXFile file;
    unsigned offset;
    clang_getFileLocation(location, &file, NULL, NULL, &offset);
    const Source *source = file ? map_get(&t->sources, file) : NULL;
    return source ? source->code.begin + offset : NULL;
}

Span written(Translation *t, CXCursor cursor)
{
    CXSourceRange range = clang_getCursorExtent(cursor);
    Span span = {written_at(t, clang_getRangeStart(range)),
                 written_at(t, clang_getRangeEnd(range))};
    bool is_in_one_file = source_at(t->project, span.begin) == source_at(t->project, span.end);
    return is_in_one_file ? span : (Span){0};
}

bool word_is_among(const char *word, const char *words_between_spaces)
{
    size_t length = strlen(word);
    for (const char *at = words_between_spaces; length && (at = strstr(at, word)); at++)
        if ((at == words_between_spaces || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

bool strings_have(Strings strings, const char *wanted)
{
    LIST_FOR (string, strings)
        if (!strcmp(*string, wanted)) return true;
    return false;
}

bool mentions(Span span, const char *token)
{
    if (!span.begin) return false;
    for (Span t = token_next(span.begin); t.begin < span.end; t = token_next(t.end))
        if (span_is(t, token)) return true;
    return false;
}
