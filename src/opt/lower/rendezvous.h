/* Lets items synchronise that wait at different barriers, as CUDA's warp functions allow. This
 * serves barriers.c, which cuts the item loop into pieces.
 *
 * An item that reaches a barrier records a request, which says which items it waits for. It is
 * *parked* there until all of those have made the same request, at whatever barrier. The other
 * items go on meanwhile, and the group runs through its code in rounds until all have finished. So
 * every variable of an item must outlive a round, and every round must pass each barrier at which
 * an item may be parked. */
#ifndef TROIKA_OPT_LOWER_RENDEZVOUS_H
#define TROIKA_OPT_LOWER_RENDEZVOUS_H

#include "opt/pass.h"

typedef struct Rendezvous Rendezvous;

/* Inserts code before each barrier of the loop that records the item's request, and code after each
 * exchange that reads its result. `pending_exits` has an i32 for each item, and an item runs only
 * while its own is 0. Positive values belong to barriers.c, and negative ones to this file. */
Rendezvous *rendezvous_prepare(Opt *o, IrNode *items, int64_t most_items, IrVar *pending_exits);

/* The code that the group runs in place of one of those barriers. */
IrNode *rendezvous_at(Rendezvous *m, const IrNode *barrier);

/* Repeats the group's code until no item is parked. */
IrNode *rendezvous_repeat(Rendezvous *m, IrNode *round);

#endif
