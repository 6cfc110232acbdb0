/* Turns exits into structured control flow. A `continue` and an inlined `return` are exits from a
 * labelled block, and most of them only skip the rest of that block. Written as an if, such code
 * can be vectorised and pipelined.
 *
 * before: block L { if (c) { A; exit L }  B }
 * after:  block L { if (c) { A } else { B } } */
#include "opt/canonical/canonical.h"
#include "opt/edit.h"

static bool ends_with_exit(const IrNode *block, const IrVar *label)
{
    if (block->kids.count == 0) return false;
    const IrNode *last = ir_kid(block, block->kids.count - 1);
    if (last->op == IR_IF)
        return ends_with_exit(ir_kid(last, 1), label) && ends_with_exit(ir_kid(last, 2), label);
    return last->op == IR_EXIT && last->var == label;
}

/* If one arm of the if at `index` always exits to `label`, moves the rest of the block into the
 * other arm. */
static void absorb_rest(IrBuilder *b, IrNode *block, int index, const IrVar *label)
{
    IrNode *branch = ir_kid(block, index);
    for (int arm = 1; arm <= 2; arm++) {
        if (!ends_with_exit(ir_kid(branch, arm), label)) continue;
        for (int i = index + 1; i < block->kids.count; i++)
            ir_append(b, ir_kid(branch, 3 - arm), ir_kid(block, i));
        block->kids.count = index + 1;
        return;
    }
}

/* Removes exits to `label` from a block whose end leads to the same place as those exits do. */
static void structure_tail(IrBuilder *b, IrNode *block, const IrVar *label)
{
    for (int i = 0; i < block->kids.count; i++) {
        IrNode *s = ir_kid(block, i);
        if (s->op == IR_IF) absorb_rest(b, block, i, label);
        if (s->op == IR_EXIT && s->var == label) block->kids.count = i;
    }
    if (block->kids.count == 0) return;
    IrNode *last = ir_kid(block, block->kids.count - 1);
    if (last->op == IR_BLOCK) structure_tail(b, last, label);
    if (last->op == IR_IF) {
        structure_tail(b, ir_kid(last, 1), label);
        structure_tail(b, ir_kid(last, 2), label);
    }
}

void opt_structure_exits(IrBuilder *b, IrNode *body)
{
    LIST_FOR (kid, body->kids)
        if (ir_is_statement(*kid)) opt_structure_exits(b, *kid);
    if (body->op == IR_BLOCK && body->var) structure_tail(b, body, body->var);
}
