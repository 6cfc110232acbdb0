/* Delinearisation: recovers the subscripts of a multi-dimensional array from a flat offset.
 *
 * With the strides 4 and 4 * n, the offset 4 * ((i + 1) * n + j) becomes [i + 1][j]. The parts
 * always add up to the offset again. Nothing here checks that a subscript stays within its
 * dimension, so a caller that compares accesses subscript by subscript must prove that itself. */
#ifndef TROIKA_OPT_ANALYSIS_DELINEARISE_H
#define TROIKA_OPT_ANALYSIS_DELINEARISE_H

#include "opt/analysis/polynomial.h"

enum { MAX_DIMENSIONS = 6 };

typedef struct ArrayDimension {
    Poly stride; /* in bytes; positive if it is a constant */

    /* For a constant stride: how far below zero the constant that is left for the inner dimensions
     * may lie. With 0 the constant is rounded down. With half a row it goes to the nearest row, so
     * that i * 100 + j - 1 is [i][j - 1] and not [i - 1][j + 99]. */
    int64_t slack_bytes;
} ArrayDimension;

typedef struct ArrayShape {
    int rank;
    ArrayDimension dimensions[MAX_DIMENSIONS]; /* innermost first */
} ArrayShape;

/* The offset is `rest` plus the sum of each subscript times the stride of its dimension. */
typedef struct Subscripts {
    Poly at[MAX_DIMENSIONS]; /* innermost first */
    Poly rest;               /* what no stride divides, such as the offset of a struct's member */
} Subscripts;

/* Each term of the offset goes to the outermost dimension whose stride divides it. If the
 * arithmetic overflows, `rest` is too_big. */
Subscripts delinearise(Arena *arena, Poly offset, const ArrayShape *shape);

/* Guesses the shape of an array of `element_bytes` from the offsets at which a loop accesses it.
 * Whatever invariant product multiplies a value that changes in the loop is taken to be a stride.
 * Returns false unless each stride divides the next, as in 1, n, n * m. */
bool delinearise_find_shape(Arena *arena, const IrNode *loop, const Poly *offsets, int count,
                            int element_bytes, ArrayShape *shape);

/* The number of elements along any dimension but the outermost, for a shape that was found so. */
Poly delinearise_extent(Arena *arena, const ArrayShape *shape, int dimension);

#endif
