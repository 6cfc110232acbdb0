/* Register promotion for an element that a sequential loop stores to in every iteration.
 *
 * before: for k { c[i] = c[i] + f(k) }
 * after:  array t[1]; t[0] = c[i]; for k { t[0] = t[0] + f(k) }; c[i] = t[0]
 *
 * This is staging with a copy of one element, so rewrite_stage checks that it is safe.
 * Canonicalising then turns the copy into a variable. */
#include "opt/prepare/prepare.h"
#include "opt/rewrite/rewrite.h"

static void keep_in_variable(Opt *o, IrNode *block, IrNode *loop, IrNode *store)
{
    const IrVar *origin = effect_origin(ir_kid(store, 0));
    if (origin && origin->facts.is_copy) return;
    if (rewrite_stage(o, block, &(Stage){.access = store, .around = loop}))
        opt_remark(o, store->place, true, "the element is kept in a register during loop '%s'",
                   loop->var->name);
    else
        opt_remark(o, store->place, false,
                   "the element is not kept in a register during loop '%s': %s", loop->var->name,
                   o->refusal);
}

static void keep_in_variables(Opt *o, IrNode *s)
{
    IrNodes kids = {0}; /* listed first, because staging inserts statements */
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) LIST_PUSH(o->arena, kids, *kid);
    LIST_FOR (kid, kids) {
        keep_in_variables(o, *kid);
        if ((*kid)->op != IR_FOR || (*kid)->role != IR_SEQUENTIAL) continue;
        IrNodes stores = {0};
        ir_collect(o->arena, *kid, IR_STORE, &stores);
        LIST_FOR (store, stores)
            if (effect_is_invariant(ir_kid(*store, 0), *kid)) keep_in_variable(o, s, *kid, *store);
    }
}

bool prepare_accumulators(Opt *o)
{
    keep_in_variables(o, o->kernel->body);
    return true;
}
