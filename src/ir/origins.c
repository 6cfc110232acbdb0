/* Origins flow along assignments until nothing changes. */
#include "ir/origins.h"

static IrOrigin joined(IrOrigin a, IrOrigin b)
{
    IrOrigin wider = a.kind > b.kind ? a : b;
    bool differ = a.kind != IR_FROM_NOTHING && b.kind != IR_FROM_NOTHING && a.root != b.root;
    return differ && wider.kind == IR_FROM_ONE ? (IrOrigin){IR_FROM_SEVERAL} : wider;
}

IrOrigin ir_origin_of(const IrOrigin *origins, const IrNode *pointer)
{
    if (pointer->op == IR_CONST) return (IrOrigin){IR_FROM_CONSTANT};
    if (pointer->type.scalar != IR_PTR || pointer->op == IR_LOAD)
        return (IrOrigin){IR_FROM_ANYWHERE};
    if (pointer->op == IR_VAR) return origins[pointer->var->id];
    if (pointer->op == IR_INDEX) return ir_origin_of(origins, ir_kid(pointer, 0));
    IrOrigin origin = {IR_FROM_NOTHING};
    for (int i = pointer->op == IR_SELECT; i < pointer->kids.count; i++)
        origin = joined(origin, ir_origin_of(origins, ir_kid(pointer, i)));
    return origin;
}

static IrOrigin assigned_by(const IrOrigin *origins, const IrNode *s)
{
    if (s->op == IR_ARRAY) return (IrOrigin){IR_FROM_ONE, s->var};
    if (s->op == IR_CALL || s->op == IR_ATOMIC) return (IrOrigin){IR_FROM_ANYWHERE};
    return s->kids.count ? ir_origin_of(origins, ir_kid(s, 0)) : (IrOrigin){IR_FROM_NOTHING};
}

/* Returns whether any has changed. */
static bool spread(IrOrigin *origins, const IrNode *s)
{
    bool changed = false;
    if (s->var && s->var->type.scalar == IR_PTR) {
        IrOrigin *known = &origins[s->var->id], more = joined(*known, assigned_by(origins, s));
        changed = more.kind != known->kind;
        *known = more;
    }
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) changed |= spread(origins, *kid);
    return changed;
}

IrOrigin *ir_origins(const IrModule *module, const IrFunc *func)
{
    IrOrigin *origins = NEW_ARRAY(module->arena, IrOrigin, module->var_count);
    LIST_FOR (symbol, module->symbols) origins[(*symbol)->id] = (IrOrigin){IR_FROM_ONE, *symbol};
    LIST_FOR (param, func->params) origins[(*param)->id] = (IrOrigin){IR_FROM_ONE, *param};
    while (spread(origins, func->body)) continue;
    return origins;
}
