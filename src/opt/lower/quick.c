/* before: quick.exp(x), quick.rsqrt(x)      after: exp(x), 1 / sqrt(x)
 *
 * The accurate function is always good enough for the quick one. It is also taken where contraction
 * is off, which is how the check asks for the interpreter's very results. */
#include "ir/math.h"
#include "opt/lower.h"

#include <string.h>

static void make_accurate(IrBuilder *b, IrNode *call, const char *name)
{
    b->place = call->place;
    if (!strcmp(name, "divide"))
        *call = *ir_binary(b, IR_DIV, ir_kid(call, 0), ir_kid(call, 1));
    else if (!strcmp(name, "rsqrt"))
        *call = *ir_binary(b, IR_DIV, ir_number(b, call->type, 1),
                           ir_math(b, ir_math_named("sqrt"), call->kids.at));
    else if (ir_is_integer(call->type)) /* on the bits of narrow floats, with its result */
        *call = *ir_kid(call, call->kids.count - 1);
    else
        call->math = ir_math_named(name);
}

static bool has_instruction(const IrLimits *limits, const char *name)
{
    if (!strcmp(name, "fma_half")) return limits->has_half_fma;
    if (!strcmp(name, "fma_bfloat16")) return limits->has_bfloat16_fma;
    return limits->has_quick_math;
}

bool lower_quick_math(Opt *o)
{
    IrModule *module = o->b->module;
    IrNodes calls = {0};
    LIST_FOR (func, module->funcs) ir_collect(o->arena, (*func)->body, IR_MATH, &calls);
    for (int i = calls.count - 1; i >= 0; i--) { /* operands first, as a call may become one */
        IrNode *call = calls.at[i];
        const char *name = ir_math_quick_form_of(call->math);
        if (name && !(module->float_rules.contract && has_instruction(o->limits, name)))
            make_accurate(o->b, call, name);
    }
    return true;
}
