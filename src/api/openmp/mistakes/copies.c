/* Copies of the wrong extent: a section that is longer than its object, a copy back that destroys
 * the host's values, and one that leaves a part of the results behind. */
#include "api/openmp/mistakes/history.h"
#include "api/openmp/modules.h"
#include "runtime/check/host_memory.h"

#include <string.h>

/* An update that copies back less than a quarter of the results is taken for a sample or a halo.
 * One that leaves less than a quarter behind may be leaving padding or ghost cells. */
enum { SAMPLE_PART = 4 };

static int64_t element_bytes(const Layout *layout)
{
    return layout->element && layout->element->size_bytes ? layout->element->size_bytes : 1;
}

/* Reports a finding once for each line and variable, since a construct in a loop makes the same
 * mistake each time. */
static void report_once(Place place, const Error *finding, const char *name, bool is_error)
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

/* A section that is only allocated, and never copied, may be longer than its object: programs use a
 * token host address that way to name scratch memory on the device. */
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

/* The offset of the first value that the host has changed since it was mapped and that the device
 * has never set, or -1. Copying back would overwrite that value. */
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

/* Reports a copy back that overwrites the host's values with uninitialised ones. That alone is not
 * always an error: an array may be filled only in part, and a region may set a scalar only if it
 * finds something. It is an error if the host had set the value since mapping it, or if the data is
 * a variable that no region could have set. A section behind a pointer that no region could have
 * set gets only a note, since the host may never look at it again. */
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
        report_once(place, &finding, h->name,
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
    if (results->written_at.file && !results->copied_back_at.file)
        changed = range_hull(results->written, changed);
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
    if (!results->written_at.file) return;
    if (results->copied_back_at.file)
        results->was_copied_in_pieces |= copied.least > results->copied_back.most + 1 ||
                                         copied.most + 1 < results->copied_back.least;
    results->was_copied_in_pieces |= copied.most + 1 - copied.least < element_bytes(h->layout);
    results->copied_back = range_hull(results->copied_back, whole_elements(h, copied));
    results->was_copied_at_unmap = !mapping->references;
    if (!results->copied_back_at.file)
        results->copied_back_at.file = arena_strdup(h->arena, place.file);
    results->copied_back_at.line = place.line;
}

static const char *section_of(History *h, Range bytes)
{
    return history_section(h->arena, h->name, h->layout, h->start + bytes.least,
                           (size_t)(bytes.most + 1 - bytes.least));
}

/* Several cases are taken to be deliberate. A program that copies back separate pieces has chosen
 * them. A single element is the result of a reduction in place. The other members of a struct, and
 * the rest of an array that was only allocated, may be scratch data. */
void history_judge_remainder(History *h)
{
    const Results *results = &h->results;
    if (!results->copied_back_at.file || results->was_copied_in_pieces || h->has_escaped ||
        !h->layout->element)
        return;
    Range written = results->written, copied_back = results->copied_back;
    if (copied_back.least <= written.least && written.most <= copied_back.most) return;
    int64_t copied_bytes = copied_back.most + 1 - copied_back.least,
            written_bytes = written.most + 1 - written.least;
    if (copied_bytes == element_bytes(h->layout) ||
        (!results->was_copied_at_unmap && copied_bytes * SAMPLE_PART < written_bytes))
        return;
    Error finding;
    error_at(&finding, results->written_at,
             "the region writes %s, but of '%s' only %s is copied back, at %s:%d; if the host "
             "needs the rest, name %s there",
             section_of(h, written), h->name, section_of(h, copied_back),
             results->copied_back_at.file, results->copied_back_at.line,
             section_of(h, range_hull(written, copied_back)));
    bool is_scratch = h->was_read && !(h->flags & TROIKA_TO);
    bool is_border = (written_bytes - copied_bytes) * SAMPLE_PART < written_bytes;
    report_once(results->written_at, &finding, h->name,
                results->was_copied_at_unmap || !(is_scratch || is_border));
}
