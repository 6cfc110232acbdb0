/* Reads clang's error messages. Their lines are those of the text itself, not those that its line
 * markers give, since a header may be in the text twice. */
#include "front/llvm/mend.h"

#include "front/syntax/lines.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef LIST(Position) LineStarts;

static LineStarts line_starts(Arena *arena, const char *path, const char *text)
{
    LineStarts starts = {0};
    Lines lines = {arena, {path, 1, 1}, text};
    bool is_system = false;
    for (const char *at = text, *end; *at; at = end + (*end != 0)) {
        end = at + strcspn(at, "\n");
        LIST_PUSH(arena, starts, {at, lines_place(&lines, at), is_system});
        if (*at != '#' || !lines_read_marker(&lines, (Span){at, end})) continue;
        const char *flags = end;
        while (flags > at && *flags != '"') flags--;
        is_system = flags > at && memchr(flags, '3', (size_t)(end - flags));
    }
    return starts;
}

/* Reads the number that ends at *end and follows a colon, and moves *end to that colon. */
static long number_before(const char *line, const char **end)
{
    const char *at = *end;
    while (at > line && isdigit((unsigned char)at[-1])) at--;
    if (at == *end || at == line || at[-1] != ':') return 0;
    *end = at - 1;
    return strtol(at, NULL, 10);
}

/* Reads the `:LINE:COLUMN` that ends at `end`. */
static bool read_position(LineStarts starts, const char *line, const char *end, Position *position)
{
    long column = number_before(line, &end), number = number_before(line, &end);
    if (column < 1 || number < 1 || number > starts.count) return false;
    *position = starts.at[number - 1];
    long length = (long)strcspn(position->at, "\n");
    position->at += column - 1 < length ? column - 1 : length;
    position->place.column = (int)column;
    return true;
}

/* Other notes point to related declarations, which are not at fault. */
static bool tells_who_needed_it(const char *note)
{
    return starts_with(note, "in ") || starts_with(note, "while ") || starts_with(note, "during ");
}

Diagnostics diagnostics_read(Arena *arena, const char *path, const char *text, const char *messages)
{
    LineStarts starts = line_starts(arena, path, text);
    Diagnostics all = {0};
    bool follows_error = false;
    for (const char *at = messages; *at; at += *at == '\n') {
        const char *line = arena_strndup(arena, at, strcspn(at, "\n")), *kind = strstr(line, ": ");
        at += strlen(line);
        const char *rest = kind ? strstr(kind + 2, ": ") : NULL;
        Position position;
        if (!rest || !read_position(starts, line, kind, &position)) continue;
        if (!starts_with(kind, ": note: ")) {
            follows_error = starts_with(kind, ": error: ") || starts_with(kind, ": fatal error: ");
            if (follows_error) LIST_PUSH(arena, all, {rest + 2});
        } else if (!tells_who_needed_it(rest + 2)) {
            continue;
        }
        if (follows_error) LIST_PUSH(arena, all.at[all.count - 1].positions, position);
    }
    return all;
}
