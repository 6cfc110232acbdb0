/* The recipes go by access patterns, so each pattern is tried in several disguises. All results are
 * compared with the interpreter's, at sizes that no tile divides. */
#include "optimised.h"

enum { N = 70, ELEMENTS = 3 * (N + 1) * 2 * N };

typedef struct Case {
    const char *name, *body;
    const char *on_threads, *on_lockstep; /* a step that shows the recipe */
} Case;

#define ROWS "parallel for i in 0 .. n { "
#define SQUARE ROWS "parallel for j in 0 .. n { "
#define PACKED "stage b around i.1 over j.1 k.1 j.2 j.3"
#define SHARED "stage b around k.1 local prefetch"

static const Case cases[] = {
    {"product",
     SQUARE
     "var s: f32 = 0; for k in 0 .. n { s = s + a[i*n + k] * b[k*n + j] }; c[i*n + j] = s } }",
     PACKED, SHARED},
    {"transposed",
     SQUARE
     "var s: f32 = 0; for k in 0 .. n { s = s + a[k*n + i] * b[j*n + k] }; c[i*n + j] = s } }",
     PACKED, SHARED},
    {"min-plus",
     SQUARE
     "var s: f32 = 99; for k in 0 .. n { s = min(s, a[i*n + k] + b[k*n + j]) }; c[i*n + j] = s } }",
     PACKED, SHARED},
    {"costly terms",
     SQUARE "var s: f32 = 0; for k in 0 .. n { s = s + floor(a[i*n + k] * b[k*n + j]) }; c[i*n + "
            "j] = s } }",
     PACKED, "split k 8\n"},
    {"in place", SQUARE "for k in 0 .. n { c[i*n + j] = c[i*n + j] + a[i*n + k] * b[k*n + j] } } }",
     PACKED, SHARED},
    {"row by row",
     ROWS "for j in 0 .. n { c[i*n + j] = c[i*n + j] * 0.5 }\n"
          "for k in 0 .. n { let x = a[i*n + k]; for j in 0 .. n { c[i*n + j] = c[i*n + j] + x * "
          "b[k*n + j] } } }",
     PACKED, SHARED},
    {"sum outermost",
     "for k in 0 .. n { " SQUARE "c[i*n + j] = c[i*n + j] + a[i*n + k] * b[k*n + j] } } }", PACKED,
     SHARED},
    {"unmarked",
     "for i in 0 .. n { for j in 0 .. n { var s: f32 = 0\n"
     "for k in 0 .. n { s = s + a[i*n + k] * b[k*n + j] }; c[i*n + j] = s } }",
     PACKED, SHARED},
    {"batched",
     "parallel for t in 0 .. 2:i32 { " SQUARE "var s: f32 = 0\n"
     "for k in 0 .. 9:i32 { s = s + a[(t*n + i)*9 + k] * b[(t*9 + k)*n + j] }; c[(t*n + i)*n + j] "
     "= s } } }",
     PACKED, SHARED},
    {"convolution",
     SQUARE "var s: f32 = 0; for h in 0 .. 8:i32 { for k in 0 .. 9:i32 {\n"
            "s = s + a[(i*8 + h)*9 + k] * b[h*2*n + j + k] } }; c[i*n + j] = s } }",
     PACKED, SHARED},
    {"triangle of results",
     ROWS "parallel for j in i + 1 .. n { c[i*n + j] = c[i*n + j] * 0.5\n"
          "for k in 0 .. n { c[i*n + j] = c[i*n + j] + a[k*n + i] * b[k*n + j] }; c[j*n + i] = "
          "c[i*n + j] } }",
     PACKED, SHARED},
    {"lower triangle of terms",
     SQUARE
     "var s: f32 = 0; for k in 0 .. i + 1 { s = s + a[i*n + k] * b[k*n + j] }; c[i*n + j] = s } }",
     PACKED, SHARED},
    {"upper triangle of terms",
     SQUARE
     "var s: f32 = 0; for k in i .. n { s = s + a[i*n + k] * b[k*n + j] }; c[i*n + j] = s } }",
     PACKED, SHARED},
    {"triangular solve",
     "parallel for j in 0 .. n { for i in 0 .. n { var s: f32 = b[i*n + j]\n"
     "for k in 0 .. i { s = max(s, c[k*n + j] - a[i*n + k]) }; c[i*n + j] = s - 1.0 } }",
     "stage c around i.1", "stage c around k.1 local prefetch"},
    {"triangular solve in place",
     "for i in 0 .. n { parallel for j in 0 .. n {\n"
     "for k in 0 .. i { c[i*n + j] = max(c[i*n + j], c[k*n + j] - a[i*n + k]) }; c[i*n + j] = "
     "c[i*n + j] - 1.0 } }",
     "stage c around i.1", "stage c around k.1 local prefetch"},
    {"flat",
     "parallel for t in 0 .. n*n { let i = t / n; let j = t % n; var s: f32 = 0\n"
     "for k in 0 .. n { if a[i*n + k] + b[k*n + j] < s { s = a[i*n + k] + b[k*n + j] } }; c[t] = s "
     "}",
     "stage b around t_row.1", SHARED},
    {"triangle by a condition",
     SQUARE "if j <= i { var s: f32 = 0; for k in 0 .. n { s = fmax(s, a[i*n + k] * b[k*n + j]) }; "
            "c[i*n + j] = s } } }",
     PACKED, SHARED},
    {"window of channels",
     SQUARE "var s: f32 = 0; for k in 0 .. 9:i32 { for u in 0 .. 3:i32 { s = s + a[(i*9 + k)*3 + "
            "u] * b[k*2*n + j + u] } }; c[i*n + j] = s } }",
     PACKED, SHARED},
    {"filter", ROWS "var s: f32 = 0; for k in 0 .. 21:i32 { s = s + a[i + k] * b[k] }; c[i] = s }",
     "reorder k.0 i.1 k.1 i.2", "bind item"},
    {"transpose", SQUARE "c[j*n + i] = a[i*n + j] } }", "bind unrolled j.2",
     "stage a around j.1 local gap 1"},
    {"clamped stencil",
     SQUARE "c[i*n + j] = a[i*n + max(j - 1, 0)] + a[min(i + 1, n - 1)*n + j] } }", "bind vector",
     "bind item"},
    {"matrix times vector",
     ROWS "var s: f32 = 0; for k in 0 .. 2*n { s = s + a[i*2*n + k] * b[k] }; c[i] = s }",
     "stage a around k.1 over k.1 i.1", "stage a around k.1 local prefetch"},
    {"column sums", ROWS "c[i] = 0; for k in 0 .. 2*n { c[i] = c[i] + a[k*n + i] * b[k] } }",
     "reorder k.0 i.1 k.1 i.2", "stage a around k.1 local prefetch over k.1 i.1"},
    {"sparse rows",
     ROWS "var s: f32 = 0; let from = 9*i + i32(a[i]) + 4\n"
          "parallel for k in from .. from + i32(b[i]) + 9 reduce(add s) { s = s + a[k] * b[4 + "
          "i32(a[k])] }; c[i] = s }",
     "bind group i.0", "bind item i.1 k.1"},
    {"interior", "parallel for i in 1 .. 6*n*n - 1 { c[i] = a[i - 1] - a[i + 1] }", "pad i 1",
     "pad i 1"},
    {"all pairs",
     ROWS "var s: f32 = 0; for k in 0 .. 2*n { s = s + fabs(a[i] - a[k]) }; c[i] = s }",
     "bind vector i", "local prefetch over k.1"},
    {"all other pairs",
     ROWS "var s: f32 = 0; for k in 0 .. i + 1 { if k != i { s = s + fabs(a[i - 1] - a[k]) } }; "
          "c[i] = s }",
     "bind group", "bind item"},
    {"row sums",
     ROWS
     "var s: f32 = 0; parallel for j in 0 .. n reduce(add s) { s = s + a[i*n + j] }; c[i] = s }",
     "privatise around j.0", "bind item i.1 j.1"},
    {"long row sums",
     ROWS "var s: f32 = 0; parallel for j in 0 .. 5*n reduce(add s) { s = s + a[i*5*n + j] }; c[i] "
          "= s }",
     "privatise around j.0", "bind item j.1"},
    {"sum of many",
     "var s: f32 = 0; parallel for i in 0 .. 6*n*n reduce(add s) { s = s + a[i] }; c[0] = s",
     "privatise around", "bind unrolled"},
    {"escape times",
     "parallel for i in 0 .. n*n { var x: f32 = a[i]; var steps: i32 = 0\n"
     "block out { loop { if x > 9.0 || steps == 12 { exit out }; x = x * x + b[i]; steps = steps + "
     "1 } }; c[i] = f32(steps) }",
     "bind vector", "bind item"},
};

static void check_recipes(const char *device, bool is_lockstep)
{
    for (const Case *c = cases; c < cases + COUNT_OF(cases); c++) {
        print_message("%s\n", c->name);
        const char *kernel = kernel_with(c->body);
        KernelArg args[] = {arg_integer(N), arg_random(IR_F32, ELEMENTS),
                            arg_random(IR_F32, ELEMENTS), arg_random(IR_F32, ELEMENTS)};
        Optimised chosen = optimised(device, kernel, args, NULL);
        assert_ok(chosen.code);
        assert_contains(chosen.schedule, is_lockstep ? c->on_lockstep : c->on_threads);

        Optimised replayed = optimised_for(&kernel_device(device)->limits, kernel_parse(kernel),
                                           args, chosen.schedule);
        assert_ok(replayed.code);
        assert_string_equal(replayed.schedule, chosen.schedule);
    }
}

static void for_threads(void **state)
{
    check_recipes("threads-model", false);
}

static void for_this_cpu(void **state)
{
    check_recipes("cpu", false);
}

static void for_lockstep(void **state)
{
    check_recipes(kernel_device("cuda-model") ? "cuda-model" : "lockstep-model", true);
}

static const char *schedule_for_records(const char *function)
{
    const char *body = arena_printf(
        arena, "parallel for i in 0 .. n*n + 1 { c[i] = %s(a[3*i]*a[3*i] + fabs(a[3*i + 2])) }",
        function);
    KernelArg args[] = {arg_integer(N), arg_random(IR_F32, ELEMENTS), arg_random(IR_F32, ELEMENTS),
                        arg_random(IR_F32, ELEMENTS)};
    Optimised chosen = optimised("threads-model", kernel_with(body), args, NULL);
    assert_ok(chosen.code);
    return chosen.schedule;
}

static void records_are_left_to_the_c_compiler_unless_it_would_call(void **state)
{
    assert_lacks(schedule_for_records("sqrt"), "bind vector");
    assert_contains(schedule_for_records("log1p"), "bind vector");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(for_threads), UNIT(for_this_cpu), UNIT(for_lockstep),
        UNIT(records_are_left_to_the_c_compiler_unless_it_would_call)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
