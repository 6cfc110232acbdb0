/* Follows single threads of a kernel as it was written, to find one access that a launch really
 * makes through each pointer. All accesses through a pointer are to one allocation, so one that
 * falls in the pointer's own shows that it has not been shifted. This takes microseconds, where a
 * footprint needs the optimiser, and an answer holds for whole ranges of arguments. */
#ifndef TROIKA_OPT_ACROSS_WITNESS_H
#define TROIKA_OPT_ACROSS_WITNESS_H

#include "opt/analysis/range.h"

/* From the least telling to the most. */
typedef enum WitnessKind {
    WITNESS_UNUSED,  /* no thread goes through the pointer */
    WITNESS_MISSING, /* others than those that were followed may */
    WITNESS_OUTSIDE,
    WITNESS_INSIDE
} WitnessKind;

typedef struct Witness {
    WitnessKind kind;
    int64_t most_offset; /* in bytes, of the access inside */
} Witness;

/* `given` has the values of each integer parameter. For a pointer it has the offsets that count as
 * inside, or an empty range if no witness is wanted. Memory is not read: an integer from there
 * counts as 0 or 1, and a test of one may go either way. */
void witnesses_find(const IrModule *linked, const Range *given, Witness *out);

#endif
