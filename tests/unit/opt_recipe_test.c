/* Recipes recognise access patterns, so each pattern is written in several ways. Each case names
 * the recipe that must take it, and a step that no later recipe would give. All results are
 * compared with the interpreter's, at sizes that no tile divides. */
#include "optimised.h"

#include <stdlib.h>

enum { N = 70, ELEMENTS = 3 * (N + 1) * 2 * N, MOST_NESTS = 8 };

typedef struct Expected {
    const char *recipe; /* its remark */

    /* Part of the schedule, which must be gone when the recipe is skipped. NULL if the recipe does
     * no more here than the fallback; the case then shows that no earlier recipe takes the nest. */
    const char *own_step;
    const char *later_step; /* from the vectoriser that follows every recipe on a CPU, or NULL */
} Expected;

typedef struct Case {
    const char *name, *body;
    Expected on_threads, on_lockstep;
} Case;

#define CPU_CONTRACTION "the nest is tiled for the caches"
#define CPU_COLUMNS "the nest is run in strips of columns"
#define CPU_ROWS "the nest is run on several rows at once"
#define CPU_TRANSPOSE "the nest is cut into square tiles"
#define CPU_PLAIN "the nest is shared out among the threads\n"
#define CPU_FALLBACK "the nest is shared out among the threads as it is written"
#define GPU_DOUBLE_TILES "the nest is tiled for shared memory and the tensor cores"
#define GPU_CONTRACTION "the nest is tiled for shared memory and registers"
#define GPU_SHARED_OPERANDS "the nest is given an item for each row"
#define GPU_TRANSPOSE "the nest is turned in tiles"
#define GPU_SHORT_ROWS "the nest is given a few items for each row"
#define GPU_NESTED "the nest is given a group for each iteration"
#define GPU_PLAIN "the nest is shared out so that neighbouring items"
#define GPU_FALLBACK "the nest is given an item for each iteration"

#define ROWS "parallel for i in 0 .. n { "
#define SQUARE ROWS "parallel for j in 0 .. n { "
#define PACKED {CPU_CONTRACTION, "stage b around i.1 over j.1 k.1 j.2 j.3"}
#define SHARED {GPU_CONTRACTION, "stage b around k.1 local prefetch gap"}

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
     PACKED,
     {GPU_CONTRACTION, "split k 8\n"}},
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
     {CPU_CONTRACTION, "stage c around i.1"},
     {GPU_CONTRACTION, "stage c around k.1 local prefetch"}},
    {"triangular solve in place",
     "for i in 0 .. n { parallel for j in 0 .. n {\n"
     "for k in 0 .. i { c[i*n + j] = max(c[i*n + j], c[k*n + j] - a[i*n + k]) }; c[i*n + j] = "
     "c[i*n + j] - 1.0 } }",
     {CPU_CONTRACTION, "stage c around i.1"},
     {GPU_CONTRACTION, "stage c around k.1 local prefetch"}},
    {"flat",
     "parallel for t in 0 .. n*n { let i = t / n; let j = t % n; var s: f32 = 0\n"
     "for k in 0 .. n { if a[i*n + k] + b[k*n + j] < s { s = a[i*n + k] + b[k*n + j] } }; c[t] = s "
     "}",
     {CPU_CONTRACTION, "stage b around t_row.1"},
     SHARED},
    {"triangle by a condition",
     SQUARE "if j <= i { var s: f32 = 0; for k in 0 .. n { s = fmax(s, a[i*n + k] * b[k*n + j]) }; "
            "c[i*n + j] = s } } }",
     PACKED, SHARED},
    {"window of channels",
     SQUARE "var s: f32 = 0; for k in 0 .. 9:i32 { for u in 0 .. 3:i32 { s = s + a[(i*9 + k)*3 + "
            "u] * b[k*2*n + j + u] } }; c[i*n + j] = s } }",
     PACKED, SHARED},
    {"filter",
     ROWS "var s: f32 = 0; for k in 0 .. 21:i32 { s = s + a[i + k] * b[k] }; c[i] = s }",
     {CPU_COLUMNS, "reorder k.0 i.1 k.1 i.2"},
     {GPU_PLAIN, "split k 4\n    bind unrolled k.1"}},
    {"transpose",
     SQUARE "c[j*n + i] = a[i*n + j] } }",
     {CPU_TRANSPOSE, "reorder i.0 j.0 j.1 i.1 j.2 i.2"},
     {GPU_TRANSPOSE, "stage a around j.1 local gap 1"}},
    {"rows innermost",
     SQUARE "c[j*n + i] = a[j*n + i] } }",
     {CPU_PLAIN, "reorder j i\n"},
     {GPU_PLAIN, "bind item j.1 i.1"}},
    {"clamped stencil",
     SQUARE "c[i*n + j] = a[i*n + max(j - 1, 0)] + a[min(i + 1, n - 1)*n + j] } }",
     {CPU_PLAIN, .later_step = "bind vector j.1"},
     {GPU_PLAIN, "bind unrolled i.2"}},
    {"matrix times vector",
     ROWS "var s: f32 = 0; for k in 0 .. 2*n { s = s + a[i*2*n + k] * b[k] }; c[i] = s }",
     {CPU_ROWS, "stage a around k.1 over k.1 i.1"},
     {GPU_SHARED_OPERANDS, "stage a around k.1 local prefetch gap 4 after i.1"}},
    {"column sums",
     ROWS "c[i] = 0; for k in 0 .. 2*n { c[i] = c[i] + a[k*n + i] * b[k] } }",
     {CPU_COLUMNS, "reorder k.0 i.1 k.1 i.2"},
     {GPU_SHARED_OPERANDS, "stage a around k.1 local prefetch over k.1 i.1"}},
    {"sparse rows",
     ROWS "var s: f32 = 0; let from = 9*i + i32(a[i]) + 4\n"
          "parallel for k in from .. from + i32(b[i]) + 9 reduce(add s) { s = s + a[k] * b[4 + "
          "i32(a[k])] }; c[i] = s }",
     {CPU_PLAIN},
     {GPU_SHORT_ROWS, "bind item i.1 k.1"}},
    {"interior",
     "parallel for i in 1 .. 6*n*n - 1 { c[i] = a[i - 1] - a[i + 1] }",
     {CPU_PLAIN, "pad i 1"},
     {GPU_PLAIN, "pad i 1"}},
    {"all pairs",
     ROWS "var s: f32 = 0; for k in 0 .. 2*n { s = s + fabs(a[i] - a[k]) }; c[i] = s }",
     {CPU_PLAIN, "bind vector i.1.1"},
     {GPU_SHARED_OPERANDS, "local prefetch over k.1"}},
    {"all other pairs",
     ROWS "var s: f32 = 0; for k in 0 .. i + 1 { if k != i { s = s + fabs(a[i - 1] - a[k]) } }; "
          "c[i] = s }",
     {CPU_PLAIN},
     {GPU_PLAIN}},
    {"row sums",
     ROWS
     "var s: f32 = 0; parallel for j in 0 .. n reduce(add s) { s = s + a[i*n + j] }; c[i] = s }",
     {CPU_PLAIN, .later_step = "privatise around j.0"},
     {GPU_SHORT_ROWS, "bind item i.1 j.1"}},
    {"long row sums",
     ROWS "var s: f32 = 0; parallel for j in 0 .. 5*n reduce(add s) { s = s + a[i*5*n + j] }; c[i] "
          "= s }",
     {CPU_PLAIN, .later_step = "privatise around j.0"},
     {GPU_NESTED, "reorder j.1 j.0\n    bind item j.1"}},
    {"inner parallel loop",
     ROWS
     "let scale = a[i] + 1.0; parallel for j in 0 .. 2*n { c[i*2*n + j] = b[i*2*n + j] * scale } }",
     {CPU_PLAIN, .later_step = "bind vector j.1"},
     {GPU_NESTED, "reorder j.1 j.0\n    bind item j.1"}},
    {"sum of many",
     "var s: f32 = 0; parallel for i in 0 .. 6*n*n reduce(add s) { s = s + a[i] }; c[0] = s",
     {CPU_PLAIN, .later_step = "privatise around i.1.0"},
     {GPU_PLAIN, "split i 16 256"}},
    {"escape times",
     "parallel for i in 0 .. n*n { var x: f32 = a[i]; var steps: i32 = 0\n"
     "block out { loop { if x > 9.0 || steps == 12 { exit out }; x = x * x + b[i]; steps = steps + "
     "1 } }; c[i] = f32(steps) }",
     {CPU_PLAIN, "bind vector i.1.1"},
     {GPU_PLAIN}},
};

static KernelArg *random_args(IrScalar element)
{
    KernelArg args[] = {arg_integer(N), arg_random(element, ELEMENTS),
                        arg_random(element, ELEMENTS), arg_random(element, ELEMENTS)};
    return arena_copy(arena, args, sizeof args);
}

static void assert_chosen(Optimised chosen, Expected expected)
{
    assert_ok(chosen.code);
    assert_contains(chosen.remarks, expected.recipe);
    if (expected.own_step) assert_contains(chosen.schedule, expected.own_step);
    if (expected.later_step) assert_contains(chosen.schedule, expected.later_step);
}

/* Checks the choice and the result, that the schedule can be replayed, and that the expected step
 * comes from the expected recipe alone. */
static void check_kernel(const char *device, const char *kernel, KernelArg *args, Expected expected)
{
    const IrLimits *limits = &kernel_device(device)->limits;
    const IrModule *module = kernel_parse(kernel);
    Optimised chosen = optimised(device, kernel, args, NULL);
    assert_chosen(chosen, expected);

    Optimised replayed = optimised_for(limits, module, args, chosen.schedule);
    assert_ok(replayed.code);
    assert_string_equal(replayed.schedule, chosen.schedule);

    if (!expected.own_step) return;
    Knobs skip_one = {0};
    for (int nest = 1; nest <= MOST_NESTS; nest++)
        LIST_PUSH(arena, skip_one, {nest, "recipes passed over", 1});
    Optimised next_best = optimised_with_knobs(limits, module, args, skip_one);
    assert_ok(next_best.code);
    assert_lacks(next_best.schedule, expected.own_step);
}

static void check_recipes(const char *device, bool is_lockstep)
{
    for (const Case *c = cases; c < cases + COUNT_OF(cases); c++) {
        print_message("%s\n", c->name);
        check_kernel(device, kernel_with(c->body), random_args(IR_F32),
                     is_lockstep ? c->on_lockstep : c->on_threads);
    }
}

static const char *gpu_model(void)
{
    return kernel_device("cuda-model") ? "cuda-model" : "lockstep-model";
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
    check_recipes(gpu_model(), true);
}

/* The instruction rounds a product and a sum only once, so the program must allow that. */
static void doubles_use_the_tensor_cores_if_they_may_contract(void **state)
{
    static const char product[] =
        "kernel k(n: i32, a: ptr<f64>, b: ptr<f64>, c: ptr<f64>) {\n" SQUARE
        "var s: f64 = 0; for k in 0 .. n { s = s + a[i*n + k] * b[k*n + j] }; c[i*n + j] = s } } }";
    check_kernel(gpu_model(), arena_printf(arena, "allow contract\n%s", product),
                 random_args(IR_F64), (Expected){GPU_DOUBLE_TILES, "bind item i.1 j.1 i.4 j.3"});
    assert_chosen(optimised_for(&kernel_device(gpu_model())->limits, kernel_parse(product),
                                random_args(IR_F64), NULL),
                  (Expected)SHARED);
}

static void each_group_gets_its_own_histogram(void **state)
{
    static const char histogram[] =
        "kernel k(n: i32, x: ptr<u8>, h: ptr<u32>) {\n" ROWS "atomic old = h[x[i]] -> old + 1 } }";
    KernelArg args[] = {arg_integer(3001), arg_random(IR_U8, 3001), arg_zeroes(IR_U32, 256)};
    check_kernel("threads-model", histogram, args, (Expected){CPU_PLAIN, "privatise h in i.0"});
    check_kernel(gpu_model(), histogram, args, (Expected){GPU_PLAIN, "bind item h.merge.1"});
}

/* The model's cache holds 1,024 floats. */
static void only_results_larger_than_the_cache_bypass_it(void **state)
{
    check_kernel("threads-model", kernel_with("parallel for i in 0 .. n*n { c[i] = a[i] }"),
                 random_args(IR_F32), (Expected){CPU_PLAIN, "stream c"});
    Optimised small =
        optimised("threads-model", kernel_with(ROWS "c[i] = a[i] }"), random_args(IR_F32), NULL);
    assert_chosen(small, (Expected){CPU_PLAIN});
    assert_lacks(small.schedule, "stream");
}

/* Every other recipe would make i the innermost loop of this nest. */
static void with_the_rewrites_off_the_loops_keep_their_order(void **state)
{
    IrModule *module = kernel_parse(kernel_with(SQUARE "c[j*n + i] = a[j*n + i] } }"));
    module->as_written = true;
    KernelArg *args = random_args(IR_F32);
    Optimised on_cpu = optimised_for(&kernel_device("threads-model")->limits, module, args, NULL);
    assert_chosen(on_cpu, (Expected){CPU_FALLBACK, "bind group i.0"});
    assert_lacks(on_cpu.schedule, "reorder");
    assert_lacks(on_cpu.schedule, "bind vector");
    assert_chosen(optimised_for(&kernel_device("lockstep-model")->limits, module, args, NULL),
                  (Expected){GPU_FALLBACK, "bind item i.1 j.1"});
}

static const char *schedule_for_records(const char *function)
{
    const char *body = arena_printf(
        arena, "parallel for i in 0 .. n*n + 1 { c[i] = %s(a[3*i]*a[3*i] + fabs(a[3*i + 2])) }",
        function);
    Optimised chosen = optimised("threads-model", kernel_with(body), random_args(IR_F32), NULL);
    assert_ok(chosen.code);
    return chosen.schedule;
}

static void records_are_left_to_the_c_compiler_unless_it_would_call(void **state)
{
    assert_lacks(schedule_for_records("sqrt"), "bind vector");
    assert_contains(schedule_for_records("log1p"), "bind vector");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        UNIT(for_threads),
        UNIT(for_this_cpu),
        UNIT(for_lockstep),
        UNIT(doubles_use_the_tensor_cores_if_they_may_contract),
        UNIT(each_group_gets_its_own_histogram),
        UNIT(only_results_larger_than_the_cache_bypass_it),
        UNIT(with_the_rewrites_off_the_loops_keep_their_order),
        UNIT(records_are_left_to_the_c_compiler_unless_it_would_call)};
    /* With many threads, these small problems would get other recipes. */
    setenv("TROIKA_THREADS", "2", true);
    if (argc > 1) cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
