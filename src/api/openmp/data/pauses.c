/* Other threads' constructs run while a region waits for its code, but must not see it half done.
 *
 * A region takes shortcuts with data that is on the device only for its sake: it copies just the
 * part that it touches, skips copying back what it has not written, or works in the host's memory.
 * So while it is paused it pins its mappings, and a construct that names one of them waits. The
 * exception is data that something else, such as `target data`, keeps on the device anyway. Even
 * that is pinned exclusively if the region has already changed it, by `always` or by attaching a
 * pointer.
 *
 * Regions that each fit the device might not fit together. So constructs also wait while paused
 * regions hold more than a small part of its memory for themselves. */
#include "api/openmp/data/clauses.h"
#include "api/openmp/data/extent.h"

enum { PAUSED_PART_OF_MEMORY = 64 };

typedef struct Pin {
    Mapping *mapping;
    bool holds_reference, is_exclusive;
} Pin;

typedef LIST(Pin) Pins;

static void count_pin(Pin pin, int change)
{
    pin.mapping->pins += change;
    pin.mapping->paused_references += change * pin.holds_reference;
    pin.mapping->exclusive_pins += change * pin.is_exclusive;
}

/* A region holds one reference to a mapping, however many of its items lie there. An item that only
 * points into it holds none. */
static void pin_item(Arena *arena, const Clauses *c, int i, Pins *pins)
{
    Mapping *mapping = clauses_mapping(c, i);
    if (!mapping) return;
    bool holds_reference = has_storage(c, i) && mapping->counted_in != openmp.step;
    if (holds_reference) mapping->counted_in = openmp.step;
    unsigned flags = c->construct->items[i].flags;
    LIST_PUSH(arena, *pins, {mapping, holds_reference, flags & TROIKA_ALWAYS && flags & TROIKA_TO});
    bool attaches = c->data[i].pointer && (has_storage(c, i) || !(flags & TROIKA_IMPLICIT));
    Mapping *holder = attaches ? mapping_find(c->data[i].pointer, 0) : NULL;
    if (holder) LIST_PUSH(arena, *pins, {holder, .is_exclusive = true});
}

void clauses_pause(const Clauses *c)
{
    int environment = mapping_environment();
    Arena *arena = arena_new();
    Pins pins = {0};
    size_t own_bytes = 0;
    openmp.step++;
    for (int i = 0; i < c->construct->item_count; i++) {
        if (c->construct->items[i].kind == TROIKA_MAP) pin_item(arena, c, i, &pins);
        if (c->construct->items[i].kind == TROIKA_COPY) own_bytes += c->data[i].size_bytes;
    }
    LIST_FOR (pin, pins) {
        count_pin(*pin, +1);
        if (pin->holds_reference && mapping_is_temporary(pin->mapping) &&
            pin->mapping->buffer->allocation)
            own_bytes += span_bytes(&pin->mapping->span);
    }

    openmp.paused_regions++;
    openmp.paused_bytes += own_bytes;
    session_await_code();
    openmp.paused_regions--;
    openmp.paused_bytes -= own_bytes;

    LIST_FOR (pin, pins) count_pin(*pin, -1);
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
    if (!mapping || !mapping->pins) return false;
    return mapping->exclusive_pins ||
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
    return openmp.paused_bytes > queue_memory_bytes(q) / PAUSED_PART_OF_MEMORY;
}

static bool must_wait(const Clauses *c)
{
    for (int i = 0; i < c->construct->item_count; i++)
        if (item_must_wait(c, i)) return true;
    return is_memory_taken(c->queue);
}

static bool await_paused_regions(void)
{
    int environment = mapping_environment();
    bool has_waited = session_await_paused_calls();
    mapping_select(environment);
    return has_waited;
}

void clauses_await_turn(const Clauses *c)
{
    while (openmp.paused_regions && must_wait(c) && await_paused_regions()) continue;
}

void clauses_await_memory(const Queue *q)
{
    while (is_memory_taken(q) && await_paused_regions()) continue;
}

static bool is_unsettled(const Mapping *mapping, bool will_remove)
{
    return mapping_is_temporary(mapping) || (will_remove && mapping && mapping->pins);
}

void clauses_await_address(const void *host, size_t size_bytes, bool will_remove)
{
    while ((is_unsettled(mapping_find(host, size_bytes), will_remove) ||
            is_unsettled(mapping_of_pointer(host), false)) &&
           await_paused_regions())
        continue;
}
