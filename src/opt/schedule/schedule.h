/* A schedule is the rewrites of one kernel as lines of text, which can be read, edited and
 * replayed. Recipes write their steps in the same words. docs/optimiser.md lists them. */
#ifndef TROIKA_OPT_SCHEDULE_SCHEDULE_H
#define TROIKA_OPT_SCHEDULE_SCHEDULE_H

#include "opt/pass.h"

#define SCHEDULE_HEADER "troika-schedule 1"

/* Gives the loops of a nest different names, by which steps can then refer to them. */
void schedule_name_loops(Opt *o, IrNode *nest);

IrNode *schedule_find_loop(IrNode *nest, const char *name);

/* How a stage step names an access within a loop: "B", or "B:2" for the second address in B. */
const char *schedule_access_name(Opt *o, IrNode *around, const IrNode *access);

/* Carries out one step and adds it to o->schedule. */
bool schedule_step(Opt *o, IrNode *nest, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Carries out the steps that o->wanted_schedule has for the nest with this number. */
bool schedule_replay(Opt *o, IrNode *nest, int number);

#endif
