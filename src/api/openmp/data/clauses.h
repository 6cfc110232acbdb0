/* What the map clauses of one construct do on the way in and on the way out. */
#ifndef TROIKA_API_OPENMP_DATA_CLAUSES_H
#define TROIKA_API_OPENMP_DATA_CLAUSES_H

#include "api/openmp/data/mapping.h"
#include "opt/across/footprint.h"
#include "opt/analysis/summary.h"

typedef struct Clauses {
    Queue *queue;
    const TroikaConstruct *construct;
    const TroikaData *data;
    Site *site;
    bool is_region; /* a target region, whose end undoes the counting of its start */
    bool is_exit;   /* `target exit data`, or the end of `target data` */

    /* For a target region that is not checked, how its kernel may access each item; otherwise NULL.
     * It lets data that is on the device for this one kernel skip the copies that the program could
     * not observe. */
    const Access *access;
    bool may_lend; /* the kernel runs on this queue's device, which can use host memory */

    /* Optional. Sets the bytes that the kernel reads and writes, for each item that is one of its
     * parameters. */
    void (*find_footprints)(const struct Clauses *c, Footprint *by_item);
    struct Plan *plan;
} Clauses;

/* For TROIKA_CHECK. Fails if a section that may be copied is longer than its host object. */
bool clauses_fit(const Clauses *c, Error *err);

bool clauses_enter(const Clauses *c, Error *err);
bool clauses_exit(const Clauses *c, Error *err);

/* The mapping that an item lies in or points into, or NULL. */
Mapping *clauses_mapping(const Clauses *c, int item);

/* ---- pauses.c ---- */

/* Call this when a region has mapped its data but its kernel is not compiled yet. It waits as
 * session_await_code does, and meanwhile holds back other threads' constructs that could observe
 * the region's mappings. */
void clauses_pause(const Clauses *c);

/* Call this before a construct's other work. It waits for as long as the construct names data that
 * a paused region has pinned, or while those hold much memory. */
void clauses_await_turn(const Clauses *c);

/* The same for the routines that allocate memory, and for those that ask about a mapping. */
void clauses_await_memory(const Queue *q);
void clauses_await_address(const void *host, size_t size_bytes, bool will_remove);

#endif
