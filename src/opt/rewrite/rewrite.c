/* The helpers that the rewrites share. */
#include "opt/rewrite/rewrite.h"

#include "opt/analysis/dependence.h"

bool rewrite_refuse(Opt *o, const IrNode *loop, const char *what, const char *why)
{
    o->refusal = why;
    return error_at(o->err, loop->place, "cannot %s loop '%s': %s", what, loop->var->name, why);
}

bool rewrite_is_independent(Opt *o, IrNode *loop)
{
    IrFacts *facts = &loop->var->facts;
    if (!facts->independent) facts->independent = !depend_carried(o, loop);
    return facts->independent;
}

IrNode *rewrite_copy_header(Opt *o, const IrNode *loop, const char *name)
{
    IrVar *counter = ir_var_new(o->b, name, IR_VAR_FIXED, loop->var->type);
    counter->facts = loop->var->facts;
    o->b->place = loop->place;
    IrNode *copy = ir_for(o->b, loop->role, counter, ir_clone(o->b, ir_kid(loop, 0)),
                          ir_clone(o->b, ir_kid(loop, 1)), NULL);
    copy->hints = loop->hints;
    LIST_FOR (reduction, loop->reductions) LIST_PUSH(o->arena, copy->reductions, *reduction);
    return copy;
}
