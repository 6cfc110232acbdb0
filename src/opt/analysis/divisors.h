/* A GPU divides by zero without a word, and testing each divisor there would slow every kernel. So
 * the host works out those that a launch's arguments decide, and only a launch that has a zero
 * among them gets a kernel with tests. That stops only if it does reach the division. */
#ifndef TROIKA_OPT_ANALYSIS_DIVISORS_H
#define TROIKA_OPT_ANALYSIS_DIVISORS_H

#include "ir/ir.h"

typedef struct Divisors Divisors;

/* Borrows the module. NULL if its arguments decide no divisor. */
Divisors *divisors_find(Arena *arena, const IrModule *linked);

bool divisors_include_zero(const Divisors *divisors, const IrArg *args);

/* A copy that traps before each such division by zero. */
IrModule *divisors_tested(Arena *arena, const IrModule *linked);

#endif
