/* The rules of map, and the constructs that only move data.
 *
 * As in OpenMP 5.2, section 5.8.3, a construct changes a mapping's count once, however many of its
 * items lie in it; data moves when the count leaves or reaches zero, or with `always`. */
#include "api/openmp/data/clauses.h"

#include "api/openmp/clocks.h"
#include "api/openmp/data/extent.h"
#include "api/openmp/data/lending.h"
#include "api/openmp/mistakes/mistakes.h"
#include "api/openmp/modules.h"
#include "base/host.h"
#include "runtime/check/host_memory.h"

/* Smaller data is always copied, and never lent to the device. Copying it costs about a
 * microsecond, and gives the kernel aligned data. */
enum { LEAST_LENT_BYTES = 64 * 1024 };

/* Up to this many items, comparing every pair for overlap is quicker than sorting. */
enum { MOST_SEARCHED_ITEMS = 64 };

static Mapping *storage_mapping(const Clauses *c, int i)
{
    return has_storage(c, i) ? mapping_find(c->data[i].begin, c->data[i].size_bytes) : NULL;
}

Mapping *clauses_mapping(const Clauses *c, int item)
{
    if (has_storage(c, item)) return storage_mapping(c, item);

    /* With unified memory a pointer may mean the host's own memory, so one that points just outside
     * a mapping does not belong to that mapping. */
    const void *pointer = c->data[item].begin;
    return c->construct->module->flags & TROIKA_UNIFIED_MEMORY ? mapping_find(pointer, 0)
                                                               : mapping_of_pointer(pointer);
}

/* The mapping whose reference count the item changes. An empty section changes the count of the
 * mapping that it lies in. */
static Mapping *counted_mapping(const Clauses *c, int i)
{
    const TroikaItem *item = &c->construct->items[i];
    if (has_storage(c, i)) return storage_mapping(c, i);
    bool counts = !c->is_region && item->kind == TROIKA_MAP && !(item->flags & TROIKA_IMPLICIT);
    return counts ? mapping_find(c->data[i].begin, 0) : NULL;
}

/* An item must lie wholly inside its mapping, if it has one. */
static bool validate(const Clauses *c, int i, const Mapping *mapping, Error *err)
{
    const TroikaItem *item = &c->construct->items[i];
    size_t size_bytes = c->data[i].size_bytes;
    if (mapping && (contains(mapping->span, storage(c, i)) || item->flags & TROIKA_IMPLICIT))
        return true;
    Place place = construct_place(c->construct);
    if (size_bytes > PTRDIFF_MAX)
        return error_at(err, place, "the section of '%s' has a negative length", item->name);
    if (mapping)
        return error_at(err, place,
                        "'%s' is named with %zu bytes, but only a part of them is on the device, "
                        "in a mapping of %zu bytes; map the whole section first, or name no more "
                        "than was mapped",
                        item->name, size_bytes, span_bytes(&mapping->span));
    if (item->flags & TROIKA_PRESENT)
        return error_at(err, place,
                        "'%s' must be present on the device, but is not; map it first, "
                        "or leave out `present`",
                        item->name);
    return true;
}

/* An empty section needs no mapping, unless it has the `present` modifier. */
static bool validate_empty(const Clauses *c, int i, Error *err)
{
    return !(c->construct->items[i].flags & TROIKA_PRESENT) || !c->data[i].begin ||
           clauses_mapping(c, i) || validate(c, i, NULL, err);
}

bool clauses_fit(const Clauses *c, Error *err)
{
    for (int i = 0; i < c->construct->item_count; i++) {
        const TroikaData *data = &c->data[i];
        if (!has_storage(c, i)) continue;
        size_t room_bytes =
            host_room_bytes(&session_runtime.heap, data->base, data->begin, data->size_bytes);
        if (!mistakes_fits(c->construct, i, data->size_bytes, room_bytes, err)) return false;
    }
    return true;
}

/* ---- On the way in ---- */

/* Whether the kernel certainly does not write the item's mapping, through this item or another. */
static bool is_unwritten(const Clauses *c, int i, const Mapping *mapping)
{
    if (!c->access || c->access[i].writes) return false;
    for (int k = 0; k < c->construct->item_count; k++)
        if (c->construct->items[k].kind == TROIKA_MAP && c->access[k].writes &&
            clauses_mapping(c, k) == mapping)
            return false;
    return true;
}

/* Whether the host's own memory can be lent to the device in place of a copy. Whatever the kernel
 * writes there must be due to be copied back anyway, and must not be visible at a second address.
 * No pointer inside the memory may be attached. */
static bool can_lend(const Clauses *c, int i, const Mapping *mapping)
{
    if (!c->access || !c->may_lend || span_bytes(&mapping->span) < LEAST_LENT_BYTES) return false;
    for (int k = 0; k < c->construct->item_count; k++) {
        uintptr_t pointer = (uintptr_t)c->data[k].pointer;
        if (pointer >= mapping->span.start && pointer < mapping->span.end) return false;
    }
    return is_unwritten(c, i, mapping) ||
           (c->construct->items[i].flags & TROIKA_FROM && lending_has_one_address(mapping->span));
}

static bool allocate_buffer(const Clauses *c, int i, Mapping *mapping, Extent extent, Error *err)
{
    size_t size_bytes = span_bytes(&extent.span);
    size_t skew_bytes = extent.span.start % (extent.align_bytes ? extent.align_bytes : 1);
    if (!extent.is_shared && can_lend(c, i, mapping))
        mapping->buffer = buffer_wrap_host(mapping_host(mapping), size_bytes, err);
    else
        mapping->buffer =
            buffer_new_or_spill(c->queue, size_bytes, skew_bytes % DEV_ALIGN_BYTES, err);
    if (!mapping->buffer) return false;
    mapping->address = mapping->buffer->span.start;
    mapping->owns_buffer = true;
    return buffer_poison(c->queue, mapping->buffer, err);
}

/* Where items are nested, the outermost one gives the memory its name and layout. */
static int outermost_item(const Clauses *c, int i)
{
    for (int k = 0; k < c->construct->item_count; k++)
        if (has_storage(c, k) && c->data[k].size_bytes > c->data[i].size_bytes &&
            contains(storage(c, k), storage(c, i)))
            i = k;
    return i;
}

static Mapping *create(const Clauses *c, int i, bool is_lone, Error *err)
{
    const TroikaItem *item = &c->construct->items[i];
    const void *base = c->data[i].base;
    Place place = construct_place(c->construct);
    if (!base) {
        error_at(err, place, "'%s' is a null pointer, but a section of %lu bytes is mapped from it",
                 item->name, c->data[i].size_bytes);
        return NULL;
    }
    Extent extent = extent_of(c, i, is_lone);
    Mapping *mapping = mapping_new(extent.span, NULL, 0, err);
    if (!mapping || !allocate_buffer(c, i, mapping, extent, err)) {
        error_reword(err, place, "cannot map the %zu bytes of '%s': %s", span_bytes(&extent.span),
                     item->name, error_cause(err));
        return NULL;
    }
    int outer = extent.is_shared ? outermost_item(c, i) : i;
    const TroikaItem *whole = &c->construct->items[outer];
    base = c->data[outer].base;
    mapping->base = (uintptr_t)base;
    mapping->created_in = openmp.step;
    mapping->buffer->label = (Label){whole->name, whole->layout, mapping_translate(mapping, base)};
    if (session_runtime.options.check) mistakes_mapped(mapping, place, item->flags);
    return mapping;
}

static bool is_named_twice(const Clauses *c, int i, const Mapping *mapping)
{
    for (int k = 0; k < c->construct->item_count; k++) {
        const TroikaItem *item = &c->construct->items[k];
        if (k != i && item->kind != TROIKA_VALUE && item->kind != TROIKA_COPY &&
            (c->data[k].pointer || (has_storage(c, k) ? storage_mapping(c, k) == mapping : true)))
            return true;
    }
    return false;
}

/* Copies the part of the span that is in the mapping. */
static bool copy_span(const Clauses *c, int i, Mapping *mapping, Span span, CopyKind kind,
                      Error *err)
{
    if (span.start < mapping->span.start) span.start = mapping->span.start;
    if (span.end > mapping->span.end) span.end = mapping->span.end;
    if (mapping->history && kind == COPY_OUT)
        mistakes_before_copy_out(mapping, span, c->construct, i);
    if (!mapping_copy(c->queue, mapping, span, kind, c->site, err)) return false;
    if (mapping->history) mistakes_copied(mapping, span, kind);
    return true;
}

/* Copies an item in or out. If the data is on the device only for this one kernel, only the part
 * that the kernel touches is copied. The range that will be copied back is copied in too, since the
 * kernel may write only some of it. */
static bool copy_item(const Clauses *c, int i, Mapping *mapping, CopyKind kind, Error *err)
{
    Span span = storage(c, i);
    bool is_transient = kind == COPY_IN ? mapping->created_in == openmp.step : !mapping->references;
    if (c->find_footprints && is_transient && span_bytes(&span) >= LEAST_LENT_BYTES &&
        mapping->buffer->allocation && !is_named_twice(c, i, mapping)) {
        Footprint by_item[c->construct->item_count];
        by_item[i] = (Footprint){RANGE_ANY, RANGE_ANY};
        c->find_footprints(c, by_item);
        int64_t base = (intptr_t)c->data[i].base;
        Range bytes =
            kind == COPY_IN ? range_hull(by_item[i].reads, by_item[i].writes) : by_item[i].writes;
        if (!range_is_none(bytes))
            bytes = range_meet(range_add(bytes, (Range){base, base}),
                               (Range){(int64_t)span.start, (int64_t)span.end - 1});
        if (range_is_none(bytes)) return true;
        span = (Span){(uint64_t)bytes.least, (uint64_t)bytes.most + 1};
    }
    return copy_span(c, i, mapping, span, kind, err);
}

static void add_reference(Mapping *mapping)
{
    if (mapping->counted_in != openmp.step && mapping->references != MAPPED_FOR_EVER)
        mapping->references++;
    mapping->counted_in = openmp.step;
}

static bool enter_empty_item(const Clauses *c, int i, Error *err)
{
    Mapping *mapping = counted_mapping(c, i);
    if (mapping) add_reference(mapping);
    return validate_empty(c, i, err);
}

static bool enter_item(const Clauses *c, int i, bool is_lone, Error *err)
{
    Mapping *mapping = storage_mapping(c, i);
    if (!validate(c, i, mapping, err)) return false;
    if (!mapping) mapping = create(c, i, is_lone, err);
    if (!mapping) return false;
    add_reference(mapping);

    unsigned flags = c->construct->items[i].flags;
    bool moves = flags & TROIKA_TO && (mapping->created_in == openmp.step || flags & TROIKA_ALWAYS);
    return !moves || copy_item(c, i, mapping, COPY_IN, err);
}

static bool attach_item(const Clauses *c, int i, Error *err)
{
    const TroikaData *data = &c->data[i];
    Mapping *holder = mapping_find(data->pointer, 0);
    if (holder && c->construct->items[i].flags & TROIKA_IMPLICIT && !data->size_bytes &&
        holder->created_in != openmp.step)
        return true;
    Mapping *target = holder ? clauses_mapping(c, i) : NULL;
    if (!target) return true;
    target->is_pointed_at = true;
    uintptr_t base = (uintptr_t)data->base;
    if (base < target->span.start || base >= target->span.end)
        session_runtime.pointers_may_stray = true;
    if (HOST_IS_NARROW)
        return error_set(
            err,
            "a 32-bit host cannot give a device the pointer '%s' in memory; map a local copy of it",
            c->construct->items[i].name);
    return mapping_attach(c->queue, holder, data->pointer, mapping_translate(target, data->base),
                          err);
}

bool clauses_enter(const Clauses *c, Error *err)
{
    openmp.step++;
    int count = c->construct->item_count;
    Arena *arena = count > MOST_SEARCHED_ITEMS ? arena_new() : NULL;
    const bool *is_lone = arena ? extent_find_lone(arena, c) : NULL;
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = !has_storage(c, i) || enter_item(c, i, is_lone && is_lone[i], err);
    if (arena) arena_free(arena);
    if (!ok) return false;
    for (int i = 0; i < count; i++) {
        if (c->construct->items[i].kind != TROIKA_MAP) continue;
        if (!has_storage(c, i) && !enter_empty_item(c, i, err)) return false;
        if (c->data[i].pointer && !attach_item(c, i, err)) return false;
    }
    return true;
}

/* ---- On the way out ---- */

static bool copy_back(const Clauses *c, int i, Mapping *mapping, Error *err)
{
    unsigned flags = c->construct->items[i].flags;
    if (!(flags & TROIKA_FROM) || (mapping->references && !(flags & TROIKA_ALWAYS))) return true;
    if (!validate(c, i, mapping, err)) return false;
    if (!mapping->references && is_unwritten(c, i, mapping)) return true;
    return copy_item(c, i, mapping, COPY_OUT, err);
}

/* Marks the buffers that this construct frees without copying them back, so that delayed launches
 * need not store to them. This must come before any copy, which makes those launches run. The
 * second round unmarks a buffer that another item does copy back. */
static void discard_temporaries(const Clauses *c)
{
    for (int is_copied = 0; is_copied <= 1; is_copied++) {
        for (int i = 0; i < c->construct->item_count; i++) {
            Mapping *mapping = storage_mapping(c, i);
            if (mapping && !mapping->references && mapping->owns_buffer &&
                !!(c->construct->items[i].flags & TROIKA_FROM) == is_copied)
                mapping->buffer->is_discarded = !is_copied;
        }
    }
}

bool clauses_exit(const Clauses *c, Error *err)
{
    openmp.step++;
    int count = c->construct->item_count;
    bool any_work = false;
    for (int i = 0; i < count; i++) {
        unsigned flags = c->construct->items[i].flags;
        bool deletes = flags & TROIKA_DELETE;
        Mapping *mapping = counted_mapping(c, i);
        if (!mapping &&
            !(has_storage(c, i) ? validate(c, i, NULL, err) : validate_empty(c, i, err)))
            return false;
        if (!mapping) continue;
        if (mapping->references != MAPPED_FOR_EVER && mapping->references)
            mapping->references =
                deletes ? 0 : mapping->references - (mapping->counted_in != openmp.step);
        mapping->counted_in = openmp.step;
        any_work |= !mapping->references || flags & TROIKA_ALWAYS;
    }
    if (any_work) discard_temporaries(c);
    for (int i = 0; any_work && i < count; i++) {
        Mapping *mapping = storage_mapping(c, i);
        if (mapping && !copy_back(c, i, mapping, err)) return false;
    }
    for (int i = 0; any_work && i < count; i++) {
        if (c->construct->items[i].kind != TROIKA_MAP) continue;
        Mapping *mapping = mapping_find(c->data[i].begin, c->data[i].size_bytes);
        if (mapping && !mapping->references) mapping_remove(c->queue, mapping);
    }
    return true;
}

static bool clauses_update(const Clauses *c, Error *err)
{
    for (int i = 0; i < c->construct->item_count; i++) {
        Mapping *mapping = storage_mapping(c, i);
        CopyKind kind = c->construct->items[i].flags & TROIKA_TO ? COPY_IN : COPY_OUT;
        if (!(has_storage(c, i) ? validate(c, i, mapping, err) : validate_empty(c, i, err)))
            return false;
        if (mapping && !copy_span(c, i, mapping, storage(c, i), kind, err)) return false;
    }
    return true;
}

/* ---- Entry points ---- */

static int move_data(const TroikaConstruct *construct, int device, const TroikaData *data,
                     bool (*action)(const Clauses *, Error *), const char *name)
{
    device = entry_resolve(device);
    if (device == TROIKA_HOST) return device;
    troika_register(construct->module);
    Queue *queue = entry_begin_on(device, action != clauses_enter);
    device = entry_pinned_device();
    Clauses c = {queue, construct, data, queue_site(queue, construct_place(construct), name),
                 .is_exit = action == clauses_exit};
    clauses_await_turn(&c);
    Error err;
    bool fits = !session_runtime.options.check || clauses_fit(&c, &err);
    if (!fits || !action(&c, &err) || !clocks_finish_construct(queue, true, &err))
        session_fail(&err);
    session_unlock();
    return device;
}

int troika_enter_data(const TroikaConstruct *construct, int device, const TroikaData *data)
{
    return move_data(construct, device, data, clauses_enter, "(map)");
}

void troika_exit_data(const TroikaConstruct *construct, int device, const TroikaData *data)
{
    move_data(construct, device, data, clauses_exit, "(map)");
}

void troika_update(const TroikaConstruct *construct, int device, const TroikaData *data)
{
    move_data(construct, device, data, clauses_update, "(update)");
}

void troika_overrun(const TroikaConstruct *construct, int item, unsigned long size_bytes,
                    unsigned long room_bytes)
{
    session_start();
    Error err;
    if (session_runtime.options.check &&
        !mistakes_fits(construct, item, size_bytes, room_bytes, &err))
        session_fail(&err);
}
