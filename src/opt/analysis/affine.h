/* A memory access in a loop nest, with its address as an affine function of the loop counters. */
#ifndef TROIKA_OPT_ANALYSIS_AFFINE_H
#define TROIKA_OPT_ANALYSIS_AFFINE_H

#include "opt/analysis/polynomial.h"

enum { AFFINE_MAX_LOOPS = 6 };

typedef struct AffineAccess {
    int size_bytes;
    int depth;
    const IrNode *loops[AFFINE_MAX_LOOPS]; /* the loops around the access, outermost first */
    int64_t most_trips[AFFINE_MAX_LOOPS];  /* of each of those loops; at least 1 */

    /* The remaining fields mean something only if this is true. The address is then
     *
     *     base + origin + the sum of strides[d] * (the counter of loop d - start[d])
     *
     * where start[d] is the loop's first value if that is a constant, and otherwise 0. No part but
     * the counters changes while the outermost loop runs. Strides beyond `depth` are 0. */
    bool is_affine;
    const IrNode *base;
    Poly origin, strides[AFFINE_MAX_LOOPS];
    Range reach; /* the first and last byte, from `base`, that the whole nest may access */
} AffineAccess;

/* Describes an access of `size_bytes` through `pointer`, inside at least one loop. Only the first
 * AFFINE_MAX_LOOPS loops are looked at, so an address that depends on a deeper one is not affine.
 * An array that is declared inside the nest counts as the same array in every iteration. */
AffineAccess affine_access(Arena *arena, const IrNode *pointer, int size_bytes, IrNodes loops);

/* Whether both are affine, have one base, and are moved by the same loops by the same strides. */
bool affine_same_strides(Arena *arena, const AffineAccess *a, const AffineAccess *b);

/* The fewest and the most iterations of a loop. An empty loop is counted as having one. */
Range affine_trips(Arena *arena, const IrNode *loop);

#endif
