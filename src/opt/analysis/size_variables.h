/* Which integers shape a kernel: its sizes and offsets. Only those are worth fixing in a variant. A
 * seed or a threshold would gain nothing, and would make each run of the program compile anew. */
#ifndef TROIKA_OPT_ANALYSIS_SIZE_VARIABLES_H
#define TROIKA_OPT_ANALYSIS_SIZE_VARIABLES_H

#include "ir/build.h"

/* By the id of each variable. A wrong answer costs speed or a compile, never a result. */
const bool *size_variables_find(Arena *arena, const IrModule *linked);

/* Likewise for the counts of teams and threads, of which it matters only whether they exceed 1. */
const bool *size_variables_find_counts(Arena *arena, const IrModule *linked);

#endif
