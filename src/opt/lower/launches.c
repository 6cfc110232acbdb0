/* before: kernel k(a, n) { for t { group for g in 0..n { S(a, t) } } }
 * after:  kernel k(a, n) { for t { launch k.1[n, 1](a, t) } }
 *         kernel k.1(a, t) { group for g ... }
 *
 * The end of a launch is the only barrier across groups that every device has. What is left of the
 * kernel runs on the host as the driver, and its arrays become scratch buffers on the device. */
#include "opt/lower/lower.h"

/* A driver's array aliases no parameter, so it gets a buffer number above theirs, which count from
 * 1 up to the number of parameters. */
static IrVar *parameter_for(Opt *o, const IrVar *var)
{
    IrVar *param = ir_var_new(o->b, var->name, IR_VAR_FIXED, var->type);
    param->facts = var->facts;
    param->align_bytes = var->align_bytes;
    param->buffer = var->kind == IR_VAR_ARRAY ? o->kernel->params.count + 1 + var->id : var->buffer;
    return param;
}

static IrNode *items_of(Opt *o, const IrNode *group)
{
    IrNodes loops = {0};
    edit_loops_with_role(o->arena, ir_body(group), IR_ITEM, &loops);
    return loops.count ? ir_clone(o->b, ir_kid(loops.at[0], 1)) : ir_i64(o->b, 1);
}

static void outline(Opt *o, IrNode *loop, int number)
{
    IrBuilder *b = o->b;
    b->place = loop->place.file ? loop->place : o->kernel->place;
    IrFunc *kernel =
        ir_func_new(b, arena_printf(o->arena, "%s.%d", o->kernel->name, number), ir_type(IR_VOID));
    kernel->is_kernel = true;
    kernel->body = EDIT_BLOCK(b, edit_take(b, loop));
    IrNode *launch =
        IR_NODE(b, IR_LAUNCH, ir_type(IR_VOID), ir_clone(b, ir_kid(loop, 1)), items_of(o, loop));
    launch->callee = kernel;

    IrVars captured = {0};
    effect_free_vars(o->arena, kernel->body, &captured);
    LIST_FOR (var, captured) {
        if ((*var)->kind == IR_VAR_TABLE) continue;
        IrVar *param = parameter_for(o, *var);
        ir_rename(kernel->body, *var, param);
        LIST_PUSH(o->arena, kernel->params, param);
        ir_append(b, launch, ir_use(b, *var));
    }
    *loop = *launch;
}

bool lower_launches(Opt *o)
{
    IrNodes groups = {0};
    edit_loops_with_role(o->arena, o->kernel->body, IR_GROUP, &groups);
    for (int i = 0; i < groups.count; i++) outline(o, groups.at[i], i + 1);
    return true;
}
