/* Lets items meet that wait at different barriers. For barriers.c, which cuts the item loop.
 *
 * An item that comes to a barrier says what it waits for, and is parked there until all whom it
 * names wait for the same, wherever they are. The others go on meanwhile, and the group runs
 * through its code again and again until all have finished. So everything that an item keeps must
 * outlive a round, and every round must pass each barrier at which an item may be parked. */
#ifndef TROIKA_OPT_LOWER_MEETINGS_H
#define TROIKA_OPT_LOWER_MEETINGS_H

#include "opt/pass.h"

typedef struct Meetings Meetings;

/* Puts before each barrier of the loop what its items ask for, and after an exchange their reading
 * of the answer. `notes` has an i32 for each item, which takes part only while that is 0; the
 * negative ones are for this file. */
Meetings *meetings_prepare(Opt *o, IrNode *items, int64_t most_items, IrVar *notes);

/* What the group does in place of one of those barriers. */
IrNode *meetings_hold(Meetings *m, const IrNode *barrier);

/* Repeats the group's code until no item is parked. */
IrNode *meetings_repeat(Meetings *m, IrNode *round);

#endif
