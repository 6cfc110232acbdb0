/* Copies of the wrong extent: a section that is longer than its object, a copy back that destroys
 * the host's values, and one that leaves a part of the results behind. */
#include "api/openmp/mistakes/history.h"
#include "api/openmp/modules.h"
#include "runtime/check/host_memory.h"

#include <string.h>

/* An update that takes less than this part of the results is a sample or a halo; one that
 * leaves less may leave padding or ghost cells. */
enum { SAMPLE_PART = 4 };

static int64_t element_bytes(const Layout *layout)
{
    return layout->element && layout->element->size_bytes ? layout->element->size_bytes : 1;
}

/* A construct in a loop makes the same mistake each time. */
static void tell_once(Place place, const Error *finding, const char *name, bool is_error)
{
    Arena *arena = modules_arena();
    char key[256];
    snprintf(key, sizeof key, "%d %d %s %s", is_error, place.line, name, place.file);
    LIST_FOR (each, openmp.told_mistakes)
        if (strcmp(*each, key) == 0) return;
    LIST_PUSH(arena, openmp.told_mistakes, arena_strdup(arena, key));
    if (is_error)
        check_report(&session_runtime, finding);
    else
        history_note(place, finding);
}

/* ---- Too long ---- */

/* What is only allocated may be longer: programs give device scratch a token address that way. */
bool mistakes_fits(const TroikaConstruct *construct, int item, size_t size_bytes, size_t room_bytes,
                   Error *err)
{
    const TroikaItem *named = &construct->items[item];
    if (size_bytes <= room_bytes || size_bytes > PTRDIFF_MAX ||
        !(named->flags & (TROIKA_TO | TROIKA_FROM)))
        return true;
    Arena *arena = arena_new();
    size_t pitch = (size_t)element_bytes(layout_parse(arena, named->layout));
    arena_free(arena);
    return error_at(err, construct_place(construct),
                    "the section of '%s' has %zu %s, but the host's memory for it ends after at "
                    "most %zu; the clause is too long: name no more than was allocated",
                    named->name, size_bytes / pitch, pitch > 1 ? "elements" : "bytes",
                    room_bytes / pitch);
}

/* ---- Values that a copy back destroys ---- */

/* The offset of the first value that the host has set since it was mapped, and the device never. */
static int64_t first_destroyed(Arena *arena, const Mapping *mapping, int64_t from,
                               int64_t size_bytes)
{
    const History *h = mapping->history;
    const uint8_t *undefined = mapping->buffer->undefined + from, *known = h->shared + from;
    uint8_t *host = arena_alloc(arena, (size_t)size_bytes);
    if (!host_read(host, mapping_host(mapping) + from, (size_t)size_bytes) ||
        memcmp(host, known, (size_t)size_bytes) == 0)
        return -1;
    Runs runs = layout_runs(arena, h->layout, h->start + from, size_bytes);
    LIST_FOR (run, runs) {
        size_t bytes = run_value_bytes(run);
        RUN_FOR (at, run)
            if (!memchr(undefined + at, false, bytes) && memcmp(host + at, known + at, bytes) != 0)
                return from + at;
    }
    return -1;
}

/* An array may be filled only in part, and a region may set a scalar only if it finds something. A
 * variable that no region could set comes back for nothing; of a section behind a pointer it is not
 * known whether the host looks at it again. */
static void judge_destruction(const Mapping *mapping, Range copied, Place place, unsigned flags)
{
    const History *h = mapping->history;
    if (!mapping->buffer->undefined || h->has_escaped) return;
    Arena *arena = arena_new();
    int64_t destroyed =
        first_destroyed(arena, mapping, copied.least, copied.most + 1 - copied.least);
    bool is_empty = (!h->was_changed || h->layout->scalar != IR_VOID) && !(flags & TROIKA_UNREAD) &&
                    !memchr(mapping->buffer->undefined, false, span_bytes(&mapping->span));
    if (destroyed >= 0 || is_empty) {
        Text path = {.arena = arena};
        text_printf(&path, "%s", h->name);
        if (destroyed >= 0) layout_describe(&path, h->layout, h->start + destroyed);
        Error finding;
        error_at(&finding, place,
                 "'%s' is copied back, but nothing was put in %s on the device, so the host's "
                 "value is destroyed; %s",
                 h->name, text_string(&path),
                 !h->was_changed  ? "take it out of the `from` clause"
                 : destroyed >= 0 ? "copy back only what the device sets"
                                  : "map it `tofrom`");
        tell_once(place, &finding, h->name,
                  destroyed >= 0 || (!h->was_changed && h->layout->size_bytes));
    }
    arena_free(arena);
}

/* ---- Results that are left behind ---- */

static Range whole_elements(const History *h, Range bytes)
{
    int64_t pitch = element_bytes(h->layout);
    return (Range){bytes.least - bytes.least % pitch, bytes.most - bytes.most % pitch + pitch - 1};
}

void history_track_results(History *h, const TypedBuffer *typed, const uint8_t *before,
                           const uint8_t *after, Place region)
{
    Results *results = &h->results;
    Range changed = {0, (int64_t)typed->size_bytes - 1};
    while (changed.least <= changed.most && before[changed.least] == after[changed.least])
        changed.least++;
    while (changed.least <= changed.most && before[changed.most] == after[changed.most])
        changed.most--;
    if (typed->access.reads) *results = (Results){0};
    if (range_is_none(changed)) return;
    changed = whole_elements(h, changed);
    if (results->made_at.file && !results->taken_at.file)
        changed = range_hull(results->made, changed);
    *results = (Results){changed, RANGE_NONE, region};
}

void mistakes_before_copy_out(Mapping *mapping, Span host, const TroikaConstruct *construct,
                              int item)
{
    History *h = mapping->history;
    Place place = construct_place(construct);
    Range copied = {(int64_t)(host.start - mapping->span.start),
                    (int64_t)(host.end - mapping->span.start) - 1};
    judge_destruction(mapping, copied, place, construct->items[item].flags);

    Results *results = &h->results;
    if (!results->made_at.file) return;
    if (results->taken_at.file)
        results->was_picked |=
            copied.least > results->taken.most + 1 || copied.most + 1 < results->taken.least;
    results->was_picked |= copied.most + 1 - copied.least < element_bytes(h->layout);
    results->taken = range_hull(results->taken, whole_elements(h, copied));
    results->was_taken_at_end = !mapping->references;
    if (!results->taken_at.file) results->taken_at.file = arena_strdup(h->arena, place.file);
    results->taken_at.line = place.line;
}

static const char *section_of(History *h, Range bytes)
{
    return history_section(h->arena, h->name, h->layout, h->start + bytes.least,
                           (size_t)(bytes.most + 1 - bytes.least));
}

/* Who picks pieces means to. One element is what a reduction in place leaves, and the members of a
 * struct and the rest of an array that was only allocated may be scratch. */
void history_judge_remainder(History *h)
{
    const Results *results = &h->results;
    if (!results->taken_at.file || results->was_picked || h->has_escaped || !h->layout->element)
        return;
    Range made = results->made, taken = results->taken;
    if (taken.least <= made.least && made.most <= taken.most) return;
    int64_t taken_bytes = taken.most + 1 - taken.least, made_bytes = made.most + 1 - made.least;
    if (taken_bytes == element_bytes(h->layout) ||
        (!results->was_taken_at_end && taken_bytes * SAMPLE_PART < made_bytes))
        return;
    Error finding;
    error_at(&finding, results->made_at,
             "the region writes %s, but of '%s' only %s is copied back, at %s:%d; if the host "
             "needs the rest, name %s there",
             section_of(h, made), h->name, section_of(h, taken), results->taken_at.file,
             results->taken_at.line, section_of(h, range_hull(made, taken)));
    bool is_scratch = h->was_read && !(h->flags & TROIKA_TO);
    bool is_rim = (made_bytes - taken_bytes) * SAMPLE_PART < made_bytes;
    tell_once(results->made_at, &finding, h->name,
              results->was_taken_at_end || !(is_scratch || is_rim));
}
