/* Edits to the host's text that preserve the line numbers of the user's code. */
#include "front/openmp/host/host.h"

#include <string.h>

const char *host_quoted(Host *h, const char *text_or_null)
{
    if (!text_or_null) return "0";
    Text quoted = {.arena = h->arena};
    text_quote(&quoted, text_or_null, strlen(text_or_null));
    return text_string(&quoted);
}

/* Puts a line marker before each line of the code. The result ends with a marker, without its
 * newline, that numbers the next line `next_line`. */
static const char *marked(Host *h, Place place, int next_line, const char *code)
{
    const char *file = host_quoted(h, place.file);
    Text text = {.arena = h->arena};
    for (const char *line = code; *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        if (length) text_printf(&text, "# %d %s 3\n%.*s\n", place.line, file, length, line);
        line += length;
    }
    text_printf(&text, "# %d %s", next_line, file);
    return text_string(&text);
}

void host_replace_directive(Host *h, const Directive *d, const char *code)
{
    int begin = d->begin;
    while (begin && h->edits.source[begin - 1] == ' ') begin--; /* a marker must start its line */
    edits_replace(&h->edits, begin, d->end,
                  *code ? marked(h, d->place, d->place.line + 1, code) : "");
}

void host_follow_directive(Host *h, const Directive *d, const char *code)
{
    edits_insert(&h->edits, d->end,
                 arena_printf(h->arena, "\n%s", marked(h, d->place, d->place.line + 1, code)));
}

void host_append(Host *h, const Node *statement, const char *code)
{
    if (!*code) return;
    Unit *unit = &h->source->unit;
    Place place = unit_place_at(unit, statement->end);
    edits_insert(&h->edits, source_offset(h->source, statement->end),
                 arena_printf(h->arena, "\n%s\n", marked(h, place, place.line, code)));
}

void host_replace_node(Host *h, const Node *node, const char *text)
{
    int begin = source_offset(h->source, node->begin);
    if (map_get(&h->replaced, h->edits.source + begin)) return;
    map_put(h->arena, &h->replaced, h->edits.source + begin, h);
    edits_replace(&h->edits, begin, source_offset(h->source, node->end), text);
}
