/* The atomic functions of OpenCL and CUDA. Each returns the old value. */
#include "front/grid/grid.h"

#include <string.h>

typedef enum Form { APPLY, STEP, EXCHANGE, SWAP_IF_EQUAL, WRAP } Form;

static const struct Row {
    const char *name;
    Form form;
    IrOp op;
    int operands;
} rows[] = {
    {"add", APPLY, IR_ADD, 1},
    {"sub", APPLY, IR_SUB, 1},
    {"min", APPLY, IR_MIN, 1},
    {"max", APPLY, IR_MAX, 1},
    {"and", APPLY, IR_AND, 1},
    {"or", APPLY, IR_OR, 1},
    {"xor", APPLY, IR_XOR, 1},
    {"inc", STEP, IR_ADD, 0},
    {"dec", STEP, IR_SUB, 0},
    {"wrap_inc", WRAP, IR_ADD, 1},
    {"wrap_dec", WRAP, IR_SUB, 1},
    {"xchg", EXCHANGE, IR_SET, 1},
    {"cmpxchg", SWAP_IF_EQUAL, IR_SET, 2},
};

static IrNode *updated(Lower *l, const struct Row *row, IrVar *old, IrNode *const *operands)
{
    IrBuilder *b = l->b;
    if (row->form == APPLY) return ir_binary(b, row->op, ir_use(b, old), operands[0]);
    if (row->form == EXCHANGE) return operands[0];
    if (row->form == SWAP_IF_EQUAL)
        return ir_select(b, ir_binary(b, IR_EQ, ir_use(b, old), operands[0]), operands[1],
                         ir_use(b, old));
    IrNode *stepped = ir_binary(b, row->op, ir_use(b, old), ir_number(b, old->type, 1));
    if (row->form == STEP) return stepped;
    if (row->op == IR_ADD)
        return ir_select(b, ir_binary(b, IR_LT, ir_use(b, old), operands[0]), stepped,
                         ir_number(b, old->type, 0));
    /* 0 - 1 wraps to the maximum, so this gives the limit. */
    return ir_binary(b, IR_MIN, stepped, operands[0]);
}

bool grid_atomic(Lower *l, const char *operation, Call *call, int first, Sign sign)
{
    const struct Row *row = rows;
    while (row < rows + COUNT_OF(rows) && strcmp(row->name, operation) != 0) row++;
    if (row == rows + COUNT_OF(rows) || call->count != first + 1 + row->operands) return false;
    IrNode *address = lower_pin(l, "address", call_argument(l, call, first, SIGN_EITHER));
    IrType type = import_part_types(l, LLVMTypeOf(call->instruction)).at->type;
    if (ir_is_integer(type)) type = lower_integer_type(ir_size_bytes(type), sign != SIGN_UNSIGNED);
    IrVar *old = ir_var_new(l->b, "old", IR_VAR_FIXED, type);
    IrNode *operands[2] = {0};
    for (int i = 0; i < row->operands; i++)
        operands[i] = lower_pin(l, "operand",
                                lower_cast(l, type, call_argument(l, call, first + 1 + i, sign)));

    /* Locks are built from these two, so they also act as fences. */
    bool is_ordered = row->form == EXCHANGE || row->form == SWAP_IF_EQUAL;
    lower_atomic(l, address, old, updated(l, row, old, operands), is_ordered);
    call_returns(l, call, ir_use(l->b, old));
    return true;
}
