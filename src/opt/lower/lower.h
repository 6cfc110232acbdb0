/* The lowering passes, which turn scheduled loops into the form that a device runs. None of them
 * makes a choice that a schedule could have made. opt.c gives their order. */
#ifndef TROIKA_OPT_LOWER_LOWER_H
#define TROIKA_OPT_LOWER_LOWER_H

#include "opt/pass.h"

/* Skips the groups whose stores are all ruled out by one comparison. */
bool lower_idle_groups(Opt *o);

/* Splitting a loop rounds it up to whole tiles, and guards skip the extra iterations, the padding.
 * This shortens loops so that they stop before it, and drops the guards where running it is
 * harmless. */
bool lower_padding(Opt *o);

/* Gives unrolled and vector loops a version without conditions, for tiles away from the edges. */
bool lower_partition(Opt *o);

/* Moves the last tiles of a loop, which cannot take lower_partition's version, into a loop of their
 * own. */
bool lower_peel_edges(Opt *o);

/* Makes each nest of group loops, and each nest of item loops, one loop that counts from 0. */
bool lower_linearise_grid(Opt *o);

/* These two expand the exchanges and the quick math functions for which the device has no
 * instructions. */
bool lower_exchanges(Opt *o);
bool lower_quick_math(Opt *o);

/* Gives a private accumulator to each group, and on a GPU to each item, and combines those
 * afterwards. */
bool lower_reductions(Opt *o);

/* Makes all item loops plain parallel loops without barriers. */
bool lower_items_to_loops(Opt *o);

/* Both replace one item loop by several without barriers. The second also handles exchanges, and
 * items that wait for each other at different barriers, but its code is several times slower. */
bool lower_barriers(Opt *o, IrNode *items);
bool lower_barriers_by_rendezvous(Opt *o, IrNode *items);

/* Whether all items of a group take the same path to each barrier. Appends the variables that
 * decide that path, which then have the same value for all items. */
bool lower_barriers_are_uniform(Opt *o, IrNode *items, IrVars *uniform_vars);

/* Whether the group must run this statement as a whole: it holds a barrier, jumps out of itself, or
 * gives one of those variables a value. */
bool lower_is_group_level(IrNode *statement, IrVars uniform_vars);

/* Replaces atomics by plain loads and stores, in arrays that only one thread can reach. */
bool lower_private_atomics(Opt *o);

/* Merges the accesses that an unrolled loop makes to consecutive, aligned elements into one wide
 * access. */
bool lower_wide_accesses(Opt *o);

/* Where a vector loop would gather the columns of a square block, loads its rows instead and
 * transposes them in registers. */
bool lower_transposed_loads(Opt *o);

/* Replaces vectorised loops by vector code. */
bool lower_vectors(Opt *o);

/* Replaces unrolled loops by copies of their bodies. The second does so for one loop. */
bool lower_unrolled(Opt *o);
void lower_unroll(Opt *o, IrNode *loop);

/* Rewrites a counted loop as a block around a loop with an exit. */
void lower_to_loop(Opt *o, IrNode *loop);

/* Leaves only control flow and the computing of variables between the loops of this role in `body`,
 * since those are safe to repeat. All other serial code is wrapped in loops of this role with one
 * iteration. */
void lower_serial_code(Opt *o, IrNode *body, IrRole role);

/* Merges the body of each group into one item loop, as a GPU runs it. */
bool lower_lockstep(Opt *o);

/* Whether an item that traps could miss a barrier, on a device where every item must reach every
 * barrier. */
bool lower_traps_break_barriers(const Opt *o, IrNode *items);

/* On such a device, makes the whole group take any trap that a barrier follows. `body` is the code
 * of each item, in which all items must take the same path to each barrier. `arrays` is the block
 * that declares the group's arrays. */
void lower_traps_together(Opt *o, IrNode *body, IrVar *item, IrNode *arrays);

/* Finds memory for the arrays that a GPU's group shares. Those in shared memory are declared in the
 * block `inside`, and those that must go to main memory in the block `before`. */
bool lower_shared_arrays(Opt *o, IrNode *group, IrNodes arrays, IrNode *before, IrNode *inside);

/* Replaces f16 and bf16 by their bits, and operations on them by those of f32. */
bool lower_narrow_floats(Opt *o);

/* Lets items count and divide in 32 bits where the values fit. */
bool lower_narrow_integers(Opt *o);

/* Outlines each group loop as a kernel of its own. What remains is the driver that launches
 * them. */
bool lower_launches(Opt *o);

#endif
