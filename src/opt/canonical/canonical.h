/* The passes that bring code of any origin into the one form that analysis understands. Each keeps
 * the meaning on any device, and says whether it changed anything. */
#ifndef TROIKA_OPT_CANONICAL_CANONICAL_H
#define TROIKA_OPT_CANONICAL_CANONICAL_H

#include "ir/build.h"

/* Inlines every call that is not recursive, and drops the functions that are no longer called.
 * Fails, with nothing changed, if the kernel would be too large. */
bool opt_inline(IrBuilder *b, Error *err);

/* Replaces the geometry operations by the counters and sizes of the loops that they mean. */
bool opt_resolve_geometry(IrBuilder *b, Error *err);
void opt_resolve_geometry_in(IrBuilder *b, IrNode *body);

/* Simplifies expressions, substitutes cheap lets, and removes what is dead or decided. */
void opt_tidy(IrBuilder *b, IrNode *body);

/* Gives each value of a reused variable a variable of its own, in the smallest scope. */
void opt_localise(IrBuilder *b, IrNode *body);

/* Turns exits that only skip the rest of a block into ifs. */
void opt_structure_exits(IrBuilder *b, IrNode *body);

/* Turns loops that count into counted loops, and makes every counter an i64. */
bool opt_raise_loops(IrBuilder *b, IrNode *body);

/* Gives the statement an i64 counter, if it is a counted loop with another. */
bool opt_widen_counter(IrBuilder *b, IrNode *statement);

/* Gives every counted loop moderate bounds (see range.h), which later passes rely on. */
bool opt_moderate_bounds(IrBuilder *b, IrNode *body);

/* Turns arrays and structs that are only accessed at constant offsets into variables. */
bool opt_scalarise(IrBuilder *b, IrNode *body);

/* All but the first two, until nothing changes. */
void opt_canonicalise(IrBuilder *b, IrNode *body);

#endif
