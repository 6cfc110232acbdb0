/* before: group for g { item for t in 0..n { if (c) { A; barrier; B } } }
 * after:  group for g { item for 0..1 { if (c) { for t in 0..n { A }; for t in 0..n { B } } } }
 *
 * PoCL's CPU driver turns barriers into loops over the items, as troika does. But if a barrier may
 * be skipped, version 3.1 can abort, or send all items down the path that the first one takes. So
 * troika makes those loops itself for such a kernel. */
#include "opt/adapt/opencl.h"

#include "opt/canonical/canonical.h"
#include "opt/lower/lower.h"

static bool may_skip_barrier(IrNode *s)
{
    if (!ir_find(s, IR_BARRIER)) return false;
    if (s->op == IR_IF || s->op == IR_LOOP || (s->op == IR_BLOCK && s->var)) return true;
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid) && may_skip_barrier(*kid)) return true;
    return false;
}

bool opencl_may_skip_barriers(IrNode *items)
{
    return may_skip_barrier(items) || (ir_find(items, IR_BARRIER) && ir_find(items, IR_TRAP));
}

bool opencl_serialise_items(IrBuilder *b, IrNode *items, const IrLimits *limits, Error *err)
{
    b->place = items->place;
    IrFunc code = {.body = EDIT_BLOCK(b, edit_take(b, items))};
    if (!lower_items_to_loops(&(Opt){b->module->arena, b, &code, limits, .err = err})) return false;
    *items = *edit_counted(b, IR_ITEM, "only", ir_i64(b, 1));
    items->kids.at[2] = code.body;
    opt_tidy(b, code.body);
    return true;
}
