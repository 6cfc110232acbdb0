/* Looks up the formula for a math function in hls/libm, and builds an IR function from it. */
#include "hls/libm.h"

#include "hls/libm/functions.h"
#include "ir/math.h"

#include <string.h>

typedef struct Definition {
    const char *name;
    Value (*of_one)(Value);
    Value (*of_two)(Value, Value);
    Value (*of_three)(Value, Value, Value);
} Definition;

// clang-format off
#define ONE(name) {#name, .of_one = libm_##name}
#define TWO(name) {#name, .of_two = libm_##name}

static const Definition definitions[] = {
    ONE(fabs),     TWO(copysign), ONE(signbit),   ONE(isnan),   ONE(isinf),     ONE(isfinite),
    TWO(ldexp),    ONE(logb),     ONE(ilogb),     ONE(frexp_fraction),          ONE(frexp_exponent),
    ONE(lrint),    ONE(lround),   ONE(modf_fraction),           TWO(nextafter), TWO(fdim),
    ONE(popcount), ONE(clz),      ONE(ctz),       TWO(fmod),    TWO(remainder),
    ONE(exp),      ONE(exp2),     ONE(exp10),     ONE(expm1),   TWO(pow),       ONE(cbrt),
    ONE(log),      ONE(log2),     ONE(log10),     ONE(log1p),   ONE(erf),       ONE(erfc),
    ONE(sinh),     ONE(cosh),     ONE(tanh),      ONE(asinh),   ONE(acosh),     ONE(atanh),
    ONE(sin),      ONE(cos),      ONE(tan),       ONE(asin),    ONE(acos),      ONE(atan),
    TWO(atan2),    TWO(hypot),    {"fma", .of_three = libm_fma},
};
// clang-format on

static Value square(Value x, Value two)
{
    return mul(x, x);
}

/* Many programs spell a square as a power, which would cost twenty times as much. */
static bool is_square(const IrNode *call)
{
    if (strcmp(call->math->name, "pow") != 0) return false;
    const IrNode *y = ir_kid(call, 1);
    return y->op == IR_CONST && ir_float_of(y->type.scalar, y->value) == 2;
}

static const Definition *find_definition(const IrNode *call)
{
    static const Definition squaring = {"square", .of_two = square};
    if (is_square(call)) return &squaring;
    for (int i = 0; i < COUNT_OF(definitions); i++)
        if (strcmp(definitions[i].name, call->math->name) == 0) return &definitions[i];
    return NULL;
}

const IrFunc *hls_libm_function(IrModule *module, const IrNode *call)
{
    const Definition *definition = find_definition(call);
    if (!definition || ir_kid(call, 0)->type.scalar == IR_LONG_DOUBLE) return NULL;

    Formula formula = {.builder = {module, call->place}, .name = definition->name};
    IrBuilder *b = &formula.builder;
    formula.body = ir_block(b, NULL);
    IrFunc *func = NEW(module->arena, IrFunc);
    *func = (IrFunc){.name = definition->name,
                     .place = call->place,
                     .result = ir_type(call->type.scalar),
                     .body = formula.body};

    Value args[3] = {0};
    for (int i = 0; i < call->kids.count; i++) {
        IrType type = ir_type(ir_kid(call, i)->type.scalar);
        args[i] = (Value){&formula, ir_var_new(b, definition->name, IR_VAR_FIXED, type)};
        LIST_PUSH(module->arena, func->params, args[i].var);
    }
    Value result = definition->of_one   ? definition->of_one(args[0])
                   : definition->of_two ? definition->of_two(args[0], args[1])
                                        : definition->of_three(args[0], args[1], args[2]);
    IrNode *returned = ir_cast(b, func->result, ir_use(b, result.var));
    ir_append(b, formula.body, IR_NODE(b, IR_RETURN, ir_type(IR_VOID), returned));
    return func;
}
