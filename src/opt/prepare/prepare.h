/* Improvements that every device wants, and that need no sizes chosen. Afterwards the many ways of
 * writing one computation look alike to the recipes. */
#ifndef TROIKA_OPT_PREPARE_PREPARE_H
#define TROIKA_OPT_PREPARE_PREPARE_H

#include "opt/pass.h"

/* Makes plain parallel loops of a grid whose items have nothing to do with each other. */
bool prepare_grids(Opt *o);

/* Takes flat loops apart into rows and columns, and turns conditions on counters into bounds. */
bool prepare_iteration_spaces(Opt *o);

/* Unrolls inner loops of a few iterations, such as a filter's window, and those that keep a small
 * array out of registers. */
bool prepare_unroll_short_loops(Opt *o);

/* Takes the plain form of a scheduled loop where that is proved to do the same. */
bool prepare_alternatives(Opt *o);

/* Moves loads out of a loop that skips one of its iterations. */
bool prepare_invariants(Opt *o);

/* Keeps an element that a loop accumulates into in a variable. */
bool prepare_accumulators(Opt *o);

/* Finds reductions and independent loops that the user did not mark. */
bool prepare_parallel_loops(Opt *o);

/* Brings a product that is written row by row into the form with its sum innermost. */
bool prepare_contractions(Opt *o);

/* Brings products over triangles into rectangular nests. */
bool prepare_triangles(Opt *o);

#endif
