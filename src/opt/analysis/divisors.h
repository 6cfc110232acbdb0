/* A GPU does not report an integer division by zero, and testing every divisor there would slow
 * every kernel. So the host evaluates the divisors that depend only on a launch's arguments. Only a
 * launch with a zero among those gets a kernel with tests, which traps if it really reaches the
 * division. */
#ifndef TROIKA_OPT_ANALYSIS_DIVISORS_H
#define TROIKA_OPT_ANALYSIS_DIVISORS_H

#include "ir/ir.h"

typedef struct Divisors Divisors;

/* Borrows the module. Returns NULL if no divisor depends only on the kernel's arguments. */
Divisors *divisors_find(Arena *arena, const IrModule *linked);

bool divisors_include_zero(const Divisors *divisors, const IrArg *args);

/* A copy that traps before each such division by zero. */
IrModule *divisors_tested(Arena *arena, const IrModule *linked);

#endif
