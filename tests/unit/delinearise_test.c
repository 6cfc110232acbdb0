/* Delinearisation against brute force. Offsets are flattened from known subscripts, or are random,
 * and the parts that come back are evaluated for all the inputs. */
#include "opt/analysis/delinearise.h"
#include "random_expr.h"

enum { CASES = 2000 };

static int64_t value_of(Inputs *in, Poly p)
{
    int64_t value;
    assert_true(poly_value(in, p, &value));
    return value;
}

static Poly variable(Inputs *in, int v)
{
    return poly_of(arena, ir_use(&in->b, in->vars[v]));
}

static Poly random_poly(Inputs *in, int terms)
{
    Poly sum = {random_between(&in->seed, -200, 200)};
    for (int t = 0; t < terms; t++) {
        Poly term = {random_between(&in->seed, -6, 6)};
        for (int64_t degree = random_between(&in->seed, 1, 2); degree > 0; degree--)
            term = poly_multiply(arena, term, variable(in, (int)random_between(&in->seed, 0, 2)));
        sum = poly_add(arena, sum, random_between(&in->seed, 1, 4), term);
    }
    return sum;
}

static void the_parts_add_up_to_the_offset_for_any_shape(void **state)
{
    for (int seed = 0; seed < CASES; seed++) {
        Inputs in = inputs_small((uint64_t)seed);
        ArrayShape shape = {1 + seed % 3};
        for (int d = 0; d < shape.rank; d++) {
            Poly stride = random_poly(&in, (int)random_between(&in.seed, 0, 2));
            stride.constant = random_between(&in.seed, stride.terms.count ? 0 : 1, 12);
            shape.dimensions[d] = (ArrayDimension){stride, random_between(&in.seed, 0, 3)};
        }
        Poly offset = random_poly(&in, 4);
        Subscripts split = delinearise(arena, offset, &shape);
        do {
            int64_t sum = value_of(&in, split.rest);
            for (int d = 0; d < shape.rank; d++)
                sum += value_of(&in, split.at[d]) * value_of(&in, shape.dimensions[d].stride);
            assert_int_equal(sum, value_of(&in, offset));
        } while (inputs_next(&in));
    }
}

static void assert_same(Poly got, Poly expected)
{
    assert_true(poly_is_zero(poly_add(arena, got, -1, expected)));
}

static Poly flattened(const ArrayShape *shape, const Poly *subscripts, int64_t member_bytes)
{
    Poly offset = {member_bytes};
    for (int d = 0; d < shape->rank; d++)
        offset = poly_add(arena, offset, 1,
                          poly_multiply(arena, subscripts[d], shape->dimensions[d].stride));
    return offset;
}

/* Without slack, the constant of a subscript may run from 0 to the end of its dimension. With it,
 * that span moves down by as many elements. */
static void subscripts_of_an_array_of_constant_size_come_back(void **state)
{
    for (int seed = 0; seed < CASES; seed++) {
        Inputs in = inputs_small((uint64_t)seed);
        int64_t stride_bytes = random_between(&in.seed, 1, 12), slack_bytes = 0;
        int64_t member_bytes = random_between(&in.seed, 0, stride_bytes - 1);
        ArrayShape shape = {1 + seed % 3};
        Poly subscripts[EXPR_VARS];
        for (int d = 0; d < shape.rank; d++) {
            int64_t extent = random_between(&in.seed, 2, 9);
            int64_t below = random_between(&in.seed, 0, extent - 1);
            shape.dimensions[d] = (ArrayDimension){{stride_bytes}, slack_bytes};
            subscripts[d] =
                poly_plus(variable(&in, d), random_between(&in.seed, -below, extent - 1 - below));
            slack_bytes += below * stride_bytes;
            stride_bytes *= extent;
        }
        Subscripts split = delinearise(arena, flattened(&shape, subscripts, member_bytes), &shape);
        for (int d = 0; d < shape.rank; d++) assert_same(split.at[d], subscripts[d]);
        assert_same(split.rest, (Poly){member_bytes});
    }
}

/* A padded pitch such as (y + 2) * z has several terms, in either order. */
static void whole_rows_of_a_pitch_with_several_terms_are_counted(void **state)
{
    for (int seed = 0; seed < CASES; seed++) {
        Inputs in = inputs_small((uint64_t)seed);
        ArrayShape shape = {1, {{random_poly(&in, 3)}}};
        if (shape.dimensions[0].stride.terms.count == 0) continue;
        Poly rows = {random_between(&in.seed, -5, 5)}, bytes = {random_between(&in.seed, -99, 99)};
        Subscripts split = delinearise(arena, flattened(&shape, &rows, bytes.constant), &shape);
        assert_same(split.at[0], rows);
        assert_same(split.rest, bytes);
    }
}

static void a_term_that_no_stride_divides_stays_whole(void **state)
{
    Inputs in = inputs_small(0);
    Poly offset = poly_scale(arena, variable(&in, 0), 10);
    Subscripts split = delinearise(arena, offset, &(ArrayShape){1, {{.stride.constant = 4}}});
    assert_true(poly_is_zero(split.at[0]));
    assert_same(split.rest, offset);
}

/* A loop whose counter is x. The other two variables are then invariant, and can be extents. */
static IrNode *loop_over_x(Inputs *in)
{
    return ir_for(&in->b, IR_SEQUENTIAL, in->vars[0], ir_i64(&in->b, 0), ir_i64(&in->b, 9), NULL);
}

static void the_shape_of_an_array_of_variable_size_is_found(void **state)
{
    for (int seed = 0; seed < CASES; seed++) {
        Inputs in = inputs_small((uint64_t)seed);
        int element_bytes = 1 << random_between(&in.seed, 0, 3);
        ArrayShape shape = {1 + seed % 4}, found;
        Poly extents[4], subscripts[4], stride = {element_bytes}, offsets[2] = {0};
        for (int d = 0; d < shape.rank; d++) {
            shape.dimensions[d].stride = stride;
            extents[d] = variable(&in, (int)random_between(&in.seed, 1, 2));
            stride = poly_multiply(arena, extents[d], stride);
            subscripts[d] = poly_scale(arena, variable(&in, 0), random_between(&in.seed, 1, 3));
            subscripts[d] = poly_plus(subscripts[d], random_between(&in.seed, -2, 2));

            /* The strides are spread over two offsets, so that they turn up in any order. */
            Poly *offset = &offsets[random_between(&in.seed, 0, 1)];
            Poly factors[] = {subscripts[d], shape.dimensions[d].stride};
            *offset =
                poly_add(arena, *offset, 1,
                         poly_multiply(arena, factors[seed / 4 % 2], factors[1 - seed / 4 % 2]));
        }
        assert_true(
            delinearise_find_shape(arena, loop_over_x(&in), offsets, 2, element_bytes, &found));
        assert_int_equal(found.rank, shape.rank);
        Subscripts split = delinearise(arena, flattened(&shape, subscripts, 0), &found);
        assert_true(poly_is_zero(split.rest));
        for (int d = 0; d < shape.rank; d++) assert_same(split.at[d], subscripts[d]);
        for (int d = 0; d + 1 < shape.rank; d++)
            assert_same(delinearise_extent(arena, &found, d), extents[d]);
    }
}

static void strides_that_do_not_divide_each_other_give_no_shape(void **state)
{
    Inputs in = inputs_small(0);
    Poly offsets[] = {poly_multiply(arena, variable(&in, 0), variable(&in, 1)),
                      poly_multiply(arena, variable(&in, 2), variable(&in, 0))};
    ArrayShape shape;
    assert_false(delinearise_find_shape(arena, loop_over_x(&in), offsets, 2, 1, &shape));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(the_parts_add_up_to_the_offset_for_any_shape),
        UNIT(subscripts_of_an_array_of_constant_size_come_back),
        UNIT(whole_rows_of_a_pitch_with_several_terms_are_counted),
        UNIT(a_term_that_no_stride_divides_stays_whole),
        UNIT(the_shape_of_an_array_of_variable_size_is_found),
        UNIT(strides_that_do_not_divide_each_other_give_no_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
