/* Finds results that are never copied back, and regions that run on a stale copy. OpenMP allows
 * both, and some programs intend them. So each is judged when the mapping ends, by what the program
 * has done meanwhile.
 *
 * A result that is dropped is an error in three cases: none of its region's output was copied back
 * or used later; no region's output reached the host while data was mapped; or the data was mapped
 * with `to` and then only written. Other dropped results may be scratch data, and get at most a
 * note.
 *
 * A copy is stale if a region's results depend on bytes that the host has changed since they were
 * sent. That is an error if the host never sends the variable again, and otherwise gets a note. */
#include "api/openmp/mistakes/mistakes.h"

#include "api/openmp/mistakes/history.h"
#include "api/openmp/modules.h"
#include "runtime/check/host_memory.h"
#include "runtime/check/values.h"

#include <string.h>

static bool any_history(bool (*matches)(const History *h))
{
    for (Mapping *m = mapping_after(NULL); m; m = mapping_after(m))
        if (m->history && matches(m->history)) return true;
    return false;
}

static bool is_mapped_by_clause(const History *h)
{
    return h->mapped_at.file;
}

static bool may_yet_deliver(const History *h)
{
    return h->was_changed && (h->producer || h->flags & TROIKA_FROM);
}

static const char *buffer_section(Arena *arena, const TypedBuffer *typed)
{
    return history_section(arena, typed->name, typed->layout, typed->start, typed->size_bytes);
}

void mistakes_mapped(Mapping *mapping, Place place, unsigned flags)
{
    if (openmp.has_delivered && !any_history(is_mapped_by_clause)) openmp.has_delivered = false;
    Arena *arena = arena_new();
    Label *label = &mapping->buffer->label;
    size_t size_bytes = span_bytes(&mapping->span);
    History *h = mapping->history = NEW(arena, History);
    *h = (History){.arena = arena,
                   .mapped_at = {place.file ? arena_strdup(arena, place.file) : NULL, place.line},
                   .name = arena_strdup(arena, label->name),
                   .layout = layout_parse(arena, label->layout),
                   .start = (int64_t)(mapping->address - label->origin),
                   .flags = flags,
                   .shared = arena_alloc(arena, size_bytes),
                   .is_shared = arena_alloc(arena, size_bytes)};
    h->section = history_section(arena, h->name, h->layout, h->start, size_bytes);
    if (!(flags & TROIKA_TO)) host_read(h->shared, mapping_host(mapping), size_bytes);
    label->owner = mapping;
}

void mistakes_global_placed(Mapping *mapping, const void *first_value)
{
    mistakes_mapped(mapping, (Place){0}, 0);
    History *h = mapping->history;
    memcpy(h->shared, first_value, span_bytes(&mapping->span));
    memset(h->is_shared, true, span_bytes(&mapping->span));
}

static void detach_producer(History *h, bool was_useful)
{
    if (!h->producer) return;
    h->producer->waiting--;
    h->producer->was_useful |= was_useful;
    h->producer = NULL;
}

static void mark_delivered(History *h)
{
    h->was_seen = true;
    openmp.has_delivered |= h->was_changed;
    detach_producer(h, true);
}

void mistakes_escaped(Mapping *mapping)
{
    mapping->history->has_escaped = true;
    mark_delivered(mapping->history);
}

void mistakes_copied(Mapping *mapping, Span host, CopyKind kind)
{
    History *h = mapping->history;
    size_t offset = host.start - mapping->span.start;
    memcpy(h->shared + offset, mapping_host(mapping) + offset, span_bytes(&host));
    memset(h->is_shared + offset, true, span_bytes(&host));
    if (kind == COPY_OUT) mark_delivered(h);
    h->may_be_intended |= kind == COPY_IN && h->stale_at.file;
}

void mistakes_unwatched_launch(void)
{
    openmp.has_delivered = true;
    for (Mapping *m = mapping_after(NULL); m; m = mapping_after(m))
        if (m->history) mistakes_escaped(m);
}

/* ---- At a launch ---- */

static History *history_of(const TypedBuffer *typed)
{
    const Mapping *mapping = typed->buffer->label.owner;
    return mapping ? mapping->history : NULL;
}

static const char *where_mapped(Arena *arena, const History *h)
{
    if (!h || !h->mapped_at.file) return "";
    return arena_printf(arena, " at %s:%d", h->mapped_at.file, h->mapped_at.line);
}

static void describe_fault(const Check *check, const Fault *fault, Error *err)
{
    Arena *arena = check->snapshot.arena;
    Place place = check->snapshot.call.kernel->place;
    if (fault->kind == FAULT_STRAY) {
        error_at(err, place,
                 "the region follows the pointer '%s', but what it points to is not "
                 "mapped; add map(tofrom: %s[0:N]) with its length as N",
                 fault->what, fault->what);
        return;
    }
    const TypedBuffer *typed = fault->typed;
    const History *h = history_of(typed);
    const char *section = buffer_section(arena, typed), *where = where_mapped(arena, h);
    if (fault->kind == FAULT_OUTSIDE) {
        error_at(err, place, "the region reaches %s, outside the section %s that is %s%s; %s",
                 fault->what, section, h ? "mapped" : "allocated", where,
                 h ? "the map clause is too short: make it cover all that is read or written"
                   : "allocate more");
        return;
    }
    error_at(err, place, "the region reads '%s' on the device before anything was put there",
             typed->name);
    if (fault->what) error_note(err, "%s is computed from that uninitialised data", fault->what);
    if (h)
        error_note(err, "use map(%s: %s)%s, or add `#pragma omp target update to(%s)`",
                   h->flags & TROIKA_FROM ? "tofrom" : "to", section, where, section);
    else
        error_note(err, "fill it first, with omp_target_memcpy or in an earlier region");
}

/* The buffer as it would be if the host's changes had been sent, or NULL if the host has made none.
 * Where the device has changed a value too, the device's is kept unless `overrides` is set. The
 * host's memory is read with host_read, since the program may have freed it while it is still
 * mapped. */
static uint8_t *with_host_changes(const Check *check, int index, bool overrides, int64_t *first)
{
    const TypedBuffer *typed = &check->snapshot.buffers.at[index];
    const Mapping *mapping = typed->buffer->label.owner;
    const History *h = mapping->history;
    const uint8_t *device = check->snapshot.before[index];
    size_t size_bytes = typed->size_bytes;
    uint8_t *host = arena_alloc(check->snapshot.arena, size_bytes);
    if (!host_read(host, mapping_host(mapping), size_bytes) ||
        memcmp(host, h->shared, size_bytes) == 0)
        return NULL;

    uint8_t *fresh = NULL;
    LIST_FOR (run, typed->runs) {
        size_t bytes = run_value_bytes(run);
        RUN_FOR (at, run) {
            if (run->scalar == IR_PTR || !h->is_shared[at] ||
                memcmp(host + at, h->shared + at, bytes) == 0 ||
                (!overrides && memcmp(device + at, h->shared + at, bytes) != 0))
                continue;
            if (!fresh || at < *first) *first = at;
            if (!fresh) fresh = arena_copy(check->snapshot.arena, device, size_bytes);
            memcpy(fresh + at, host + at, bytes);
        }
    }
    return fresh;
}

bool mistakes_before_launch(Check *check, const Fault *fault, Error *err)
{
    if (fault->kind) {
        describe_fault(check, fault, err);
        if (fault->kind != FAULT_UNDEFINED || !fault->what) return false;
        check_report(&session_runtime, err);
        check->checker->has_failed = true;
    }
    for (int i = 0; check->expected && i < check->snapshot.buffers.count; i++) {
        const TypedBuffer *typed = &check->snapshot.buffers.at[i];
        History *h = history_of(typed);
        if (!h || !typed->access.reads || h->stale_at.file) continue;
        int64_t first = 0;
        uint8_t *fresh = with_host_changes(check, i, false, &first);
        bool both_have_changed = !fresh && h->was_changed;
        if (both_have_changed) fresh = with_host_changes(check, i, true, &first);
        if (!fresh || !check_depends_on(check, i, fresh)) continue;
        h->may_be_intended = both_have_changed;
        h->stale_at = check->snapshot.call.kernel->place;
        h->stale_element = value_name(h->arena, typed, first);
    }
    return true;
}

void mistakes_after_launch(const Check *check, Producer *producer)
{
    const Snapshot *s = &check->snapshot;
    producer->place = s->call.kernel->place;
    producer->was_useful |= s->call.kernel->summary.prints;
    openmp.has_delivered |= s->call.kernel->summary.prints;
    for (int i = 0; i < s->buffers.count; i++) {
        const TypedBuffer *typed = &s->buffers.at[i];
        bool has_changed = memcmp(s->before[i], check->got[i], typed->size_bytes) != 0;
        History *h = history_of(typed);
        if (!h) {
            producer->was_useful |= has_changed && !typed->buffer->label.is_private;
            openmp.has_delivered |= has_changed && !typed->buffer->label.is_private;
            continue;
        }
        history_track_results(h, typed, s->before[i], check->got[i], producer->place);
        h->was_read |= typed->access.reads;
        if (typed->access.reads && h->producer != producer) detach_producer(h, true);

        /* The region may have written the values that were there already, so even unchanged data
         * counts as its result. */
        if (typed->access.writes && h->flags & TROIKA_FROM) producer->was_useful = true;
        h->was_changed |= typed->access.writes || has_changed;
        if (!has_changed) continue;
        detach_producer(h, h->producer != producer);
        h->producer = producer;
        producer->waiting++;
    }
}

/* Records that the variable has been reported for this region. Returns false if it had been
 * already. */
static bool mark_as_noted(Producer *producer, const char *name)
{
    LIST_FOR (noted, producer->noted)
        if (strcmp(*noted, name) == 0) return false;
    LIST_PUSH(modules_arena(), producer->noted, arena_strdup(modules_arena(), name));
    return true;
}

/* Reports scalars that a region writes but that are firstprivate, and so are never copied back. A
 * region may use such a scalar as a temporary. So it is an error only if the scalar holds a
 * reduction, or if the region works on mapped data and has no other result. */
void mistakes_in_scalars(const Check *check, Producer *producer, const TroikaConstruct *region)
{
    bool has_no_other_result =
        check->snapshot.buffers.count && !producer->was_useful && !producer->waiting;
    for (const TroikaItem *item = region->items; item < region->items + region->item_count;
         item++) {
        if (!(item->flags & TROIKA_AWAITED) || !mark_as_noted(producer, item->name)) continue;
        Error finding;
        error_at(
            &finding, producer->place,
            "the region writes '%s', but that is never copied back, as a scalar that no clause "
            "names is firstprivate; if the host needs it, add map(tofrom: %s)",
            item->name, item->name);
        if (has_no_other_result || item->flags & TROIKA_REDUCED)
            check_report(&session_runtime, &finding);
        else
            history_note(producer->place, &finding);
    }
}

/* ---- At the end of a mapping ---- */

static void judge_staleness(const History *h)
{
    Error finding;
    error_at(&finding, h->stale_at,
             "the region uses a stale copy of '%s': the host changed %s after it was sent; add "
             "`#pragma omp target update to(%s)` before the region, or map(always, to: %s) on it",
             h->name, h->stale_element, h->section, h->section);
    if (!h->may_be_intended)
        check_report(&session_runtime, &finding);
    else
        history_note(h->stale_at, &finding);
}

static void judge_dropped_result(History *h)
{
    Producer *producer = h->producer;
    detach_producer(h, false);
    if (h->was_seen) return;
    bool is_only_written = h->flags & TROIKA_TO && !h->was_read;
    bool is_lost = is_only_written || (!producer->was_useful && !producer->waiting) ||
                   (!openmp.has_delivered && !any_history(may_yet_deliver));
    if (!mark_as_noted(producer, h->name) && (!is_lost || producer->has_reported_loss)) return;
    const char *advice = h->mapped_at.file && !(h->flags & TROIKA_FROM)
                             ? arena_printf(h->arena, "use map(%s: %s)%s, or ",
                                            h->flags & TROIKA_TO && h->was_read ? "tofrom" : "from",
                                            h->section, where_mapped(h->arena, h))
                             : "";
    Error finding;
    error_at(&finding, producer->place,
             "the region writes '%s', but that is never copied back; if the host needs it, %sadd "
             "`#pragma omp target update from(%s)` after the region",
             h->name, advice, h->section);
    producer->has_reported_loss |= is_lost;
    if (is_lost)
        check_report(&session_runtime, &finding);
    else if (h->flags & TROIKA_TO)
        history_note(producer->place, &finding);
}

void mistakes_unmapped(Mapping *mapping)
{
    History *h = mapping->history;
    if (h->stale_at.file) judge_staleness(h);
    if (h->producer) judge_dropped_result(h);
    history_judge_remainder(h);
    mapping->history = NULL;
    arena_free(h->arena);
}

void mistakes_at_exit(void)
{
    for (Mapping *m = mapping_after(NULL); m; m = mapping_after(m))
        if (m->history) mistakes_unmapped(m);
}
