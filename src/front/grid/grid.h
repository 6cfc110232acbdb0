/* What OpenCL and CUDA have in common: a kernel is a function that every item of a grid runs.
 *
 * A kernel becomes group loops around item loops, with everything that it calls inlined. Its
 * parameters are those of ir/grid.h, followed by the source's own, which are split into scalars. */
#ifndef TROIKA_FRONT_GRID_GRID_H
#define TROIKA_FRONT_GRID_GRID_H

#include "front/lower/lower.h"
#include "front/syntax/hints.h"
#include "ir/grid.h"

#include <jansson.h>

typedef struct Grid {
    LoopHints hints;
    void *language; /* state that belongs to the OpenCL or the CUDA layer */

    /* The kernel being lowered. `group` is NULL in a function that is lowered on its own. */
    IrNode *group;              /* the block that holds the group's arrays */
    IrVar *params[GRID_PARAMS]; /* the parameters that every kernel has */
    Map shared;                 /* the group's arrays, by Decl or another key */
    int64_t shared_bytes;
    bool has_fence;
} Grid;

/* What a kernel's attributes promise or request. Fields are 0 where no attribute applies. */
typedef struct GridShape {
    int items[GRID_DIMENSIONS];
    bool is_single;
    int item_lanes, group_lanes;
    int most_items; /* the most items in a group */
} GridShape;

static inline Grid *grid_of(Lower *l)
{
    return l->dialect_state;
}

/* Adds a kernel of this name to the module, and returns its description; see ir/grid.h. */
json_t *grid_kernel(Lower *l, Decl *function, const char *name, GridShape shape);

/* Returns the module as a grid program, or NULL if the IR is invalid. Takes `kernels`. */
json_t *grid_program(Lower *l, json_t *kernels, Error *err);

/* The IR_GROUP_ID, IR_GROUP_COUNT, IR_ITEM_ID or IR_ITEM_COUNT along one dimension. */
IrNode *grid_position(Lower *l, IrOp op, int dimension);

/* The group's array for that key, which is made when it is first asked for. Takes `size_bytes`. */
IrNode *grid_array(Lower *l, const void *key, const char *name, CType *type, IrNode *size_bytes);

/* Callbacks for a Dialect. */
bool grid_variable(Lower *l, Decl *variable, Value *value);
bool grid_must_inline(Lower *l, Decl *function);
void grid_enter_function(Lower *l);
IrLoopHints grid_hints_for(Lower *l, const Node *loop);

/* ---- large_arguments.c ---- */

/* Gives each item a private copy of the argument at `address`, if the item's finished code may
 * change it. */
void grid_copy_if_changed(Lower *l, const IrFunc *kernel, IrNode *item, IrVar *address,
                          CType *type);

/* ---- atomics.c ---- */

/* `operation` is add, sub, min, max, and, or, xor, xchg, cmpxchg, inc or dec, or wrap_inc or
 * wrap_dec, which wrap at a limit. The call's arguments are a pointer and then the operands.
 * Returns false if there is no such operation. */
bool grid_atomic(Lower *l, const char *operation, Node *call, Value *result);

#endif
