/* Other threads' constructs run while a region waits for its code, but must not see it half done.
 *
 * A region takes shortcuts with data that is on the device only for its sake: it copies just the
 * part that it touches, skips copying back what it has not written, or works in the host's memory.
 * So while it is paused it pins its mappings, and a construct that names one of them waits. The
 * exception is data that something else, such as `target data`, keeps on the device anyway.
 *
 * Regions that each fit the device might not fit together. So constructs also wait while paused
 * regions hold more than a small part of its memory for themselves. */
#include "api/openmp/data/clauses.h"
#include "api/openmp/data/extent.h"

enum { PAUSED_PART_OF_MEMORY = 64, USUAL_MEMORY_BYTES = 1 << 30 };

typedef struct Pin {
    Mapping *mapping;
    bool holds_reference;
} Pin;

/* A region holds one reference to a mapping, however many of its items lie there. An item that only
 * points into it holds none. */
static Pin pin(const Clauses *c, int i)
{
    Mapping *mapping = c->construct->items[i].kind == TROIKA_MAP ? clauses_mapping(c, i) : NULL;
    if (!mapping) return (Pin){0};
    bool holds_reference = has_storage(c, i) && mapping->counted_in != openmp.step;
    if (holds_reference) mapping->counted_in = openmp.step;
    mapping->pins++;
    mapping->paused_references += holds_reference;
    return (Pin){mapping, holds_reference};
}

void clauses_pause(const Clauses *c)
{
    int count = c->construct->item_count, environment = mapping_environment();
    Arena *arena = arena_new();
    Pin *pins = NEW_ARRAY(arena, Pin, count + 1);
    openmp.step++;
    size_t own_bytes = 0;
    for (int i = 0; i < count; i++) {
        pins[i] = pin(c, i);
        if (pins[i].holds_reference && mapping_is_temporary(pins[i].mapping) &&
            pins[i].mapping->buffer->allocation)
            own_bytes += span_bytes(&pins[i].mapping->span);
    }

    openmp.paused_regions++;
    openmp.paused_bytes += own_bytes;
    session_await_code();
    openmp.paused_regions--;
    openmp.paused_bytes -= own_bytes;

    for (const Pin *p = pins; p < pins + count; p++) {
        if (!p->mapping) continue;
        p->mapping->pins--;
        p->mapping->paused_references -= p->holds_reference;
    }
    arena_free(arena);
    session_wake();
    mapping_select(environment);
}

/* How many references to the mapping the construct will drop for good. */
static int64_t dropped_references(const Clauses *c, int i, const Mapping *mapping)
{
    if (!c->is_exit) return 0;
    return c->construct->items[i].flags & TROIKA_DELETE ? mapping->references : 1;
}

static bool is_blocked_by_pin(const Clauses *c, int i, const Mapping *mapping)
{
    return mapping && mapping->pins &&
           mapping->references - dropped_references(c, i, mapping) <= mapping->paused_references;
}

static bool item_must_wait(const Clauses *c, int i)
{
    if (c->construct->items[i].kind != TROIKA_MAP) return false;
    if (c->data[i].pointer && is_blocked_by_pin(c, i, mapping_find(c->data[i].pointer, 0)))
        return true;
    if (!has_storage(c, i)) return is_blocked_by_pin(c, i, clauses_mapping(c, i));
    Span extent = extent_of(c, i, false).span;
    for (const Span *span; extent.start < extent.end; extent.start = span->end) {
        span = spans_overlapping(openmp.environments[openmp.selected], extent.start, extent.end);
        if (!span) break;
        if (is_blocked_by_pin(c, i, (const Mapping *)span)) return true;
    }
    return false;
}

static bool is_memory_taken(const Queue *q)
{
    size_t memory_bytes = q->device->memory_bytes ? q->device->memory_bytes : USUAL_MEMORY_BYTES;
    if (queue_options(q)->memory_limit) memory_bytes = (size_t)queue_options(q)->memory_limit;
    return openmp.paused_bytes > memory_bytes / PAUSED_PART_OF_MEMORY;
}

static bool must_wait(const Clauses *c)
{
    for (int i = 0; i < c->construct->item_count; i++)
        if (item_must_wait(c, i)) return true;
    return is_memory_taken(c->queue);
}

static void sleep_in_environment(void)
{
    int environment = mapping_environment();
    session_sleep(0);
    mapping_select(environment);
}

void clauses_await_turn(const Clauses *c)
{
    while (openmp.paused_regions && must_wait(c)) sleep_in_environment();
}

void clauses_await_memory(const Queue *q)
{
    while (is_memory_taken(q)) sleep_in_environment();
}

void clauses_await_address(const void *host, size_t size_bytes)
{
    while (mapping_is_temporary(mapping_find(host, size_bytes)) ||
           mapping_is_temporary(mapping_of_pointer(host)))
        sleep_in_environment();
}
