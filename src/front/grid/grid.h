/* What OpenCL and CUDA have in common: a kernel is a function that every item of a grid runs.
 *
 * A kernel becomes group loops around item loops, with everything that it calls inlined. Its
 * parameters are those of ir/grid.h, followed by the source's own, which are split into scalars.
 *
 * A language's layer calls grid_entry() for each kernel, then bitcode_prepare() with the entries as
 * roots, then grid_kernel() for each, import_pending() and grid_program(). */
#ifndef TROIKA_FRONT_GRID_GRID_H
#define TROIKA_FRONT_GRID_GRID_H

#include "front/import/import.h"
#include "front/import/signature.h"
#include "ir/grid.h"

#include <jansson.h>

/* The state of a Dialect. */
typedef struct Grid {
    void *language; /* state that belongs to the OpenCL or the CUDA layer */

    /* The kernel being imported. `group` is NULL in a function that is imported on its own. */
    IrNode *group;              /* the block that holds the group's arrays */
    IrNode *item;               /* and the one that holds an item's code */
    IrVar *params[GRID_PARAMS]; /* the parameters that every kernel has */
    Map shared;                 /* the group's arrays, by LLVM's global or another key */
    int64_t shared_bytes;
    bool has_fence;
} Grid;

static inline Grid *grid_of(Lower *l)
{
    return l->dialect_state;
}

/* ---- entry.c ---- */

/* A scalar of an argument, which is one parameter of the IR's kernel. */
typedef struct GridPart {
    const char *name;
    CType *type;
    int64_t offset_bytes;
} GridPart;

typedef struct GridArgument {
    const char *name;
    CType *type;
    bool is_shared;    /* it points to the group's memory, and the launch gives only a size */
    bool is_in_memory; /* its only part is its address */
    LIST(GridPart) parts;
} GridArgument;

/* A function that takes the parts of a kernel's arguments and calls the kernel. */
typedef struct GridEntry {
    LLVMValueRef function;
    Place place; /* of the kernel */
    LIST(GridArgument) arguments;
} GridEntry;

/* The caller may first give a parameter another `type`, as OpenCL does for images and samplers. If
 * LLVM's parameter is then a pointer, it gets the address of the item's copy. If it has one of
 * LLVM's target extension types, it gets the result of a pure function with this prefix, which is
 * given that address, or the value if that is a scalar. */
#define GRID_HANDLE "troika.handle."

/* Fails, as lower_fail() does, if an argument cannot be passed. */
GridEntry grid_entry(Lower *l, const Signature *kernel);

/* ---- kernel.c ---- */

/* What a kernel's attributes promise or request. Fields are 0 where no attribute applies. */
typedef struct GridShape {
    int items[GRID_DIMENSIONS];
    bool is_single;
    int item_lanes, group_lanes;
    int most_items; /* the most items in a group */
} GridShape;

/* Adds a kernel of this name to the module, and returns its description; see ir/grid.h. */
json_t *grid_kernel(Lower *l, const GridEntry *entry, const char *name, GridShape shape);

/* Returns the module as a grid program, or NULL if the IR is invalid. Takes `kernels`. */
json_t *grid_program(Lower *l, json_t *kernels, Error *err);

/* The IR_GROUP_ID, IR_GROUP_COUNT, IR_ITEM_ID or IR_ITEM_COUNT along one dimension. */
IrNode *grid_position(Lower *l, IrOp op, int dimension);

/* The group's array for that key, which is made when it is first asked for. Takes `size_bytes`. */
IrNode *grid_array(Lower *l, const void *key, const char *name, IrType element, int align_bytes,
                   IrNode *size_bytes);

/* The address of a global variable of which each group has its own. */
IrNode *grid_shared_variable(Lower *l, LLVMValueRef global);

/* For a Preparation. Barriers and shared arrays need the kernel around them. */
Inlining grid_inlining(void *context, LLVMValueRef function);

/* ---- large_arguments.c ---- */

/* Gives each item a private copy of the argument at `address`, if the item's finished code may
 * change it. */
void grid_copy_if_changed(Lower *l, const IrFunc *kernel, IrNode *item, IrVar *address,
                          CType *type);

/* ---- atomics.c ---- */

/* `operation` is add, sub, min, max, and, or, xor, xchg, cmpxchg, inc or dec, or wrap_inc or
 * wrap_dec, which wrap at a limit. From `first` on, the call's arguments are a pointer and then the
 * operands, whose sign is `sign`. Returns false if there is no such operation. */
bool grid_atomic(Lower *l, const char *operation, Call *call, int first, Sign sign);

/* ---- total.c: operations that C leaves undefined for some operands, but these languages do not */

/* For Preparation.rewrite. Replaces the instructions that LLVM could fold wrongly by calls. */
void total_rewrite(Bitcode *code, LLVMValueRef function);

/* For Preparation.refine. Restores those whose operands have become harmless constants. */
bool total_refine(Bitcode *code, LLVMValueRef function);

/* For Dialect.call. Lowers those calls, and CUDA's math functions with results of their own. */
bool total_call(Lower *l, Call *call);

/* Converts a float to an integer type, saturating. The result has at least 32 bits. */
IrNode *total_conversion(Lower *l, IrType integer, IrNode *number);

/* ---- volatile.c ---- */

/* For Preparation.rewrite and Dialect.call. In CUDA, threads of a warp may communicate through
 * volatile memory, so its accesses become calls. In OpenCL they become plain accesses. */
void volatile_rewrite(Bitcode *code, LLVMValueRef function);
bool volatile_call(Lower *l, Call *call);

#endif
