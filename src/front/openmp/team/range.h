/* One loop in OpenMP's canonical form, as a range that the IR can count through. */
#ifndef TROIKA_FRONT_OPENMP_TEAM_RANGE_H
#define TROIKA_FRONT_OPENMP_TEAM_RANGE_H

#include "front/openmp/team/team.h"

/* A loop that counts up by one uses its counter's values as the index, perhaps in a wider type. Any
 * other loop is indexed by its trip number from 0, as an i64. */
typedef struct Range {
    IrType type; /* of the counter */
    IrNode *first, *end;
    IrNode *shift;        /* NULL, or how far the counter is ahead of an index of the first kind */
    IrNode *start, *step; /* for the second kind: the counter is start + index * step */
    IrNode *is_moderate;  /* NULL, or whether that sum cannot overflow an i64 */
} Range;

/* With `is_reused` the nodes of the result are cheap to clone. */
Range range_of_loop(Lower *l, const Construct *c, int level, bool is_reused);

/* Conversions among the counter, the index and the trip number, which is an i64. They clone what
 * they use of the range, and take their last argument. */
IrNode *range_counter(Lower *l, const Range *range, IrNode *index);
IrNode *range_trip(Lower *l, const Range *range, IrNode *index);
IrNode *range_index(Lower *l, const Range *range, IrNode *trip);

/* The index after the last one, which is the first if there are no trips. */
IrNode *range_past(Lower *l, const Range *range);

#endif
