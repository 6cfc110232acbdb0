/* Dependence analysis: can two iterations touch the same memory, with one of them writing?
 *
 * A pair of accesses is tested in stages, cheapest first:
 *
 *   1. The range test: the bytes that the two can reach in the whole nest do not overlap.
 *   2. The distance test: the two have the same strides, so the distance can be worked out.
 *   3. An integer program for isl, which also knows of triangular loops, conditions and flattened
 *      subscripts (dependence_solver.c).
 *
 * The optimiser's questions go through all three. The FPGA's planner stops after the second, since
 * it wants distances, and wants them for every pair of accesses in an unrolled loop body. */
#ifndef TROIKA_OPT_ANALYSIS_DEPENDENCE_H
#define TROIKA_OPT_ANALYSIS_DEPENDENCE_H

#include "opt/analysis/affine.h"
#include "opt/pass.h"

/* ---- One pair of accesses ---- */

/* When one access may touch bytes that another has touched, within one run of their nest. */
typedef struct Dependence {
    /* The two have the same strides, so that with equal counters the second lies `gap_bytes` after
     * the first. If this is false, a distance of 1 only means that nothing is known. */
    bool is_uniform;
    int64_t gap_bytes;

    bool in_same_iteration; /* of all the loops that are around both */

    /* For each loop around both: the fewest of its iterations from the first access to a second
     * one that overlaps it, while the loops further out stand still. 0 means that there is none. */
    int64_t distance[AFFINE_MAX_LOOPS];
} Dependence;

/* Runs the first two stages on accesses with the same outermost loop. The caller decides whether
 * either of them writes, and whether different bases may alias: here they are assumed to. */
Dependence depend_distances(Arena *arena, const AffineAccess *first, const AffineAccess *second);

/* ---- Loops of the kernel that is being optimised ----
 *
 * These answer true whenever they cannot tell. All but depend_may_meet then leave the reason in
 * o->obstacle. */

typedef enum Relation {
    SAME_ITERATION,
    EARLIER_ITERATION,
    LATER_ITERATION,
    ANY_ITERATION
} Relation;

/* One entry of a direction vector: the first execution's iteration of the loop, relative to the
 * second's. */
typedef struct Direction {
    IrNode *loop;
    Relation relation;
} Direction;

/* Whether there may be a dependence with this direction vector between two executions of the body
 * of its last loop. The loops are given outermost first. Both executions are in the same iteration
 * of any loop around the first one. */
bool depend_possible(Opt *o, const Direction *directions, int count);

/* Whether some iteration of the loop may depend on another, its reductions aside. */
bool depend_carried(Opt *o, IrNode *loop);

/* Whether one part of the loop's body may touch memory that another part touches in a later
 * iteration, with one of them writing. */
bool depend_between(Opt *o, IrNode *loop, IrNode *earlier, IrNode *later);

/* Whether two accesses within the loop may ever touch the same memory during one run of it. */
bool depend_may_meet(Opt *o, IrNode *loop, const IrNode *access, const IrNode *other);

/* Frees the solver, if any question has needed it. */
void depend_close(Opt *o);

#endif
