/* The bytes that one launch may read and write behind each pointer, for its own arguments. */
#ifndef TROIKA_OPT_ACROSS_FOOTPRINT_H
#define TROIKA_OPT_ACROSS_FOOTPRINT_H

#include "opt/analysis/range.h"

/* Offsets of the first and the last byte from the pointer. RANGE_ANY if they are not known. */
typedef struct Footprint {
    Range reads, writes;
} Footprint;

#define RANGE_NONE ((Range){INT64_MAX, INT64_MIN})

static inline bool range_is_none(Range range)
{
    return range.least > range.most;
}

static inline Range range_hull(Range a, Range b)
{
    return (Range){min64(a.least, b.least), max64(a.most, b.most)};
}

static inline Range range_meet(Range a, Range b)
{
    Range both = {max64(a.least, b.least), min64(a.most, b.most)};
    return range_is_none(both) ? RANGE_NONE : both;
}

/* Fills one for each parameter of the module's kernel, which must be in canonical form. It uses the
 * facts of the module's variables as scratch space, so the module should be a copy. */
void footprint_of(IrModule *module, const IrArg *args, Footprint *out);

#endif
