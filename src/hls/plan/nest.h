/* The loops that can run as one pipeline, their accesses, and the dependences between those. */
#ifndef TROIKA_HLS_PLAN_NEST_H
#define TROIKA_HLS_PLAN_NEST_H

#include "hls/plan/memories.h"
#include "hls/plan/rotate.h"
#include "opt/analysis/affine.h"

/* Where a statement stands in its loop's body, relative to the next loop of the nest. */
typedef enum HwSide { HW_BEFORE, HW_INNERMOST, HW_AFTER } HwSide;

/* A load, a store or an atomic of the source. */
typedef struct HwSite {
    const IrNode *node;
    HwReach reach;
    int loop; /* the innermost one around it */
    HwSide side;
    bool is_conditional;

    /* Here is_affine also promises that the base, origin and strides can be computed before the
     * nest. */
    AffineAccess address;
} HwSite;

/* Each loop's body holds the next, and the bounds of all are fixed before the first begins. */
typedef struct HwNest {
    int depth;
    IrNode *loops[HW_MAX_LOOPS];
    bool runs_to_end;           /* the loops are counted, and no exit leaves them */
    const HwRotation *rotation; /* of which its one loop is the rotating form, or NULL */
    LIST(HwSite) sites;
    struct HwDependence *dependences;
} HwNest;

/* How one site may touch bytes that another has touched, if either of them writes. */
typedef struct HwDependence {
    bool at_once;     /* in the same iteration of the loops around both */
    int64_t distance; /* or at least this many iterations of the flattened nest later; 0 if never */
} HwDependence;

/* False if the loop holds others that cannot be flattened into it. */
bool hw_find_nest(Arena *arena, HwPointers *pointers, IrNode *loop, HwNest *nest);

/* NULL if the node is not one of the nest's. */
const HwSite *hw_site_of(const HwNest *nest, const IrNode *node);
HwDependence hw_dependence(const HwNest *nest, const HwSite *earlier, const HwSite *later);
bool hw_nest_writes(const HwNest *nest, const HwMemory *memory);

/* Whether it is a loop whose iterations may be mixed with each other in any way. */
bool hw_loop_is_independent(IrNode *statement);

#endif
