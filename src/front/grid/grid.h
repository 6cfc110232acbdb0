/* What OpenCL and CUDA have in common: a kernel is a function that every item of a grid runs.
 *
 * It becomes group loops around item loops, with all that it calls inlined. Its parameters are
 * those of ir/grid.h, and then the source's own, taken apart into scalars. */
#ifndef TROIKA_FRONT_GRID_GRID_H
#define TROIKA_FRONT_GRID_GRID_H

#include "front/lower/lower.h"
#include "front/syntax/hints.h"
#include "ir/grid.h"

#include <jansson.h>

typedef struct Grid {
    LoopHints hints;
    void *language; /* what one of the two keeps for itself */

    /* The kernel being lowered. `group` is NULL in a function that is lowered on its own. */
    IrNode *group;              /* the block that holds the group's arrays */
    IrVar *params[GRID_PARAMS]; /* those that every kernel has */
    Map shared;                 /* the array of each Decl, or of whatever else needs one */
    int64_t shared_bytes;
    bool has_fence;
} Grid;

/* What attributes promise and ask; 0 where they say nothing. */
typedef struct GridShape {
    int items[GRID_DIMENSIONS];
    bool is_single;
    int item_lanes, group_lanes;
    int most_items; /* of a group */
} GridShape;

static inline Grid *grid_of(Lower *l)
{
    return l->dialect_state;
}

/* Adds a kernel of this name to the module, and returns its description; see ir/grid.h. */
json_t *grid_kernel(Lower *l, Decl *function, const char *name, GridShape shape);

/* The module as a program with these kernels, which it takes; NULL if the IR is faulty. */
json_t *grid_program(Lower *l, json_t *kernels, Error *err);

/* IR_GROUP_ID or one of its kin, along one dimension. */
IrNode *grid_position(Lower *l, IrOp op, int dimension);

/* The group's array for that key, which is made when it is first asked for. Takes `size_bytes`. */
IrNode *grid_array(Lower *l, const void *key, const char *name, CType *type, IrNode *size_bytes);

/* For a Dialect. */
bool grid_variable(Lower *l, Decl *variable, Value *value);
bool grid_must_inline(Lower *l, Decl *function);
void grid_enter_function(Lower *l);
IrLoopHints grid_hints_for(Lower *l, const Node *loop);

/* ---- large.c ---- */

/* `item` is the finished code of an item, which finds an argument of that type at `address`. */
void grid_copy_if_changed(Lower *l, const IrFunc *kernel, IrNode *item, IrVar *address,
                          CType *type);

/* ---- atomics.c ---- */

/* `operation` is add, sub, min, max, and, or, xor, xchg, cmpxchg, inc or dec, or wrap_inc or
 * wrap_dec for those that go round. The arguments follow a pointer. False if it is none. */
bool grid_atomic(Lower *l, const char *operation, Node *call, Value *result);

#endif
