/* The footprint of a launch: which bytes it may read and write through each pointer parameter,
 * given the values of its integer arguments. */
#ifndef TROIKA_OPT_ACROSS_FOOTPRINT_H
#define TROIKA_OPT_ACROSS_FOOTPRINT_H

#include "opt/analysis/range.h"

/* Each range has the offsets of the first and the last byte from the pointer. It is RANGE_ANY if
 * they are not known, and RANGE_NONE if there is no such access. */
typedef struct Footprint {
    Range reads, writes;
} Footprint;

/* Fills `out` with one footprint for each parameter of the module's kernel, which must be in
 * canonical form. This overwrites the facts of the module's variables, so pass a copy of the
 * module. */
void footprint_of(IrModule *module, const IrArg *args, Footprint *out);

#endif
