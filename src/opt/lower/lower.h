/* The passes that turn bound loops into what a device runs. None makes a choice that a schedule
 * could have made; opt.c has their order. */
#ifndef TROIKA_OPT_LOWER_LOWER_H
#define TROIKA_OPT_LOWER_LOWER_H

#include "opt/pass.h"

/* Skips the groups whose stores are all ruled out by one comparison. */
bool lower_idle_groups(Opt *o);

/* Shortens loops to skip padding, and drops the guards of padding that can do no harm. */
bool lower_padding(Opt *o);

/* Gives unrolled and vector loops a version without conditions, for tiles away from the edges. */
bool lower_partition(Opt *o);

/* Gives the tiles at the end of a loop, where that version is ruled out, a loop of their own. */
bool lower_peel_edges(Opt *o);

/* Makes each box of groups, and of items, one loop that counts from 0. */
bool lower_boxes(Opt *o);

/* These two spell out what the device has no instructions for. */
bool lower_exchanges(Opt *o);
bool lower_quick_math(Opt *o);

/* Gives groups, and items that run at once, private accumulators. */
bool lower_reductions(Opt *o);

/* Makes all item loops plain parallel loops. */
bool lower_items_to_loops(Opt *o);

/* Both replace one item loop by item loops without barriers. The second also takes exchanges, and
 * lets items meet that wait in different places, at several times the cost. */
bool lower_barriers(Opt *o, IrNode *items);
bool lower_barriers_that_meet(Opt *o, IrNode *items);

/* Whether all items take the same way to each barrier. Adds the variables that decide it. */
bool lower_items_agree(Opt *o, IrNode *items, IrVars *agreed);

/* Whether a statement is part of that way, or gives one of those variables a value. */
bool lower_concerns_group(IrNode *statement, IrVars agreed);

/* Makes plain accesses of atomic ones to arrays that only one thread can reach. */
bool lower_private_atomics(Opt *o);

/* Makes one access of those that an unrolled loop makes to an aligned run. */
bool lower_wide_accesses(Opt *o);

/* Reads a square by rows and turns it in registers, where a vector loop would read its columns. */
bool lower_turned_loads(Opt *o);

bool lower_vectors(Opt *o);
bool lower_unrolled(Opt *o);
void lower_unroll(Opt *o, IrNode *loop);

/* Rewrites a counted loop as a block around a loop with an exit. */
void lower_to_loop(Opt *o, IrNode *loop);

/* Leaves nothing between the loops of this role in `body` but control flow and the computing of
 * variables, which anyone may repeat. All else goes into such loops of one iteration. */
void lower_isolate(Opt *o, IrNode *body, IrRole role);

/* Makes the body of each group one item loop. */
bool lower_lockstep(Opt *o);

/* Whether an item that trapped would miss a barrier, on a device that lets none stay away. */
bool lower_traps_part_items(const Opt *o, IrNode *items);

/* There, makes the whole group take any trap that a barrier follows. `body` is what each item runs,
 * all taking the same way to each barrier, and `arrays` is the block of the group's arrays. */
void lower_traps_together(Opt *o, IrNode *body, IrVar *item, IrNode *arrays);

/* Declares the arrays of a GPU's group in `inside`, or those in main memory in `before`. */
bool lower_group_arrays(Opt *o, IrNode *group, IrNodes arrays, IrNode *before, IrNode *inside);

/* Lets items count and divide in 32 bits where the values fit. */
bool lower_narrow_integers(Opt *o);

/* Makes each group loop a kernel of its own, and the kernel the driver that launches them. */
bool lower_launches(Opt *o);

#endif
