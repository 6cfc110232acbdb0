/* The passes that bring code from any front end into the canonical form that the analyses expect:
 * no calls, counted loops with i64 counters, variables in their smallest scopes, and addresses as
 * polynomials. Each pass keeps the meaning on any device. */
#ifndef TROIKA_OPT_CANONICAL_CANONICAL_H
#define TROIKA_OPT_CANONICAL_CANONICAL_H

#include "ir/build.h"

/* Inlines every call that is not recursive, and drops the functions that are no longer called.
 * Fails, with nothing changed, if the kernel would be too large. */
bool opt_inline(IrBuilder *b, Error *err);

/* Replaces the geometry operations, which ask for the index or the number of groups or items, by
 * the counters and sizes of the enclosing group and item loops. The first fails if a recursive
 * function has such an operation or loop, or a barrier. The second handles one body and checks
 * nothing. */
bool opt_resolve_geometry(IrBuilder *b, Error *err);
void opt_resolve_geometry_in(IrBuilder *b, IrNode *body);

/* Simplifies expressions, substitutes cheap lets into their uses, and removes dead code and
 * branches whose conditions are known. */
void opt_tidy(IrBuilder *b, IrNode *body);

/* Splits a variable that is reused for unrelated values into several, and declares each in the
 * smallest scope that it needs. */
void opt_localise(IrBuilder *b, IrNode *body);

/* Turns exits that only skip the rest of a block into ifs. */
void opt_structure_exits(IrBuilder *b, IrNode *body);

/* Turns general loops that step a counter towards a limit into counted loops, and makes every
 * counter an i64. This and the next three return whether they changed anything. */
bool opt_raise_loops(IrBuilder *b, IrNode *body);

/* If the statement is a counted loop whose counter is not an i64, gives it one that is. */
bool opt_widen_counter(IrBuilder *b, IrNode *statement);

/* Gives every counted loop bounds that can be added and subtracted without overflow
 * (range_is_moderate), which later passes rely on. */
bool opt_moderate_bounds(IrBuilder *b, IrNode *body);

/* Turns arrays and structs that are only accessed at constant offsets into variables. */
bool opt_scalarise(IrBuilder *b, IrNode *body);

/* Runs the passes above, except inlining and resolving the geometry, until nothing changes. */
void opt_canonicalise(IrBuilder *b, IrNode *body);

#endif
