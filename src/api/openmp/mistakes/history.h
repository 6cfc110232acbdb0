/* What the check remembers about one mapping. mistakes.c keeps this up to date, and copies.c uses
 * it to judge the copies. */
#ifndef TROIKA_API_OPENMP_MISTAKES_HISTORY_H
#define TROIKA_API_OPENMP_MISTAKES_HISTORY_H

#include "api/openmp/mistakes/mistakes.h"
#include "opt/across/footprint.h"

#include <inttypes.h>
#include <stdio.h>

/* The bytes that regions have written and that none has read since, and the part of them that has
 * been copied back. Both are ranges of offsets into the mapping, from the first such element to the
 * last. */
typedef struct Results {
    Range written, copied_back;
    Place written_at, copied_back_at;
    bool was_copied_at_unmap;  /* by a map clause, at the end of the mapping */
    bool was_copied_in_pieces; /* by several copies with gaps between them, or of part of an element
                                */
} Results;

typedef struct History {
    Arena *arena;
    Place mapped_at; /* no file for a global */
    const char *name, *section;
    const Layout *layout;
    int64_t start; /* of the mapping, in the object that the layout describes */
    unsigned flags;
    bool was_read, was_seen; /* read by any kernel; seen, or possibly seen, by the host */
    bool was_changed;        /* by any kernel */
    bool has_escaped;        /* something that the check cannot see may use it */
    Producer *producer;      /* the region whose results it holds, while nothing has used them */
    Results results;

    uint8_t
        *shared; /* the host's bytes when they were last copied, or else when they were mapped */
    uint8_t *is_shared; /* for each byte, whether it has been copied */
    Place stale_at;     /* the first region that used a stale value; its file is NULL if none has */
    const char *stale_element;
    bool may_be_intended; /* the host sent the value later, or both sides had changed it */
} History;

/* Updates h->results after a launch, from the buffer's bytes before and after it. */
void history_track_results(History *h, const TypedBuffer *typed, const uint8_t *before,
                           const uint8_t *after, Place region);

/* At the end of the mapping, reports results of which only a part was copied back. */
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
