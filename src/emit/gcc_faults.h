/* Recognises the code that gcc 12 or 13 miscompiles, so that troika can work around each fault. */
#ifndef TROIKA_EMIT_GCC_FAULTS_H
#define TROIKA_EMIT_GCC_FAULTS_H

#include "ir/ir.h"

/* Whether gcc must be kept from vectorising this loop of the module. */
bool gcc_misvectorises(Arena *arena, const IrModule *module, const IrNode *loop);

/* In a block that it has vectorised, gcc simplifies (double)(float)x to x, and so loses the
 * rounding. */
bool gcc_may_drop_rounding(const IrModule *module);

/* gcc turns 0.0 - x into -x if x cannot be -0.0, which gives the wrong sign when x is 0.0. The zero
 * may not be visible in the source, since gcc can find one by folding or unrolling. */
bool gcc_may_negate_zero(Arena *arena, const IrModule *module);

#endif
