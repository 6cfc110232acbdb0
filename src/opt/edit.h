/* Small edits and searches that the passes and rewrites are made of. */
#ifndef TROIKA_OPT_EDIT_H
#define TROIKA_OPT_EDIT_H

#include "ir/tree.h"

/* An unlabelled block of the given statements, any of which may be NULL. */
#define EDIT_BLOCK(b, ...)                        \
    edit_block(b, (IrNode *const[]){__VA_ARGS__}, \
               (int)(sizeof((IrNode *const[]){__VA_ARGS__}) / sizeof(IrNode *)))
IrNode *edit_block(IrBuilder *b, IrNode *const *statements, int count);

/* Moves the node's contents to a new node, so that the old one can be overwritten with a tree that
 * holds the new one. */
IrNode *edit_take(IrBuilder *b, IrNode *node);

/* Overwrites the statement with an empty block. */
void edit_erase(IrNode *statement);
void edit_insert(IrBuilder *b, IrNode *block, int index, IrNode *statement);
bool edit_lists(IrNodes nodes, const IrNode *node);
int edit_index_of(const IrNode *parent, const IrNode *kid);

/* Splices unlabelled blocks, at any depth, into the blocks that hold them. */
void edit_flatten(Arena *arena, IrNode *statement);

/* The nodes from `root` down to `target`, both included; empty if it is not there. */
IrNodes edit_path(Arena *arena, IrNode *root, const IrNode *target);

/* Whether `target` is in `root`, and under no condition or loop there. Exits are not looked for. */
bool edit_always_runs(Arena *arena, IrNode *root, const IrNode *target);

/* Appends the outermost loops that have the role. */
void edit_loops_with_role(Arena *arena, IrNode *tree, IrRole role, IrNodes *loops);
bool edit_has_role(const IrNode *tree, IrRole role);
bool edit_has_loop(IrNode *tree);

/* `loop` and the loops of its role that are directly nested in it, outermost first. */
IrNodes edit_band(Arena *arena, IrNode *loop);

/* The only statement of a block, or NULL. */
IrNode *edit_only(const IrNode *block);

/* Whether the loop counts from 0 to a constant, and to which. */
bool edit_fixed_trips(const IrNode *loop, int64_t *trips);

/* Marks a loop as sequential, after a rewrite has made its iterations depend on each other. */
void edit_make_sequential(IrNode *loop);

/* Overwrites an atomic with an unlabelled block of a load and a store. Only for memory that no
 * other thread can reach. */
void edit_make_non_atomic(IrBuilder *b, IrNode *atomic);

/* Removes the variables that the loop no longer sets from its list of reductions. */
void edit_drop_idle_reductions(IrNode *loop);

/* A loop from 0 with a fresh i64 counter and an empty body. */
IrNode *edit_counted(IrBuilder *b, IrRole role, const char *name, IrNode *end);

/* The number of iterations of a loop with i64 bounds, which is never negative. */
IrNode *edit_trips(IrBuilder *b, const IrNode *loop);

/* Appends `let name = value` to the block, and returns a use of it. */
IrNode *edit_bind(IrBuilder *b, IrNode *block, const char *name, IrNode *value);

/* `left op right`, where the constant gets the type of `left`. */
IrNode *edit_with(IrBuilder *b, IrOp op, IrNode *left, int64_t right);

/* `first & second` on bools, or only `second` if the first is NULL. */
IrNode *edit_both(IrBuilder *b, IrNode *first_or_null, IrNode *second);

/* The condition of an if that only skips padding iterations, or NULL. */
IrNode *edit_padding_guard(const IrNode *statement);

/* The body of a loop, without the padding guards that surround all of it. Appends those to
 * `guards`. */
IrNode *edit_unguarded_body(Arena *arena, const IrNode *loop, IrNodes *guards);

/* Within `scope`, replaces a variable by the memory at `address`, which is cloned for each use. The
 * declaration may be inside the scope or outside it. For an array, `address` is where its first
 * element goes. */
void edit_spill(IrBuilder *b, IrNode *scope, IrVar *var, const IrNode *address);

/* Scalar and array expansion: declares an array with room for `trips` copies of what `declaration`
 * declares, one for each iteration of a loop. Returns NULL if the size of a copy is not bounded.
 * Sets *stride_bytes to the distance between two copies. */
IrNode *edit_copies_of(IrBuilder *b, const IrNode *declaration, int64_t trips,
                       int64_t *stride_bytes);

#endif
