/* before: if (t == 3) trap "m"; barrier; B
 * after:  block trying { if (t == 3) { trapped[] = 1; exit trying } }
 *         barrier; let which = trapped[]; barrier; if (which == 1) trap "m"; barrier; B
 *
 * A trap ends its item. In OpenCL every item must reach every barrier, so code in which one item
 * may end alone breaks the barriers that follow, even in launches where no item traps. Instead the
 * item sets a shared flag to the trap's number and skips the rest of its statement, and then the
 * whole group traps together. */
#include "opt/lower/lower.h"

bool lower_traps_break_barriers(const Opt *o, IrNode *items)
{
    return !o->limits->has_exchanges && ir_find(items, IR_TRAP) && ir_find(items, IR_BARRIER);
}

static IrNode *set_flag(IrBuilder *b, IrVar *flag, int number)
{
    return ir_store(b, ir_use(b, flag), ir_number(b, flag->element, number));
}

static IrNode *barrier(IrBuilder *b)
{
    return ir_node(b, IR_BARRIER, ir_type(IR_VOID), NULL, 0);
}

/* The second barrier keeps a fast item from setting the flag again before a slow item has read
 * it. */
static void postpone_traps(IrBuilder *b, IrNode *statement, IrVar *flag)
{
    IrNodes traps = {0};
    ir_collect(b->module->arena, statement, IR_TRAP, &traps);
    b->place = statement->place;
    IrNode *trying = ir_block(b, ir_label_new(b, "trying"));
    IrNode *whole = EDIT_BLOCK(b, trying, barrier(b));
    IrNode *which = edit_bind(b, whole, "which", ir_load(b, flag->element, ir_use(b, flag)));
    ir_append(b, whole, barrier(b));
    for (int i = 0; i < traps.count; i++) {
        IrNode *is_this = edit_with(b, IR_EQ, ir_clone(b, which), i + 1);
        ir_append(b, whole, ir_if(b, is_this, edit_take(b, traps.at[i]), NULL));
        *traps.at[i] =
            *EDIT_BLOCK(b, set_flag(b, flag, i + 1), ir_statement(b, IR_EXIT, trying->var, NULL));
    }
    ir_append(b, trying, edit_take(b, statement));
    *statement = *whole;
}

/* Postpones the traps in a statement that all items reach, and returns whether there were any. If
 * the statement holds a barrier or an exit, all items take the same path through it. A trap
 * directly on that path is already taken by the whole group, and stays. */
static bool postpone_within(IrBuilder *b, IrNode *statement, IrVar *flag)
{
    if (statement->op == IR_TRAP || !ir_find(statement, IR_TRAP)) return false;
    if (!ir_find(statement, IR_BARRIER) && !effect_escapes(statement)) {
        postpone_traps(b, statement, flag);
        return true;
    }
    bool has_any = false;
    LIST_FOR (kid, statement->kids)
        if (ir_is_statement(*kid)) has_any |= postpone_within(b, *kid, flag);
    return has_any;
}

void lower_traps_together(Opt *o, IrNode *body, IrVar *item, IrNode *arrays)
{
    if (!lower_traps_break_barriers(o, body)) return;
    IrBuilder *b = o->b;
    opt_simplify(o, body);
    edit_flatten(o->arena, body);
    int last = body->kids.count - 1;
    while (last >= 0 && !ir_find(ir_kid(body, last), IR_BARRIER)) last--;

    IrVar *flag = ir_array_var_new(b, "trapped", ir_type(IR_I32), 4);
    bool has_any = false;
    for (int i = 0; i <= last; i++) has_any |= postpone_within(b, ir_kid(body, i), flag);
    if (!has_any) return;
    ir_append(b, arrays, ir_statement(b, IR_ARRAY, flag, ir_i64(b, 1)));
    IrNode *clear = ir_if(b, edit_with(b, IR_EQ, ir_use(b, item), 0), set_flag(b, flag, 0), NULL);
    edit_insert(b, body, 0, EDIT_BLOCK(b, clear, barrier(b)));
}
