/* The bytes that one launch may read and write behind each pointer, for its own arguments. */
#ifndef TROIKA_OPT_ACROSS_FOOTPRINT_H
#define TROIKA_OPT_ACROSS_FOOTPRINT_H

#include "opt/analysis/range.h"

/* Offsets of the first and the last byte from the pointer. RANGE_ANY if they are not known. */
typedef struct Footprint {
    Range reads, writes;
} Footprint;

/* Fills one for each parameter of the module's kernel, which must be in canonical form. It uses the
 * facts of the module's variables as scratch space, so the module should be a copy. */
void footprint_of(IrModule *module, const IrArg *args, Footprint *out);

#endif
