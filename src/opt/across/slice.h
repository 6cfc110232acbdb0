/* Cuts a kernel's outermost parallel loop into slices. Several devices can then share the loop, or
 * one device can run it a piece at a time. */
#ifndef TROIKA_OPT_ACROSS_SLICE_H
#define TROIKA_OPT_ACROSS_SLICE_H

#include "ir/ir.h"

/* The `slice` and `finish` kernels have these parameters after those of the original kernel. The
 * last is a pointer to the partial results of reductions, and the others are i64. */
enum {
    SLICE_FIRST, /* the slice's first iteration and its end, counted from the loop's start */
    SLICE_END,
    SLICE_NUMBER, /* the number of this slice; for `finish`, how many slices there were */
    SLICE_PARTIALS,
    SLICE_PARAMS
};

typedef struct Slicing {
    IrModule *slice;
    IrModule *finish;      /* combines the slices' reductions; NULL if there is nothing to do */
    int64_t partial_bytes; /* the size of the partial results that one slice leaves */
    IrVars params;
    const IrNode *trips; /* the loop's length, in terms of `params` */
} Slicing;

/* The kernel must be in canonical form. Returns NULL, or why it cannot be sliced. */
const char *slice_kernel(Arena *arena, const IrModule *module, Slicing *out);

/* The number of iterations of the whole loop, for a launch with these arguments. */
int64_t slice_trips(const Slicing *s, const IrArg *args);

#endif
