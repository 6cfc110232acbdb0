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
    else if (!strcmp(name, "to_half") || !strcmp(name, "from_half"))
        *call = *ir_kid(call, 1);
    else
        call->math = ir_math_named(name);
}

bool lower_quick_math(Opt *o)
{
    IrModule *module = o->b->module;
    if (o->limits->has_quick_math && module->float_rules.contract) return true;
    IrNodes calls = {0};
    LIST_FOR (func, module->funcs) ir_collect(o->arena, (*func)->body, IR_MATH, &calls);
    LIST_FOR (call, calls) {
        const char *name = ir_math_quick_form_of((*call)->math);
        if (name) make_accurate(o->b, *call, name);
    }
    return true;
}
