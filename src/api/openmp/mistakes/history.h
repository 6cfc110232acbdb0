/* What the check remembers about one mapping. mistakes.c keeps it, and copy_mistakes.c judges the
 * copies by it. */
#ifndef TROIKA_API_OPENMP_MISTAKES_HISTORY_H
#define TROIKA_API_OPENMP_MISTAKES_HISTORY_H

#include "api/openmp/mistakes/mistakes.h"
#include "opt/across/footprint.h"

#include <inttypes.h>
#include <stdio.h>

/* What regions have written and none has read since, and the part of it that has come back. Both
 * are offsets into the mapping, from the first such element to the last. */
typedef struct Results {
    Range made, taken;
    Place made_at, taken_at;
    bool was_taken_at_end; /* of the mapping, by a map clause */
    bool was_picked;       /* by copies with gaps between them */
} Results;

typedef struct History {
    Arena *arena;
    Place mapped_at; /* no file for a global */
    const char *name, *section;
    const Layout *layout;
    int64_t start; /* of the mapping, in the object that the layout describes */
    unsigned flags;
    bool was_read, was_seen; /* by any kernel; by the host, or perhaps so */
    bool was_changed;        /* by any kernel */
    bool has_escaped;        /* something that the check cannot see may use it */
    Producer *producer;      /* of results that nothing has used yet */
    Results results;

    uint8_t
        *shared; /* the host's bytes when they were last copied, or else when they were mapped */
    uint8_t *is_shared; /* whether they were copied */
    Place stale_at;     /* the first region that used an old value, if it has a file */
    const char *stale_element;
    bool may_be_meant; /* the host sent it later, or both sides had changed it */
} History;

/* After a launch, given the piece's bytes before and after it. */
void history_track_results(History *h, const TypedBuffer *typed, const uint8_t *before,
                           const uint8_t *after, Place region);

/* At the end of the mapping: whether a part of the results was left behind. */
void history_judge_remainder(History *h);

static inline void history_note(Place place, const Error *finding)
{
    fprintf(stderr, "%s:%d: note: %s\n", place.file, place.line, error_cause(finding));
}

/* "a[0:100]", as a clause would name these bytes. */
static inline const char *history_section(Arena *arena, const char *name, const Layout *layout,
                                          int64_t start, size_t size_bytes)
{
    if (!layout->element) return arena_strdup(arena, name);
    int64_t pitch = layout->element->size_bytes;
    return arena_printf(arena, "%s[%" PRId64 ":%" PRId64 "]", name, start / pitch,
                        (int64_t)size_bytes / pitch);
}

#endif
