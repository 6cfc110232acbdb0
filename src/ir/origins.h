/* Points-to analysis: which parameters, arrays and symbols a pointer may lead into.
 *
 * The analysis is flow-insensitive: a variable may hold any value that is assigned to it anywhere.
 * It follows variables, selections, casts between pointers and, if asked, calls. It does not look
 * into memory or integers; a pointer that comes out of either is unknown. As in C, indexing is
 * assumed never to lead from one object into another. */
#ifndef TROIKA_IR_ORIGINS_H
#define TROIKA_IR_ORIGINS_H

#include "ir/ir.h"

/* Everything that one pointer may be derived from. It is empty if the pointer is never set. */
typedef struct IrOrigins {
    IrVars roots;  /* pointer parameters, arrays, tables and globals, once each; do not change it */
    bool null;     /* the null pointer */
    bool constant; /* some other constant address */

    /* A pointer that was loaded, made from an integer, or returned by a call that is not followed.
     * It may lead into any memory outside the kernel, and into any array or table whose address has
     * escaped, by such a call or as ir_escaping_pointer describes. */
    bool unknown;
} IrOrigins;

/* The origins of all pointer variables. It lives in the arena, and stays valid for the variables
 * that it knows as long as they are given no new values. */
typedef struct IrPointsTo IrPointsTo;

/* Analyses one function. Its own parameters are roots, and calls are not followed. */
IrPointsTo *ir_points_to_in(Arena *arena, const IrModule *module, const IrFunc *func);

/* Analyses a linked kernel with all that it calls. Only the kernel's parameters are roots. All
 * calls of one function share a result, which covers the arguments of each. */
IrPointsTo *ir_points_to_across_calls(Arena *arena, const IrModule *linked);

/* What is not a pointer, and a variable that is newer than the analysis, are unknown. */
IrOrigins ir_origins_of(IrPointsTo *analysis, const IrNode *pointer);
IrOrigins ir_origins_of_var(const IrPointsTo *analysis, const IrVar *var);

/* The root that the pointer is sure to be derived from, or NULL if it may be anything else. */
static inline IrVar *ir_only_root(IrOrigins origins)
{
    bool has_others = origins.null || origins.constant || origins.unknown;
    return origins.roots.count == 1 && !has_others ? origins.roots.at[0] : NULL;
}

/* The pointer that an address is computed from by indexing. This needs no analysis, so it suits
 * passes that ask while they change the code. */
static inline const IrNode *ir_pointer_base(const IrNode *address)
{
    while (address->op == IR_INDEX) address = ir_kid(address, 0);
    return address;
}

/* The pointer that this node writes to memory or converts to a number, or NULL. */
const IrNode *ir_escaping_pointer(const IrNode *node);

#endif
