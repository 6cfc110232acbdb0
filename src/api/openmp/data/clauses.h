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
    bool is_region; /* whose end undoes what its start did to the counts */
    bool is_exit;   /* `target exit data`, or the end of `target data` */

    /* For a target region that is not checked, what its kernel may do with each item; else NULL.
     * Data that is on the device for this one kernel needs only the copies that could be seen. */
    const Access *access;
    bool may_lend; /* the kernel runs on this queue's device */

    /* Or NULL. Sets what the kernel touches of those items that it is given. */
    void (*find_footprints)(const struct Clauses *c, Footprint *by_item);
    struct Plan *plan;
} Clauses;

/* Under TROIKA_CHECK, whether what may be copied lies within the host's objects. */
bool clauses_fit(const Clauses *c, Error *err);

bool clauses_enter(const Clauses *c, Error *err);
bool clauses_exit(const Clauses *c, Error *err);

/* The mapping that an item lies in or points into, or NULL. */
Mapping *clauses_mapping(const Clauses *c, int item);

/* ---- pauses.c ---- */

/* For a region that has entered its clauses and lacks its code: as session_await_code, while its
 * mappings are kept from constructs that could tell. */
void clauses_pause(const Clauses *c);

/* Call it before a construct's other work. It waits while a paused region is in the way. */
void clauses_await_turn(const Clauses *c);

#endif
