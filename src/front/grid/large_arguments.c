/* Large struct arguments are passed in device memory, where all items share them. An item that may
 * change one needs its own copy. Copying is slow, so it is done only in that case. */
#include "front/grid/grid.h"
#include "ir/origins.h"
#include "ir/tree.h"

/* Whether the node, given a pointer into the argument, neither writes through it nor lets it escape
 * the analysis of pointer origins. */
static bool only_reads(IrPointsTo *points_to, const IrNode *node, const IrVar *argument)
{
    if (node->op == IR_LOAD || node->op == IR_PRINT || ir_is_comparison(node->op)) return true;
    if (node->op == IR_LET || node->op == IR_DECLARE || node->op == IR_SET)
        return ir_only_root(ir_origins_of_var(points_to, node->var)) == argument;
    return ir_only_root(ir_origins_of(points_to, node)) == argument;
}

static bool may_change(IrPointsTo *points_to, const IrNode *node, const IrVar *argument)
{
    LIST_FOR (kid, node->kids) {
        bool points_into = ir_only_root(ir_origins_of(points_to, *kid)) == argument;
        if ((points_into && !only_reads(points_to, node, argument)) ||
            may_change(points_to, *kid, argument))
            return true;
    }
    return false;
}

void grid_copy_if_changed(Lower *l, const IrFunc *kernel, IrNode *item, IrVar *address, CType *type)
{
    IrBuilder *b = l->b;
    if (!may_change(ir_points_to_in(b->module->arena, b->module, kernel), item, address)) return;
    IrType word = ctype_storage_element(l->unit, type);
    int64_t word_bytes = ir_size_bytes(word), count = type->size_bytes / word_bytes;
    IrVar *copy = ir_array_var_new(b, address->name, word, type->align_bytes);
    ir_rename(item, address, copy);

    IrVar *i = ir_var_new(b, "word", IR_VAR_FIXED, ir_type(IR_I64));
    IrNode *from = ir_index(b, ir_use(b, address), ir_use(b, i), word_bytes),
           *to = ir_index(b, ir_use(b, copy), ir_use(b, i), word_bytes);
    lower_prepend(l, item,
                  ir_for(b, IR_SEQUENTIAL, i, ir_i64(b, 0), ir_i64(b, count),
                         ir_store(b, to, ir_load(b, word, from))));
    lower_prepend(l, item, ir_statement(b, IR_ARRAY, copy, ir_i64(b, count)));
}
