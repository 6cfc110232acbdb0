/* Finds the integers that a kernel uses as sizes or offsets. Only those are worth specialising a
 * variant for. A seed or a threshold would gain nothing, and would make each run of the program
 * compile again. */
#ifndef TROIKA_OPT_ANALYSIS_SIZE_VARIABLES_H
#define TROIKA_OPT_ANALYSIS_SIZE_VARIABLES_H

#include "ir/build.h"

/* Returns a flag for each variable, by id. A wrong answer costs speed or a compilation, but never
 * changes a result. */
const bool *size_variables_find(Arena *arena, const IrModule *linked);

/* Likewise for the numbers of teams and threads, where it matters only whether they exceed 1. */
const bool *size_variables_find_counts(Arena *arena, const IrModule *linked);

#endif
