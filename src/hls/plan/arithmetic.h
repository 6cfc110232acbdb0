/* Turns the IR's operators into nodes: plain logic where that is cheap, and otherwise a pipelined
 * unit. */
#ifndef TROIKA_HLS_PLAN_ARITHMETIC_H
#define TROIKA_HLS_PLAN_ARITHMETIC_H

#include "hls/plan/graph.h"

/* Lowers one vector lane of a unary or binary operator, a cast, or a math call that has a unit. */
HwNode *hw_apply(HwGraph *g, const IrNode *operation, HwNode *const *operands);

HwNode *hw_multiply(HwGraph *g, HwType type, HwNode *a, HwNode *b);
HwNode *hw_divide(HwGraph *g, IrOp div_or_rem, HwType type, HwNode *a, HwNode *b);

#endif
