/* Parses layouts, and flattens them into a few strided runs however long their arrays are. */
#include "runtime/memory/layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const Layout opaque_byte = {.size_bytes = 1, .is_opaque = true};
static const Layout opaque_bytes = {.element = &opaque_byte};

static int64_t number(const char **text)
{
    char *end;
    int64_t value = strtoll(*text, &end, 10);
    *text = end;
    return value;
}

static bool skip(const char **text, char expected)
{
    if (**text != expected) return false;
    ++*text;
    return true;
}

static const Layout *parse(Arena *arena, const char **text);

static bool parse_members(Arena *arena, const char **text, Layout *layout)
{
    layout->size_bytes = number(text);
    while (skip(text, ' ')) {
        size_t length = strcspn(*text, "@");
        LayoutMember member = {.name = arena_strndup(arena, *text, length)};
        *text += length;
        if (!skip(text, '@')) return false;
        member.offset = number(text);
        if (!skip(text, ':')) return false;
        member.layout = parse(arena, text);
        if (!member.layout) return false;
        LIST_PUSH(arena, layout->members, member);
    }
    return skip(text, '}');
}

static const Layout *parse(Arena *arena, const char **text)
{
    Layout *layout = NEW(arena, Layout);
    if (skip(text, '{')) return parse_members(arena, text, layout) ? layout : NULL;
    if (skip(text, '[')) {
        int64_t extent = number(text);
        layout->element = skip(text, ']') ? parse(arena, text) : NULL;
        if (!layout->element) return NULL;
        layout->size_bytes = extent * layout->element->size_bytes;
        return layout;
    }
    if (skip(text, 'x')) {
        *layout = (Layout){.size_bytes = number(text), .is_opaque = true};
        return layout;
    }
    size_t length = strcspn(*text, " }");
    for (IrScalar scalar = IR_BOOL; scalar < IR_SCALAR_COUNT; scalar++) {
        const char *name = scalar == IR_LONG_DOUBLE ? "long_double" : ir_scalars[scalar].name;
        if (strlen(name) != length || strncmp(name, *text, length) != 0) continue;
        *text += length;
        *layout = (Layout){.size_bytes = ir_scalars[scalar].size_bytes, .scalar = scalar};
        return layout;
    }
    return NULL;
}

const Layout *layout_parse(Arena *arena, const char *text)
{
    const Layout *layout = text ? parse(arena, &text) : NULL;
    if (!layout || *text) return &opaque_bytes;
    return (layout->element ? layout->element : layout)->size_bytes > 0 ? layout : &opaque_bytes;
}

const Layout *layout_innermost(const Layout *layout)
{
    while (layout->element) layout = layout->element;
    return layout;
}

static int64_t floor_divide(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

static void flatten(Arena *arena, const Layout *layout, int64_t offset, int64_t end, Runs *runs);

/* Repeating a run for `count` elements gives a two-dimensional grid of values. This makes runs
 * along the grid's longer side, so that there are few of them. */
static void flatten_array(Arena *arena, const Layout *element, int64_t offset, int64_t count,
                          Runs *runs)
{
    int64_t pitch = element->size_bytes;
    Runs inner = {0};
    flatten(arena, element, offset, offset + pitch, &inner);
    LIST_FOR (run, inner) {
        if (run->count * run->stride == pitch)
            LIST_PUSH(arena, *runs, {run->offset, run->stride, run->count * count, run->scalar});
        else if (run->count < count)
            RUN_FOR (at, run) LIST_PUSH(arena, *runs, {at, pitch, count, run->scalar});
        else
            for (int64_t i = 0; i < count; i++)
                LIST_PUSH(arena, *runs,
                          {run->offset + i * pitch, run->stride, run->count, run->scalar});
    }
}

/* A flexible array member extends to `end`. */
static void flatten(Arena *arena, const Layout *layout, int64_t offset, int64_t end, Runs *runs)
{
    if (layout->is_opaque) LIST_PUSH(arena, *runs, {offset, 1, layout->size_bytes, IR_VOID});
    if (layout->scalar) LIST_PUSH(arena, *runs, {offset, layout->size_bytes, 1, layout->scalar});
    if (layout->element && layout->element->size_bytes) {
        int64_t size_bytes = layout->size_bytes ? layout->size_bytes : end - offset;
        flatten_array(arena, layout->element, offset, size_bytes / layout->element->size_bytes,
                      runs);
    }
    LIST_FOR (member, layout->members)
        flatten(arena, member->layout, offset + member->offset, end, runs);
}

Runs layout_runs(Arena *arena, const Layout *layout, int64_t start, int64_t size_bytes)
{
    Runs whole = {0}, runs = {0};
    if (layout->element) {
        int64_t pitch = layout->element->size_bytes, first = floor_divide(start, pitch);
        int64_t count = floor_divide(start + size_bytes - 1, pitch) + 1 - first;
        flatten_array(arena, layout->element, first * pitch - start, count, &whole);
    } else {
        flatten(arena, layout, -start, size_bytes, &whole);
    }
    LIST_FOR (run, whole) {
        int64_t first = run->offset < 0 ? -floor_divide(run->offset, run->stride) : 0;
        int64_t room = size_bytes - (int64_t)run_value_bytes(run) - run->offset;
        int64_t end = floor_divide(room, run->stride) + 1;
        if (end > run->count) end = run->count;
        if (first < end)
            LIST_PUSH(arena, runs,
                      {run->offset + first * run->stride, run->stride, end - first, run->scalar});
    }
    return runs;
}

IrScalar layout_describe(Text *path, const Layout *layout, int64_t offset)
{
    if (layout->element && layout->element->size_bytes) {
        int64_t pitch = layout->element->size_bytes, index = floor_divide(offset, pitch);
        text_printf(path, "[%" PRId64 "]", index);
        return layout_describe(path, layout->element, offset - index * pitch);
    }
    const LayoutMember *holder = NULL;
    LIST_FOR (member, layout->members)
        if (member->offset <= offset && (!holder || member->offset >= holder->offset))
            holder = member;
    if (!holder) {
        if (offset) text_printf(path, " (byte %" PRId64 ")", offset);
        return layout->scalar;
    }
    if (*holder->name) text_printf(path, ".%s", holder->name);
    return layout_describe(path, holder->layout, offset - holder->offset);
}
