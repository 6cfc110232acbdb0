/* Values are drawn from the places where arithmetic goes wrong: zero and the ends of each type. */
#include "random_expr.h"

#include "ir/eval.h"
#include "ir/text.h"
#include "ir/tree.h"

#include <inttypes.h>

enum { MOST_VALUES = 4 }; /* that one variable takes */

int64_t random_between(uint64_t *seed, int64_t least, int64_t most)
{
    return least + (int64_t)(unit_random(seed) % (uint64_t)(most - least + 1));
}

IrType random_integer_type(Inputs *in)
{
    static const IrScalar scalars[] = {IR_I8,  IR_U8,  IR_I16, IR_U16,
                                       IR_I32, IR_U32, IR_I64, IR_U64};
    return ir_type(scalars[random_between(&in->seed, 0, COUNT_OF(scalars) - 1)]);
}

/* A value of the type, with room for MOST_VALUES from it upward. */
static int64_t interesting_value(Inputs *in, IrType type)
{
    Range whole = range_of_type(type);
    int64_t highest = whole.most - (MOST_VALUES - 1), near = random_between(&in->seed, 0, 2);
    int64_t value = random_between(&in->seed, -6, 9);
    switch (random_between(&in->seed, 0, 9)) {
    case 0: value = whole.least + near; break;
    case 1: value = highest - near; break;
    case 2: value = whole.most / 2 - near; break;
    case 3: value = (INT64_C(1) << random_between(&in->seed, 3, 33)) - near; break;
    default: break;
    }
    return max64(whole.least, min64(value, highest));
}

static void add_variable(Inputs *in, int v, IrType type, int64_t least, bool is_bounded)
{
    static const char *const names[EXPR_VARS] = {"x", "y", "z"};
    Range range = {least, least + random_between(&in->seed, 1, MOST_VALUES - 1)};
    in->vars[v] = ir_var_new(&in->b, names[v], IR_VAR_FIXED, type);
    if (is_bounded) in->vars[v]->facts = (IrFacts){true, range.least, range.most};
    in->ranges[v] = range;
    in->values[v] = least;
}

Inputs inputs_of_any_type(uint64_t seed)
{
    Inputs in = {{ir_module_new(arena)}, seed};
    for (int v = 0; v < EXPR_VARS; v++) {
        IrType type = random_integer_type(&in);
        int64_t least = interesting_value(&in, type);
        add_variable(&in, v, type, least, random_between(&in.seed, 0, 4) > 0);
    }
    return in;
}

Inputs inputs_small(uint64_t seed)
{
    Inputs in = {{ir_module_new(arena)}, seed};
    for (int v = 0; v < EXPR_VARS; v++)
        add_variable(&in, v, ir_type(IR_I64), random_between(&in.seed, -7, 6), true);
    return in;
}

bool inputs_next(Inputs *in)
{
    for (int v = 0; v < EXPR_VARS; v++) {
        if (in->values[v] < in->ranges[v].most) {
            in->values[v]++;
            return true;
        }
        in->values[v] = in->ranges[v].least;
    }
    return false;
}

IrNode *random_expr(Inputs *in, IrType type, int depth, const IrOp *ops, int op_count)
{
    IrBuilder *b = &in->b;
    if (depth == 0 || random_between(&in->seed, 0, 5) == 0) {
        int64_t v = random_between(&in->seed, 0, EXPR_VARS);
        return v == EXPR_VARS ? ir_number(b, type, interesting_value(in, type))
                              : ir_cast(b, type, ir_use(b, in->vars[v]));
    }
    IrOp op = ops[random_between(&in->seed, 0, op_count - 1)];
    if (op == IR_CAST)
        return ir_cast(b, type, random_expr(in, random_integer_type(in), depth - 1, ops, op_count));
    IrNode *left = random_expr(in, type, depth - 1, ops, op_count);
    if (op == IR_NEG || op == IR_NOT) return ir_unary(b, op, left);

    /* Most shifts get a count that is valid, so that there is something to analyse. */
    bool has_fixed_count = (op == IR_SHL || op == IR_SHR) && random_between(&in->seed, 0, 2) > 0;
    IrNode *right =
        has_fixed_count
            ? ir_number(b, type, random_between(&in->seed, 0, 8 * ir_size_bytes(type) - 1))
            : random_expr(in, type, depth - 1, ops, op_count);
    if (op != IR_SELECT) return ir_cast(b, type, ir_binary(b, op, left, right));
    IrNode *condition =
        ir_binary(b, IR_LT, random_expr(in, type, 0, ops, op_count), ir_clone(b, left));
    return ir_select(b, condition, left, right);
}

static bool variable_value(void *context, const IrNode *leaf, uint64_t address, IrValue *value)
{
    const Inputs *in = context;
    for (int v = 0; v < EXPR_VARS; v++)
        if (leaf->var == in->vars[v]) value->i = in->values[v];
    return true;
}

bool expr_value(const Inputs *in, const IrNode *expr, int64_t *value)
{
    IrValue result = {0};
    bool is_defined = ir_evaluate(expr, variable_value, (void *)in, &result);
    *value = result.i;
    return is_defined;
}

bool poly_value(const Inputs *in, Poly p, int64_t *value)
{
    uint64_t sum = (uint64_t)p.constant;
    LIST_FOR (term, p.terms) {
        uint64_t product = (uint64_t)term->coefficient;
        for (int i = 0; i < term->degree; i++) {
            if (!expr_value(in, term->factors[i], value)) return false;
            product *= (uint64_t)*value;
        }
        sum += product;
    }
    *value = (int64_t)sum;
    return !p.too_big;
}

const char *describe_case(Inputs *in, const IrNode *expr)
{
    IrBuilder b = {ir_module_new(arena)};
    b.module->var_count = in->b.module->var_count;
    IrFunc *func = ir_func_new(&b, "f", expr->type);
    for (int v = 0; v < EXPR_VARS; v++) LIST_PUSH(arena, func->params, in->vars[v]);
    func->body = ir_as_block(&b, IR_NODE(&b, IR_RETURN, ir_type(IR_VOID), ir_clone(&b, expr)));
    return arena_printf(arena, "%swith x = %" PRId64 ", y = %" PRId64 ", z = %" PRId64,
                        ir_print(arena, b.module, false), in->values[0], in->values[1],
                        in->values[2]);
}
