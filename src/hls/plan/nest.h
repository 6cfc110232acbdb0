/* A loop nest that can be flattened into one pipeline, with its accesses and their dependences. */
#ifndef TROIKA_HLS_PLAN_NEST_H
#define TROIKA_HLS_PLAN_NEST_H

#include "hls/plan/memories.h"
#include "hls/plan/multithreading.h"
#include "opt/analysis/affine.h"

/* Whether a statement comes before or after the inner loop in its loop's body, or is in the
 * innermost loop. */
typedef enum HwSide { HW_BEFORE, HW_INNERMOST, HW_AFTER } HwSide;

/* A load, a store or an atomic of the source. */
typedef struct HwSite {
    const IrNode *node;
    HwReach reach; /* the memories that it may access */
    int loop;      /* the position in the nest of the innermost loop around it */
    HwSide side;
    bool is_conditional;

    /* Here is_affine also promises that the base, origin and strides can be computed before the
     * nest. */
    AffineAccess address;
} HwSite;

/* Each loop's body holds the next loop, and all their bounds are known before the outermost
 * begins. */
typedef struct HwNest {
    int depth;
    IrNode *loops[HW_MAX_LOOPS];
    bool runs_to_end;               /* the loops are counted, and no exit leaves them */
    const HwThreadedLoop *threaded; /* set if the nest is the multithreaded form of a loop */
    LIST(HwSite) sites;
    struct HwDependence *dependences; /* for each ordered pair of sites */
} HwNest;

/* When one site may touch bytes that another has touched, with at least one of them writing. */
typedef struct HwDependence {
    bool in_same_iteration; /* it may in the same iteration of the loops around both */

    /* The fewest iterations of the flattened nest after which it may, or 0 if it never does in a
     * later iteration. */
    int64_t distance;
} HwDependence;

/* Returns false if the loop contains others that cannot be flattened into it. */
bool hw_find_nest(Arena *arena, HwPointers *pointers, IrNode *loop, HwNest *nest);

/* Returns NULL if the node is not an access in the nest. */
const HwSite *hw_site_of(const HwNest *nest, const IrNode *node);
HwDependence hw_dependence(const HwNest *nest, const HwSite *earlier, const HwSite *later);
bool hw_nest_writes(const HwNest *nest, const HwMemory *memory);

/* Whether the statement is a loop whose iterations may be interleaved with each other in any
 * way. */
bool hw_loop_is_independent(IrNode *statement);

#endif
