/* Recognises the code that gcc 12 or 13 miscompiles, so that it can be steered past each fault. */
#ifndef TROIKA_EMIT_GCC_FAULTS_H
#define TROIKA_EMIT_GCC_FAULTS_H

#include "ir/ir.h"

/* Whether gcc must be kept from vectorising this loop of the module. */
bool gcc_misvectorises(Arena *arena, const IrModule *module, const IrNode *loop);

/* When gcc has vectorised a block, it drops the rounding of (double)(float)x there. */
bool gcc_may_drop_rounding(const IrModule *module);

/* gcc makes -x of 0.0 - x if x cannot be -0.0, which is wrong where x is 0. The zero may be one
 * that only gcc finds, by folding or unrolling. */
bool gcc_may_negate_zero(Arena *arena, const IrModule *module);

#endif
