/* before: quick.exp(x), quick.rsqrt(x)      after: exp(x), 1 / sqrt(x)
 *
 * The accurate function is always a valid replacement for the quick one. It is used where the
 * device has no quick instruction, and also where contraction is off, because the check turns
 * contraction off to get exactly the interpreter's results. */
#include "ir/math.h"
#include "opt/lower/lower.h"

#include <string.h>

/* x < top ? T(max(x, bottom)) : top <= x ? most : of_nan */
static IrNode *saturated(IrBuilder *b, IrType to, IrNode *x)
{
    IrSaturation bounds = ir_math_saturation(x->type.scalar, to.scalar);
    IrNode *top = ir_const(b, x->type, ir_float_value(x->type.scalar, bounds.top));
    IrNode *bottom = ir_const(b, x->type, ir_float_value(x->type.scalar, bounds.bottom));
    IrNode *fits = ir_binary(b, IR_LT, ir_clone(b, x), ir_clone(b, top));
    IrNode *beyond = ir_select(b, ir_binary(b, IR_LE, top, ir_clone(b, x)),
                               ir_const(b, to, bounds.most), ir_const(b, to, bounds.of_nan));
    return ir_select(b, fits, ir_cast(b, to, ir_binary(b, IR_MAX, x, bottom)), beyond);
}

static void make_accurate(IrBuilder *b, IrNode *call, const char *name)
{
    b->place = call->place;
    if (!strcmp(name, "divide") || !strcmp(name, "divide_rn"))
        *call = *ir_binary(b, IR_DIV, ir_kid(call, 0), ir_kid(call, 1));
    else if (!strcmp(name, "rsqrt"))
        *call = *ir_binary(b, IR_DIV, ir_number(b, call->type, 1),
                           ir_math(b, ir_math_named("sqrt"), call->kids.at));
    else if (ir_math_saturates(call))
        *call = *saturated(b, call->type, ir_kid(call, 0));

    /* On half and bfloat16, the last argument is the result as computed without an instruction. */
    else if (ir_is_integer(call->type))
        *call = *ir_kid(call, call->kids.count - 1);
    else
        call->math = ir_math_named(strcmp(name, "sqrt_rn") ? name : "sqrt");
}

static bool takes_instruction(const Opt *o, const IrNode *call, const char *name)
{
    const IrLimits *limits = o->limits;
    IrFloatRules rules = o->b->module->float_rules;
    if (ir_math_saturates(call)) return limits->execution == IR_LOCKSTEP; /* every GPU has one */
    if (strstr(name, "_rn")) return rules.approximate && limits->has_quick_math;
    if (!rules.contract) return false;
    if (!strcmp(name, "fma_half")) return limits->has_half_fma;
    if (!strcmp(name, "fma_bfloat16")) return limits->has_bfloat16_fma;
    return limits->has_quick_math;
}

bool lower_quick_math(Opt *o)
{
    IrNodes calls = {0};
    LIST_FOR (func, o->b->module->funcs) ir_collect(o->arena, (*func)->body, IR_MATH, &calls);

    /* Inner calls come first, because an outer call may be overwritten with a copy of its
     * operand. */
    for (int i = calls.count - 1; i >= 0; i--) {
        IrNode *call = calls.at[i];
        const char *name = ir_math_quick_form_of(call->math);
        if (name && !takes_instruction(o, call, name)) make_accurate(o->b, call, name);
    }
    return true;
}
