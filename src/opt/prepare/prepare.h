/* The passes that run before scheduling. They make improvements that need no tile sizes or other
 * tuning, so that the many ways of writing one computation look alike to the recipes. */
#ifndef TROIKA_OPT_PREPARE_PREPARE_H
#define TROIKA_OPT_PREPARE_PREPARE_H

#include "opt/pass.h"

/* Turns a grid of groups and items into plain parallel loops, if its items do not cooperate. */
bool prepare_grids(Opt *o);

/* Splits flattened loops into rows and columns, and turns conditions on counters into loop
 * bounds. */
bool prepare_iteration_spaces(Opt *o);

/* Unrolls inner loops of a few iterations, such as those over a filter's taps, and the loops whose
 * counters keep a small array out of registers. */
bool prepare_unroll_short_loops(Opt *o);

/* A loop with an OpenMP schedule comes in a plain and a scheduled form. This chooses the plain form
 * if that is proved to give the same result, and the scheduled form otherwise. */
bool prepare_alternatives(Opt *o);

/* Hoists invariant loads out of a loop that skips at most one of its iterations. */
bool prepare_invariants(Opt *o);

/* Keeps an array element that a loop accumulates into in a variable while the loop runs. */
bool prepare_accumulators(Opt *o);

/* Finds reductions and independent loops that the user did not mark. */
bool prepare_parallel_loops(Opt *o);

/* Moves the sum of a matrix product, or of a nest like one, innermost. */
bool prepare_contractions(Opt *o);

/* Turns products over triangular ranges into rectangular nests, which can be tiled. */
bool prepare_triangles(Opt *o);

#endif
