/* Defines what each operator computes. The interpreter, constant folding and guards all use
 * this. */
#ifndef TROIKA_IR_EVAL_H
#define TROIKA_IR_EVAL_H

#include "ir/ir.h"

/* Computes one lane of a unary or binary operator, a cast, a select, a math call or an index, from
 * the same lane of its operands. Fails only for an integer division by zero or one that
 * overflows. */
bool ir_apply(const IrNode *node, const IrValue *operands, IrValue *result);

/* Supplies the value of an IR_VAR, or of an IR_LOAD from `address`; false if it has none. */
typedef bool IrLeafValue(void *context, const IrNode *leaf, uint64_t address, IrValue *value);

/* Evaluates a whole scalar expression. Fails where ir_apply or `leaf` does, on vectors, and on the
 * ids and counts of groups and items. */
bool ir_evaluate(const IrNode *expr, IrLeafValue *leaf, void *context, IrValue *result);

#endif
