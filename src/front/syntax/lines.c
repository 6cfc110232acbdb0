/* Follows the line markers of preprocessed text, which have the form `# LINE "FILE" FLAGS`. */
#include "front/syntax/lines.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *unquoted(Arena *arena, Span literal)
{
    Text name = {.arena = arena};
    for (const char *at = literal.begin + 1; at < literal.end - 1; at++) {
        char c = *at;
        if (c == '\\' && at[1] >= '0' && at[1] <= '3') {
            c = (char)((at[1] - '0') * 64 + (at[2] - '0') * 8 + (at[3] - '0'));
            at += 3;
        } else if (c == '\\') {
            c = *++at == 'n' ? '\n' : *at;
        }
        text_append(&name, &c, 1);
    }
    return text_string(&name);
}

bool lines_read_marker(Lines *lines, Span line)
{
    Span number = token_or_directive(line.begin + 1), name = token_or_directive(number.end);
    if (number.begin >= line.end || !isdigit((unsigned char)*number.begin)) return false;
    lines->place.line = (int)strtol(number.begin, NULL, 10) - 1;
    lines->counted = line.end;
    if (*name.begin == '"' && name.begin < line.end)
        lines->place.file = unquoted(lines->arena, name);
    return true;
}

Place lines_place(Lines *lines, const char *at)
{
    for (; lines->counted < at; lines->counted++) lines->place.line += *lines->counted == '\n';
    return lines->place;
}

static const char *sifted(Arena *arena, Span text, bool keeps_lines)
{
    Text kept = {.arena = arena};
    for (const char *at = text.begin, *end; at < text.end; at = end + 1) {
        end = memchr(at, '\n', (size_t)(text.end - at));
        bool is_marker = at > text.begin && starts_with(at, "# ");
        if (is_marker == keeps_lines) text_append(&kept, at, (size_t)((end ? end : text.end) - at));
        if (!end) break;
        text_append(&kept, keeps_lines ? "\n" : " ", 1);
    }
    return text_string(&kept);
}

const char *lines_only(Arena *arena, Span text)
{
    return sifted(arena, text, true);
}

const char *lines_joined(Arena *arena, Span text)
{
    return sifted(arena, text, false);
}
