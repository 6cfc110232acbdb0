/* Each rewrite where it fires, and a near miss where it must not. */
#include "optimised.h"

static const char threads[] = "threads-model", lockstep[] = "lockstep-model";

static const char product[] = "kernel k(n: i32, a: ptr<f32>, b: ptr<f32>, c: ptr<f32>) {\n"
                              "  parallel for i in 0 .. n { parallel for j in 0 .. n {\n"
                              "    var s: f32 = 0\n"
                              "    for k in 0 .. n { s = s + a[i * n + k] * b[k * n + j] }\n"
                              "    c[i * n + j] = s } } }";

/* The arguments n, a, b, c, with room for n by n elements and a few more. */
static KernelArg *squares(int n)
{
    int64_t count = (int64_t)(n + 2) * (n + 2);
    KernelArg args[] = {arg_integer(n), arg_random(IR_F32, count), arg_random(IR_F32, count),
                        arg_random(IR_F32, count)};
    return arena_copy(arena, args, sizeof args);
}

static void assert_refused(Optimised result, const char *reason)
{
    assert_null(result.code);
    assert_contains(err.message, reason);
}

static const char *accepted(Optimised result)
{
    assert_ok(result.code);
    return result.code;
}

static void specialising_makes_sizes_constants(void **state)
{
    assert_contains(accepted(optimised(threads, product, squares(13), "")), "0 .. 13");
}

/* The branches spell one number differently, so that the choice shows. */
static void plain_loops_are_taken_only_if_independent(void **state)
{
    static const char offer[] = "if independent() { parallel for i in 0 .. n { c[%s] = 1.0 } } "
                                "else { for i in 0 .. n { c[%s] = min(max(a[i], 1.0), 1.0) } }";
    const char *own = kernel_with(arena_printf(arena, offer, "i", "i"));
    const char *shared = kernel_with(arena_printf(arena, offer, "i / 8", "i / 8"));
    assert_lacks(accepted(optimised(threads, own, squares(16), "")), "max(");
    assert_contains(accepted(optimised(threads, shared, squares(16), "")), "max(");
}

/* Here n is a count of threads, and sizes nothing. */
static void a_count_of_one_is_known_at_launch(void **state)
{
    const char *choice = kernel_with(
        "if independent() { parallel for j in 0 .. 8 { c[0] = 1.0 } } "
        "else { if n <= 1 { c[0] = min(a[0], b[0]) } else { c[0] = max(a[0], b[0]) } }");
    assert_lacks(accepted(optimised(threads, choice, squares(1), "")), "max(");
    assert_lacks(accepted(optimised(threads, choice, squares(16), "")), "min(");
}

static void a_split_guards_only_what_it_rounds_up(void **state)
{
    const char *fill = kernel_with("parallel for i in 0 .. n { c[i] = a[i] }");
    const char *steps = "split i 8\nbind group i.0\nbind item i.1";
    assert_lacks(accepted(optimised(lockstep, fill, squares(16), steps)), "if ");
    assert_contains(accepted(optimised(lockstep, fill, squares(17), steps)), "< 17");
}

static void reordering_gives_each_iteration_its_sum(void **state)
{
    assert_contains(accepted(optimised(threads, product, squares(11), "split j 4\nreorder k j.1")),
                    "array s: f32[4]");
}

static void reordering_carries_what_a_repeated_let_uses(void **state)
{
    const char *loops =
        kernel_with("parallel for i in 0 .. n { let x = a[i]; let y = x * x; c[i * n] = y\n"
                    "for k in 1 .. n { c[i * n + k] = y * b[k] + y } }");
    assert_contains(accepted(optimised(threads, loops, squares(12), "split i 4\nreorder k i.1")),
                    "array x: f32[4]");
}

static void reordering_keeps_dependences(void **state)
{
    static const char loops[] =
        "for i in 1 .. n { for j in 1 .. n - 1 { c[i * n + j] = c[(i - 1) * n + j %s 1] + 1.0 } }";
    accepted(optimised(threads, kernel_with(arena_printf(arena, loops, "-")), squares(12),
                       "reorder j i"));
    assert_refused(optimised(threads, kernel_with(arena_printf(arena, loops, "+")), squares(12),
                             "reorder j i"),
                   "may reverse a dependence: line 2 may write an element of 'c'");
}

static void a_triangle_is_not_reordered(void **state)
{
    const char *triangle =
        kernel_with("parallel for i in 0 .. n { parallel for j in 0 .. i { c[i * n + j] = 1.0 } }");
    assert_refused(optimised(threads, triangle, squares(12), "reorder j i"),
                   "its bounds depend on the loop around it");
}

static void binding_needs_distinct_pointers(void **state)
{
    const char *shift = kernel_with("for i in 0 .. n { c[i] = a[i] + 1.0 }"),
               *steps = "split i 8\nbind vector i.1";
    assert_contains(accepted(optimised(threads, shift, squares(20), steps)), "f32x8");
    KernelArg *overlapping = squares(20);
    overlapping[3] = arg_alias(1, 1);
    assert_refused(optimised(threads, shift, overlapping, steps), "may depend on each other");
}

static void a_float_sum_keeps_its_order(void **state)
{
    const char *sum = kernel_with("var s: f32 = 0; for i in 0 .. n * n { s = s + a[i] }; c[0] = s");
    assert_lacks(accepted(optimised(threads, sum, squares(20), NULL)), "f32x8");
    assert_contains(accepted(optimised(threads, arena_printf(arena, "allow reassociate\n%s", sum),
                                       squares(20), NULL)),
                    "f32x8");
}

static void staging_copies_only_what_the_loop_reads(void **state)
{
    const char *steps = "split j 8\nsplit k 4\nstage b around j.1 over k.1 j.1";
    assert_refused(optimised(threads, product, squares(13), steps),
                   "the address depends on 'k.0' too");
    steps = "split j 8\nsplit k 4\nreorder k.0 k.1 j.1\nstage b around k.1 over j.1 k.1";
    assert_contains(accepted(optimised(threads, product, squares(13), steps)),
                    "array b.tile: f32[32]");
}

static void staging_stops_at_overlap_and_conditions(void **state)
{
    const char *copy = kernel_with("for i in 0 .. n { c[i] = a[i] }"),
               *steps = "split i 4\nstage a around i.1 over i.1";
    KernelArg *overlapping = squares(9);
    overlapping[3] = arg_alias(1, 1);
    assert_refused(optimised(threads, copy, overlapping, steps), "may touch the same memory");
    const char *edge = kernel_with("for i in 0 .. n { if i > 0 { c[i] = a[i - 1] } }");
    assert_refused(optimised(threads, edge, squares(9), steps), "only under a condition");
}

static const char triangle[] =
    "parallel for i in 0 .. n { parallel for j in 0 .. n { var s: f32 = 0\n"
    "for k in 0 .. i + 1 { s = s + a[i*n + k] * b[k*n + j] }; c[i*n + j] = s } }";

static void staging_does_not_take_a_triangle_for_its_first_row(void **state)
{
    const char *once = kernel_with("for i in 0 .. n { for j in 0 .. i { for k in 0 .. n { "
                                   "c[i*n + k] = c[i*n + k] * b[j] + a[k] } } }");
    assert_refused(optimised(threads, once, squares(16), "stage a around i over k"),
                   "a bound may grow with 'i'");
    for (int n = 20; n < 70; n += 14) {
        accepted(optimised(threads, kernel_with(triangle), squares(n), NULL));
        accepted(optimised(lockstep, kernel_with(triangle), squares(n), NULL));
    }
}

static void a_shared_copy_is_not_copied_again(void **state)
{
    const char *twice = kernel_with("parallel for i in 0 .. n { parallel for j in 0 .. n {\n"
                                    "c[i*n + j] = a[j*n + i] + b[j*n + j] * b[j*n + j] } }");
    Optimised chosen = optimised(lockstep, twice, squares(69), NULL);
    assert_lacks(accepted(chosen), "tile.tile");
    assert_contains(chosen.schedule, "stage b around");
}

static void lanes_do_not_share_a_copy(void **state)
{
    const char *rows = kernel_with("parallel for i in 0 .. n { var s: f32 = 0\n"
                                   "for k in 0 .. n { s = s + a[i*n + k] }; c[i] = s }");
    assert_refused(optimised(threads, rows, squares(16),
                             "split i 4\nbind vector i.1\nstage a around k over k"),
                   "it is a vector loop");
    accepted(optimised(threads, rows, squares(16),
                       "split i 4\nbind vector i.1\nstage a around i.1 over k i.1"));
}

static void loads_that_cancel_are_not_made_for_an_idle_lane(void **state)
{
    const char *kernel = "kernel k(a: ptr<i16>, c: ptr<i16>) { parallel for i in 0 .. 16 {\n"
                         "if i % 2 == 1 { let none = a[i - 1] - a[i - 1]; c[i] = none * none } } }";
    KernelArg args[] = {arg_random(IR_I16, 16), arg_zeroes(IR_I16, 16)};
    accepted(optimised(threads, kernel, args, "split i 4\nbind vector i.1"));
}

static void a_group_shares_a_staged_tile(void **state)
{
    static const char steps[] =
        "split i 4\nsplit j 4 1\nsplit k 4\nreorder j.0 i.1 j.1 j.2\nreorder k.0 k.1 j.2\n"
        "bind group i.0 j.0\nbind item i.1 j.1\nstage b around k.1 local %s over k.1 j.1 j.2";
    assert_contains(
        accepted(optimised(lockstep, product, squares(13), arena_printf(arena, steps, ""))),
        "barrier");
    assert_contains(
        accepted(optimised(lockstep, product, squares(13), arena_printf(arena, steps, "prefetch"))),
        "b.tile.next");
}

static void an_element_accumulates_in_a_variable(void **state)
{
    const char *in_place = kernel_with("for k in 0 .. n { c[0] = c[0] + a[k] }");
    assert_contains(accepted(optimised(threads, in_place, squares(9), NULL)), "var c.tile");
    KernelArg *overlapping = squares(9);
    overlapping[3] = arg_alias(1, 4);
    assert_lacks(accepted(optimised(threads, in_place, overlapping, NULL)), "c.tile");
}

static void counters_are_private_unless_someone_looks(void **state)
{
    static const char count[] =
        "kernel k(n: i32, x: ptr<u8>, h: ptr<u32>, seen: ptr<u32>) {\n"
        "  parallel for i in 0 .. n { atomic old = h[x[i]] -> old + 1; %s } }";
    const char *steps = "split i 64\nbind group i.0\nprivatise h in i.0";
    KernelArg args[] = {arg_integer(300), arg_random(IR_U8, 300), arg_zeroes(IR_U32, 201),
                        arg_zeroes(IR_U32, 300)};
    assert_contains(accepted(optimised(threads, arena_printf(arena, count, ""), args, steps)),
                    "array h.part: u32[256]");
    assert_refused(optimised(threads, arena_printf(arena, count, "seen[i] = old"), args, steps),
                   "only added to");
}

static void a_loop_counts_unless_it_changes_its_end(void **state)
{
    const char *loop = kernel_with(
        "var k: i32 = 0\n"
        "block done { loop { if !(k < i32(a[0]) + 14) { exit done }; c[k] = 2.0; k = k + 1 } }");
    assert_lacks(accepted(optimised(threads, loop, squares(9), "")), "loop {");
    KernelArg *overlapping = squares(9);
    overlapping[3] = arg_alias(1, 0);
    assert_contains(accepted(optimised(threads, loop, overlapping, "")), "loop {");
}

static const char *stepping(const char *first, const char *end, const char *sum)
{
    return kernel_with(
        arena_printf(arena,
                     "var k: i32 = %s; var trips: i32 = 0\n"
                     "block done { loop { if !(k < %s) { exit done }; if trips == 9 { exit done }\n"
                     "c[trips] = f32(k); trips = trips + 1; k = i32(%s) } }; c[10] = f32(k)",
                     first, end, sum));
}

static void a_step_of_another_type_counts_unless_it_may_wrap(void **state)
{
    static const char *const counting[] = {"u32(k) + 4", "u64(k) + 4", "i64(k) + 4"};
    for (int i = 0; i < COUNT_OF(counting); i++) {
        const char *from_below_zero = stepping("-3", "n", counting[i]),
                   *to_the_top = stepping("2147483640", "2147483647", counting[i]);
        assert_lacks(accepted(optimised(threads, from_below_zero, squares(9), "")), "loop {");
        assert_contains(accepted(optimised(threads, to_the_top, squares(9), "")), "loop {");
    }
    const char *cut = stepping("250", "300", "u8(k) + 4"),
               *back = stepping("0", "n", "u32(k) + 4294967295");
    assert_contains(accepted(optimised(threads, cut, squares(9), "")), "loop {");
    assert_contains(accepted(optimised(threads, back, squares(9), "")), "loop {");
}

static void a_step_may_be_followed_by_what_does_not_read_it(void **state)
{
    static const char loop[] = "var k: i32 = 0; var x: i32 = 1\n"
                               "block done { loop { if !(k < n) { exit done }; c[k] = f32(x)\n"
                               "k = k + 1; x = x + %s } }; c[20] = f32(x + k)";
    const char *apart = kernel_with(arena_printf(arena, loop, "3")),
               *reading = kernel_with(arena_printf(arena, loop, "k"));
    assert_lacks(accepted(optimised(threads, apart, squares(9), "")), "loop {");
    assert_contains(accepted(optimised(threads, reading, squares(9), "")), "loop {");
}

static void a_pointer_that_moves_within_a_branch_keeps_its_buffer(void **state)
{
    static const char moving[] = "parallel for i in 0 .. n { var p: ptr<f32> = c\n"
                                 "if a[i] > 0.0 { p = &p[i]; p[] = 1.0 }; %s }";
    const char *within = kernel_with(arena_printf(arena, moving, "")),
               *beyond = kernel_with(arena_printf(arena, moving, "b[i] = f32(p == c)"));
    assert_lacks(accepted(optimised(threads, within, squares(9), "")), "var p");
    assert_contains(accepted(optimised(threads, beyond, squares(9), "")), "var p");
}

static void a_promise_of_alignment_does_not_pass_to_a_copy(void **state)
{
    const char *sum = kernel_with("parallel for i in 0 .. n { var s: f32 = 0\n"
                                  "for k in 0 .. 8:i32 { s = s + a[4*k, align 16] }; c[i] = s }");
    const char *steps = "split i 4\nbind group i.0\nbind item i.1",
               *staged = arena_printf(arena, "%s\nstage a around k over k", steps);
    assert_contains(accepted(optimised(lockstep, sum, squares(9), steps)), "a[k * 4, align 16]");
    const char *code = accepted(optimised(lockstep, sum, squares(9), staged));
    for (const char *at = code; (at = strstr(at, ", align")); at++) {
        const char *name = at;
        while (*name != '[') name--;
        assert_memory_equal(name - 2, " a", 2);
    }
}

static void items_count_in_32_bits_where_that_is_enough(void **state)
{
    static const char loops[] = "parallel for i in 0 .. n { for k in %s .. %s + i64(i) { c[i] = "
                                "c[i] * 0.5 + f32(k / 3) } }";
    const char *steps = "split i 4\nbind group i.0\nbind item i.1";
    const char *small = kernel_with(arena_printf(arena, loops, "1", "5")),
               *large = kernel_with(arena_printf(arena, loops, "4294967290", "4294967294"));
    const char *code = accepted(optimised(lockstep, small, squares(9), steps));
    assert_contains(code, "for k: i32 in");
    assert_contains(code, "i64(u32(");
    code = accepted(optimised(lockstep, large, squares(9), steps));
    assert_lacks(code, "for k: i32 in");
    assert_lacks(code, "i64(u32(");
}

static void only_a_last_edge_gets_its_own_loop(void **state)
{
    const char *steps = "split i 4 4\nbind unrolled i.1\nbind vector i.2";
    const char *falls = kernel_with("for i in 0 .. n * n { if (i < 7 * n) { c[i] = a[i] } "
                                    "else { c[i] = 1 } }");
    const char *rises = kernel_with("for i in 0 .. n * n { if (i > n) { c[i] = a[i] } "
                                    "else { c[i] = 1 } }");
    for (int n = 9; n <= 12; n++)
        assert_contains(accepted(optimised(threads, falls, squares(n), steps)),
                        arena_printf(arena, "i.0'2 in %d .. ", 7 * n / 16));
    assert_lacks(accepted(optimised(threads, rises, squares(12), steps)), "i.0'2");
}

static void overlapping_rows_are_stored_in_order(void **state)
{
    const char *kernel = "kernel k(a: ptr<u8>, b: ptr<u8>, out: ptr<u8>, sum: ptr<u32>) {\n"
                         "var total: u32 = 1; for i in 0 .. 66 { for j in 0 .. 13 {\n"
                         "out[j + i] = a[j + j] + a[i64(b[i])] * a[i64(b[i])]\n"
                         "total = total + u32(b[i]) } }; sum[0] = total }";
    KernelArg args[] = {arg_random(IR_U8, 256), arg_random(IR_U8, 66), arg_zeroes(IR_U8, 80),
                        arg_zeroes(IR_U32, 1)};
    accepted(optimised("cpu", kernel, args, NULL));
}

static void narrow_subscripts_may_wrap(void **state)
{
    const char *wraps = kernel_with("for i in 0 .. n * n { c[u8(i)] = c[u8(i)] + a[i] }"),
               *steps = "split i 8\nbind vector i.1";
    accepted(optimised(threads, wraps, squares(16), steps));
    assert_refused(optimised(threads, wraps, squares(17), steps), "may depend on each other");
}

static void a_bad_step_is_explained(void **state)
{
    assert_refused(optimised(threads, product, squares(9), "split x 4"),
                   "expected one of the loops i j k, not 'x'");
    assert_contains(err.message, "in line 3 of the schedule");
    assert_refused(optimised(threads, product, squares(9), "tile i 4"), "expected split, reorder");
    assert_refused(optimised(threads, product, squares(9), "split i 0"), "between 1 and");
    assert_refused(optimised(lockstep, product, squares(9), "bind item i"),
                   "items need a group loop");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(specialising_makes_sizes_constants),
        UNIT(plain_loops_are_taken_only_if_independent),
        UNIT(a_count_of_one_is_known_at_launch),
        UNIT(a_split_guards_only_what_it_rounds_up),
        UNIT(reordering_gives_each_iteration_its_sum),
        UNIT(reordering_carries_what_a_repeated_let_uses),
        UNIT(reordering_keeps_dependences),
        UNIT(a_triangle_is_not_reordered),
        UNIT(binding_needs_distinct_pointers),
        UNIT(a_float_sum_keeps_its_order),
        UNIT(staging_copies_only_what_the_loop_reads),
        UNIT(staging_stops_at_overlap_and_conditions),
        UNIT(staging_does_not_take_a_triangle_for_its_first_row),
        UNIT(a_shared_copy_is_not_copied_again),
        UNIT(lanes_do_not_share_a_copy),
        UNIT(loads_that_cancel_are_not_made_for_an_idle_lane),
        UNIT(a_group_shares_a_staged_tile),
        UNIT(an_element_accumulates_in_a_variable),
        UNIT(counters_are_private_unless_someone_looks),
        UNIT(a_loop_counts_unless_it_changes_its_end),
        UNIT(a_step_of_another_type_counts_unless_it_may_wrap),
        UNIT(a_step_may_be_followed_by_what_does_not_read_it),
        UNIT(a_pointer_that_moves_within_a_branch_keeps_its_buffer),
        UNIT(a_promise_of_alignment_does_not_pass_to_a_copy),
        UNIT(items_count_in_32_bits_where_that_is_enough),
        UNIT(only_a_last_edge_gets_its_own_loop),
        UNIT(overlapping_rows_are_stored_in_order),
        UNIT(narrow_subscripts_may_wrap),
        UNIT(a_bad_step_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
