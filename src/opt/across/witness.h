/* Looks for a witness for each pointer of a launch: one access that the launch is sure to make
 * through it.
 *
 * A program may pass a pointer that it has shifted out of its array, and index back in. All
 * accesses through a pointer go to one allocation. So a single access that falls inside the
 * allocation that the pointer points at proves that the pointer has not been shifted.
 *
 * The search follows a few single threads through the unoptimised kernel. It takes microseconds,
 * whereas a footprint needs the optimiser, and its answer holds for whole ranges of arguments. */
#ifndef TROIKA_OPT_ACROSS_WITNESS_H
#define TROIKA_OPT_ACROSS_WITNESS_H

#include "opt/analysis/range.h"

/* In order from the least informative to the most. */
typedef enum WitnessKind {
    WITNESS_UNUSED,  /* no thread goes through the pointer */
    WITNESS_MISSING, /* no access is certain, but threads that were not followed may make one */
    WITNESS_OUTSIDE, /* an access is certain, and is outside the given offsets */
    WITNESS_INSIDE   /* an access is certain, and is inside them */
} WitnessKind;

typedef struct Witness {
    WitnessKind kind;
    int64_t most_offset; /* the largest offset in bytes that the access inside can have */
} Witness;

/* `given` and `out` have an entry for each parameter. For an integer, `given` has the values that
 * it may take. For a pointer it has the offsets that count as inside, or an empty range if no
 * witness is wanted. Memory is not read: a loaded integer is taken to be 0 or 1, and both sides of
 * a branch on one count as taken. */
void witnesses_find(const IrModule *linked, const Range *given, Witness *out);

#endif
