/* Range analysis against brute force: random expressions are evaluated for all their inputs. */
#include "random_expr.h"

#include <inttypes.h>

enum { CASES = 100000 };

static const IrOp all_operators[] = {IR_NEG, IR_NOT, IR_CAST, IR_ADD, IR_SUB,   IR_MUL,
                                     IR_DIV, IR_REM, IR_AND,  IR_OR,  IR_XOR,   IR_SHL,
                                     IR_SHR, IR_MIN, IR_MAX,  IR_LT,  IR_SELECT};

static IrNode *any_expr(Inputs *in, IrType type, int depth)
{
    return random_expr(in, type, depth, all_operators, COUNT_OF(all_operators));
}

static void assert_within(Inputs *in, const IrNode *expr, int64_t value, Range range)
{
    if (value < range.least || value > range.most)
        fail_msg("%" PRId64 " is outside %" PRId64 " .. %" PRId64 " in\n%s", value, range.least,
                 range.most, describe_case(in, expr));
}

static void every_value_lies_in_the_range(void **state)
{
    for (int seed = 0; seed < CASES; seed++) {
        Inputs in = inputs_of_any_type((uint64_t)seed);
        IrNode *expr = any_expr(&in, random_integer_type(&in), 1 + seed % 3);
        Range range = range_of(expr);
        int64_t value;
        do {
            if (expr_value(&in, expr, &value)) assert_within(&in, expr, value, range);
        } while (inputs_next(&in));
    }
}

/* Uses each variable from `first` to `last` once. Interval arithmetic loses nothing on these. */
static IrNode *single_use_expr(Inputs *in, int first, int last)
{
    static const IrOp joining[] = {IR_ADD, IR_SUB, IR_MUL, IR_MIN, IR_MAX};
    static const IrOp by_constant[] = {IR_ADD, IR_MUL, IR_DIV, IR_SHL, IR_SHR};
    IrBuilder *b = &in->b;
    IrNode *expr = ir_use(b, in->vars[first]);
    if (first < last) {
        int middle = (int)random_between(&in->seed, first, last - 1);
        IrNode *left = single_use_expr(in, first, middle);
        IrNode *right = single_use_expr(in, middle + 1, last);
        expr =
            ir_binary(b, joining[random_between(&in->seed, 0, COUNT_OF(joining) - 1)], left, right);
    }
    int64_t choice = random_between(&in->seed, 0, COUNT_OF(by_constant) + 1);
    if (choice < COUNT_OF(by_constant))
        return ir_binary(b, by_constant[choice], expr, ir_i64(b, random_between(&in->seed, 1, 3)));
    return choice == COUNT_OF(by_constant)
               ? ir_unary(b, IR_NEG, expr)
               : ir_cast(b, expr->type, ir_cast(b, ir_type(IR_I32), expr));
}

static void the_range_is_exact_if_each_variable_is_used_once(void **state)
{
    for (int seed = 0; seed < CASES / 10; seed++) {
        Inputs in = inputs_small((uint64_t)seed);
        IrNode *expr = single_use_expr(&in, 0, seed % EXPR_VARS);
        Range seen = RANGE_NONE, range = range_of(expr);
        do {
            int64_t value;
            assert_true(expr_value(&in, expr, &value));
            seen = range_hull(seen, (Range){value, value});
        } while (inputs_next(&in));
        if (!range_within(range, seen) || !range_within(seen, range))
            fail_msg("the range is %" PRId64 " .. %" PRId64 ", not %" PRId64 " .. %" PRId64
                     ", in\n%s",
                     seen.least, seen.most, range.least, range.most, describe_case(&in, expr));
    }
}

static void a_mask_or_a_remainder_bounds_an_unknown_value(void **state)
{
    for (int seed = 0; seed < 200; seed++) {
        Inputs in = inputs_small((uint64_t)seed);
        IrType type = random_integer_type(&in);
        IrNode *x = ir_use(&in.b, ir_var_new(&in.b, "x", IR_VAR_FIXED, type));
        int64_t number = random_between(&in.seed, 1, 127);
        Range masked = range_of(ir_binary(&in.b, IR_AND, x, ir_number(&in.b, type, number)));
        Range rest = range_of(ir_binary(&in.b, IR_REM, x, ir_number(&in.b, type, number)));
        assert_int_equal(masked.least, 0);
        assert_int_equal(masked.most, number);
        assert_int_equal(rest.least, ir_is_signed(type) ? 1 - number : 0);
        assert_int_equal(rest.most, number - 1);
    }
}

static void a_counter_stays_in_its_recorded_range(void **state)
{
    for (int seed = 0; seed < CASES / 10; seed++) {
        Inputs in = inputs_of_any_type((uint64_t)seed);
        IrType type = random_integer_type(&in);
        IrNode *first = any_expr(&in, type, 1), *end = any_expr(&in, type, 1);
        IrNode *runs = ir_binary(&in.b, IR_LT, first, end);
        IrVar *counter = ir_var_new(&in.b, "i", IR_VAR_FIXED, type);
        range_record(ir_for(&in.b, IR_SEQUENTIAL, counter, first, end, NULL));
        Range range = range_of(ir_use(&in.b, counter));
        do {
            int64_t does_run, first_value, end_value;
            if (!expr_value(&in, runs, &does_run) || !does_run) continue;
            assert_true(expr_value(&in, first, &first_value));
            assert_true(expr_value(&in, end, &end_value));
            assert_within(&in, runs, first_value, range);
            assert_within(&in, runs, (int64_t)((uint64_t)end_value - 1), range);
        } while (inputs_next(&in));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(every_value_lies_in_the_range),
        UNIT(the_range_is_exact_if_each_variable_is_used_once),
        UNIT(a_mask_or_a_remainder_bounds_an_unknown_value),
        UNIT(a_counter_stays_in_its_recorded_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
