/* A schedule lists the steps that were applied to each loop nest of one kernel. Its text form can
 * be read, edited and replayed; docs/optimiser.md describes it. */
#ifndef TROIKA_OPT_SCHEDULE_SCHEDULE_H
#define TROIKA_OPT_SCHEDULE_SCHEDULE_H

#include "opt/pass.h"

#define SCHEDULE_HEADER "troika-schedule 1"

struct Step; /* in step.h */

typedef struct NestSchedule {
    int line; /* of the nest's outermost loop in the source */
    LIST(struct Step *) steps;
} NestSchedule;

/* The nests are numbered from 1 in this order. */
typedef struct KernelSchedule {
    LIST(NestSchedule) nests;
} KernelSchedule;

/* The nest that is being scheduled, which is the last one so far. */
static inline NestSchedule *schedule_current_nest(const Opt *o)
{
    return &o->schedule->nests.at[o->schedule->nests.count - 1];
}

/* Applies the step to `nest`, and records a copy of it for the current nest. If the step is
 * malformed or not legal, it fails with the reason in o->err. */
bool schedule_apply(Opt *o, IrNode *nest, const struct Step *step);

/* Applies the steps that the text o->wanted_schedule has for the current nest. */
bool schedule_replay(Opt *o, IrNode *nest);

/* The text form, which is empty if `schedule` is NULL. */
const char *schedule_text(Arena *arena, const KernelSchedule *schedule);

/* Appends the text form without its header line. */
void schedule_print_nests(Text *out, const KernelSchedule *schedule);

#endif
