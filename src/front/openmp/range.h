/* One loop in OpenMP's canonical form, as a range that the IR can count through. */
#ifndef TROIKA_FRONT_OPENMP_RANGE_H
#define TROIKA_FRONT_OPENMP_RANGE_H

#include "front/openmp/team.h"

typedef struct Header {
    Decl *counter;
    Node *first, *bound;
    int comparison; /* with the counter on the left */
    Node *step;     /* NULL for ++ and -- */
    bool subtracts, rises;
} Header;

/* Returns NULL, or what the loop must do to be in that form. */
const char *range_read_header(Header *h, Node *loop);

bool range_is_inclusive(const Header *h); /* of its bound */

/* Whether the step after the last trip might take the counter out of its type. */
bool range_may_overflow(Unit *unit, const Header *h);

/* A loop that rises by one is indexed by its counter's values, perhaps in a wider type. Any other
 * counts its trips from 0, as an i64. */
typedef struct Range {
    Decl *counter;
    IrNode *first, *end;
    IrNode *shift;        /* NULL, or what the counter is ahead of such an index */
    IrNode *start, *step; /* of any other: the counter is start + index * step */
    IrNode *is_moderate;  /* NULL, or whether that sum cannot overflow an i64 */
} Range;

/* With `is_reused` the nodes of the result are cheap to clone. */
Range range_of_loop(Lower *l, Node *loop, bool is_reused);

/* Whether the loop's bounds or step use the variable. */
bool range_depends_on(const Node *loop, const Decl *variable);

/* These clone what they use of the range, and take their last argument. Trips are i64. */
Value range_counter(Lower *l, const Range *range, IrNode *index);
IrNode *range_trip(Lower *l, const Range *range, IrNode *index);
IrNode *range_index(Lower *l, const Range *range, IrNode *trip);

/* The index after the last one, which is the first if there are no trips. */
IrNode *range_past(Lower *l, const Range *range);

#endif
