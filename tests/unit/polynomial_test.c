/* Polynomials against brute force: each is compared with its expression for all the inputs. */
#include "ir/tree.h"
#include "random_expr.h"

#include <inttypes.h>

enum { CASES = 60000 };

static const IrOp ring_operators[] = {IR_NEG, IR_ADD, IR_SUB, IR_MUL};
static const IrOp mixed_operators[] = {IR_NEG, IR_CAST, IR_CAST, IR_ADD, IR_ADD, IR_SUB,
                                       IR_MUL, IR_SHL,  IR_DIV,  IR_AND, IR_MIN};

/* Whether arithmetic in i32 or i64 overflows anywhere. The analysis may assume that it does not. */
static bool overflows(const Inputs *in, const IrNode *e)
{
    LIST_FOR (kid, e->kids)
        if (overflows(in, *kid)) return true;
    bool is_arithmetic = e->op == IR_NEG || e->op == IR_ADD || e->op == IR_SUB || e->op == IR_MUL;
    if (!is_arithmetic || (e->type.scalar != IR_I32 && e->type.scalar != IR_I64)) return false;
    int64_t left = 0, right, exact;
    if (e->op != IR_NEG) expr_value(in, ir_kid(e, 0), &left);
    expr_value(in, ir_kid(e, e->kids.count - 1), &right);
    bool exceeds_i64 = e->op == IR_ADD   ? __builtin_add_overflow(left, right, &exact)
                       : e->op == IR_MUL ? __builtin_mul_overflow(left, right, &exact)
                                         : __builtin_sub_overflow(left, right, &exact);
    return exceeds_i64 || !range_within((Range){exact, exact}, range_of_type(e->type));
}

static int64_t value_of(Inputs *in, Poly p)
{
    int64_t value;
    assert_true(poly_value(in, p, &value));
    return value;
}

static void assert_same(Inputs *in, const IrNode *expr, int64_t got, int64_t expected)
{
    if (got != expected)
        fail_msg("%" PRId64 " instead of %" PRId64 " in\n%s", got, expected,
                 describe_case(in, expr));
}

static void a_polynomial_and_its_expression_equal_the_original(void **state)
{
    for (int seed = 0; seed < CASES; seed++) {
        Inputs in = inputs_of_any_type((uint64_t)seed);
        IrNode *expr = random_expr(&in, random_integer_type(&in), 1 + seed % 3, mixed_operators,
                                   COUNT_OF(mixed_operators));
        Poly p = poly_of(arena, expr);
        const IrNode *rebuilt = poly_node(&in.b, p);
        Range range = poly_range(p);
        do {
            int64_t value, again;
            if (!expr_value(&in, expr, &value) || overflows(&in, expr)) continue;
            assert_same(&in, expr, value_of(&in, p), value);
            assert_true(expr_value(&in, rebuilt, &again));
            assert_same(&in, expr, again, value);
            assert_same(&in, expr, max64(range.least, min64(value, range.most)), value);
        } while (inputs_next(&in));
    }
}

/* Sums and products of i64 variables, of degree 4 at most, with no constant that could overflow. */
static IrNode *ring_expr(Inputs *in)
{
    for (;;) {
        IrNode *expr =
            random_expr(in, ir_type(IR_I64), 2, ring_operators, COUNT_OF(ring_operators));
        IrNodes constants = {0};
        ir_collect(arena, expr, IR_CONST, &constants);
        bool are_small = true;
        LIST_FOR (constant, constants)
            are_small &= range_within(range_of(*constant), (Range){-99, 99});
        if (are_small) return expr;
    }
}

static bool has_same_factors(const PolyTerm *a, const PolyTerm *b)
{
    int surplus[EXPR_VARS] = {0}; /* by the variable's id */
    for (int i = 0; i < a->degree; i++) surplus[a->factors[i]->var->id]++;
    for (int i = 0; i < b->degree; i++) surplus[b->factors[i]->var->id]--;
    return !surplus[0] && !surplus[1] && !surplus[2];
}

static void sums_and_products_are_multiplied_out_and_like_terms_joined(void **state)
{
    for (int seed = 0; seed < CASES / 5; seed++) {
        Inputs in = inputs_small((uint64_t)seed);
        Poly p = poly_of(arena, ring_expr(&in));
        LIST_FOR (term, p.terms) {
            assert_int_not_equal(term->coefficient, 0);
            for (int i = 0; i < term->degree; i++) assert_int_equal(term->factors[i]->op, IR_VAR);
            for (const PolyTerm *earlier = p.terms.at; earlier < term; earlier++)
                assert_false(has_same_factors(earlier, term));
        }
    }
}

static void narrow_arithmetic_is_expanded_unless_it_may_wrap(void **state)
{
    for (int seed = 0; seed < 200; seed++) {
        Inputs in = inputs_small((uint64_t)seed);
        IrType byte = ir_type(IR_U8);
        IrVar *x = ir_var_new(&in.b, "x", IR_VAR_FIXED, byte);
        x->facts = (IrFacts){true, 0, random_between(&in.seed, 1, 254)};
        int64_t added = 255 - x->facts.most + seed % 2, stride;
        Poly sum = poly_of(
            arena, ir_binary(&in.b, IR_ADD, ir_use(&in.b, x), ir_number(&in.b, byte, added)));
        assert_int_equal(poly_constant_stride(arena, sum, x, &stride), seed % 2 == 0);
    }
}

static void a_linear_polynomial_is_its_stride_times_the_variable_plus_the_rest(void **state)
{
    for (int seed = 0; seed < CASES / 5; seed++) {
        Inputs in = inputs_small((uint64_t)seed);
        IrNode *expr = ring_expr(&in);
        if (seed % 4 == 0) expr = ir_binary(&in.b, IR_MIN, expr, ring_expr(&in));
        Poly p = poly_of(arena, expr), stride;
        if (!poly_stride(arena, p, in.vars[0], &stride)) {
            int most_degree = 0;
            LIST_FOR (term, p.terms) most_degree = (int)max64(most_degree, term->degree);
            assert_true(expr->op == IR_MIN || most_degree > 1);
            continue;
        }
        Poly rest = poly_without(arena, p, in.vars[0]);
        assert_false(poly_mentions(stride, in.vars[0]) || poly_mentions(rest, in.vars[0]));
        do {
            assert_same(&in, expr, value_of(&in, stride) * in.values[0] + value_of(&in, rest),
                        value_of(&in, p));
        } while (inputs_next(&in));
    }
}

static void an_address_is_its_base_plus_all_its_scaled_indices(void **state)
{
    for (int seed = 0; seed < CASES / 20; seed++) {
        Inputs in = inputs_small((uint64_t)seed);
        IrNode *base = ir_number(&in.b, ir_type(IR_PTR), 0), *pointer = base;
        for (int i = 0; i < seed % 4; i++) {
            IrNode *index = ring_expr(&in);
            pointer = ir_index(&in.b, pointer, index, random_between(&in.seed, 1, 12));
        }
        Address address = poly_address(arena, pointer);
        assert_ptr_equal(address.base, base);
        do {
            int64_t value;
            assert_true(expr_value(&in, pointer, &value));
            assert_same(&in, pointer, value_of(&in, address.offset), value);
            for (int64_t of = 2; of < 5; of++)
                assert_true(!poly_is_multiple(address.offset, of) || value % of == 0);
        } while (inputs_next(&in));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(a_polynomial_and_its_expression_equal_the_original),
        UNIT(sums_and_products_are_multiplied_out_and_like_terms_joined),
        UNIT(narrow_arithmetic_is_expanded_unless_it_may_wrap),
        UNIT(a_linear_polynomial_is_its_stride_times_the_variable_plus_the_rest),
        UNIT(an_address_is_its_base_plus_all_its_scaled_indices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
