/* When a kernel is compiled again, and when it is not. */
#include "base/file.h"
#include "ir/tree.h"
#include "optimised.h"

#include <stdlib.h>

static const char scale[] = "kernel k(n: i32, seed: i32, x: ptr<f32>, y: ptr<f32>) {\n"
                            "  for i in 0 .. n { y[i] = 2.0 * x[i] + f32(seed) } }";

static int compiles;
static IrNodes local_arrays; /* of what was compiled last */
static const DeviceOps *real_ops;

static bool counted_compile(const Device *d, const IrModule *module, Program **out, bool *built,
                            Error *error)
{
    compiles++;
    local_arrays = (IrNodes){0};
    ir_collect(arena, module->funcs.at[0]->body, IR_ARRAY, &local_arrays);
    return real_ops->compile(d, module, out, built, error);
}

typedef struct Bench {
    Device device;
    DeviceOps ops;
    IrModule *module;
    Variants *variants;
} Bench;

static Bench *bench_on(const char *device, const char *kernel)
{
    Bench *b = NEW(arena, Bench);
    b->device = *kernel_device(device);
    real_ops = b->device.ops;
    b->ops = *real_ops;
    b->ops.compile = counted_compile;
    b->device.ops = &b->ops;
    b->device.queue.device = &b->device;
    b->module = kernel_parse(kernel);
    b->variants =
        variants_new(&unit_runtime, b->module, &b->device, (VariantOptions){.rewrite = true});
    compiles = 0;
    return b;
}

static Bench *bench_for(const char *kernel)
{
    return bench_on("threads-model", kernel);
}

static void run_scale(Bench *b, int n, int seed, bool overlaps)
{
    KernelArg args[] = {arg_integer(n), arg_integer(seed), arg_random(IR_F32, n + 1),
                        overlaps ? arg_alias(2, 1) : arg_zeroes(IR_F32, n)};
    assert_ok(kernel_launch_agrees(&b->device, b->variants, b->module, args, 0));
}

static void changing_sizes_compile_a_few_times(void **state)
{
    Bench *b = bench_for(scale);
    for (int n = 200; n >= 0; n--) run_scale(b, n, 1, false);
    assert_int_equal(compiles, 3); /* for 200, for any size from 1, and from 0 */
    variants_free(b->variants);
}

static void values_that_shape_nothing_are_not_fixed(void **state)
{
    Bench *b = bench_for(scale);
    for (int seed = 0; seed < 5; seed++) run_scale(b, 40, seed, false);
    assert_int_equal(compiles, 1);
    variants_free(b->variants);
}

static void a_size_in_a_copied_struct_is_fixed_and_the_seed_beside_it_is_not(void **state)
{
    Bench *b = bench_for("kernel k(n: i32, seed: i32, x: ptr<f32>, y: ptr<f32>) {\n"
                         "  array given: i32[2] align 8; given[0] = seed; given[1] = n\n"
                         "  array copy: i32[2] align 8; copy[]:u64 = given[]:u64\n"
                         "  let size = &copy[1]\n"
                         "  for i in 0 .. size[]:i32 { y[i] = x[i] + f32(copy[0]) } }");
    for (int seed = 0; seed < 5; seed++) run_scale(b, 40, seed, false);
    assert_int_equal(compiles, 1);
    run_scale(b, 41, 0, false);
    assert_int_equal(compiles, 2);
    variants_free(b->variants);
}

static void grow_array(int64_t open_bytes)
{
    Bench *b =
        bench_on("lockstep-model",
                 "kernel k(size: i64, y: ptr<u8>) { group for g in 0 .. 2 {\n"
                 "  array fixed: u8[2048]; array room: u8[size]\n"
                 "  item for t in 0 .. 8 { room[size - 1 - t] = u8(t); fixed[t] = u8(g); barrier\n"
                 "    y[8 * g + t] = room[size - 8 + t] + fixed[7 - t] } } }");
    b->device.limits.open_local_bytes = open_bytes;
    int64_t free_bytes = (open_bytes ? open_bytes : b->device.limits.local_bytes) - 2048;
    for (int64_t size = 1024; size <= free_bytes + 1024; size += 1024) {
        KernelArg args[] = {arg_integer(size), arg_zeroes(IR_U8, 16)};
        assert_ok(kernel_launch_agrees(&b->device, b->variants, b->module, args, 0));
        assert_int_equal(local_arrays.count, size <= free_bytes ? 2 : 1);
    }
    variants_free(b->variants);
}

static void a_groups_array_stays_in_local_memory_as_it_grows(void **state)
{
    grow_array(0);
    grow_array(INT64_C(100) * 1024);
}

/* gcc 12 takes the variant for any size for a function without effects, unless it is told
 * otherwise. */
static void the_c_compiler_does_not_drop_a_kernel(void **state)
{
    Bench *b =
        bench_on("cpu", "kernel k(n: i32, m: i32, a: ptr<u8>, b: ptr<u8>, out: ptr<u8>) {\n"
                        "  parallel for i in 0 .. n { var x: u8 = b[i]; var sum: u8 = 0\n"
                        "    for k in 0 .. i + 1 { x = x + a[i*n + k] * b[k*m + i] }\n"
                        "    for k in 0 .. n { if a[i*n + k] < a[i*n + i] { sum = sum + x } }\n"
                        "    out[i] = sum + b[i + i] } }");
    for (int n = 4; n < 70; n += 63) {
        KernelArg args[] = {arg_integer(n), arg_integer(n / 9 + 1), arg_random(IR_U8, 5000),
                            arg_random(IR_U8, 5000), arg_zeroes(IR_U8, n)};
        assert_ok(kernel_launch_agrees(&b->device, b->variants, b->module, args, 0));
    }
    variants_free(b->variants);
}

static void overlap_gets_a_variant_of_its_own(void **state)
{
    Bench *b = bench_for(scale);
    for (int i = 0; i < 4; i++) run_scale(b, 40, 1, i % 2);
    assert_int_equal(compiles, 2);
    variants_free(b->variants);
}

static const char *general_schedule(const char *body)
{
    const char *kernel =
        arena_printf(arena, "kernel k(n: i32, a: ptr<f32>, c: ptr<f32>) { %s }", body);
    const char *schedule = "troika-schedule 1\nnest 1\nsplit i 2\nbind group i.0\n";
    const IrModule *module = kernel_parse(kernel);
    Device *device = kernel_device("threads-model");
    Variants *variants = variants_new(&unit_runtime, module, device,
                                      (VariantOptions){.rewrite = true, .schedule = schedule});
    bool ok = true;
    for (int n = 1; ok && n < 12; n += 10)
        ok = kernel_launch_agrees(
            device, variants, module,
            (KernelArg[]){arg_integer(n + 1), arg_random(IR_F32, 200), arg_random(IR_F32, 200)}, 0);
    variants_free(variants);
    return ok ? "accepted" : err.message;
}

static void rows_are_told_apart_with_a_symbolic_size(void **state)
{
    assert_string_equal(
        general_schedule(
            "for i in 0 .. n { for j in 1 .. n { c[i*n + j] = c[i*n + j - 1] + a[j] } }"),
        "accepted");
    assert_contains(
        general_schedule(
            "for i in 0 .. n { for j in 0 .. n { c[i*n + j + 1] = c[i*n + j] + a[j] } }"),
        "may depend on each other");
}

static void the_rewrites_can_be_turned_off(void **state)
{
    IrModule *module =
        kernel_parse("kernel k(n: i32, x: ptr<f32>) { parallel for i in 0 .. n { x[i] = 1.0 } }");
    const IrLimits *limits = &kernel_device("threads-model")->limits;
    KernelArg args[] = {arg_integer(1000), arg_zeroes(IR_F32, 1000)};
    assert_contains(optimised_for(limits, module, args, NULL).code, "f32x8");
    module->as_written = true;
    assert_lacks(optimised_for(limits, module, args, NULL).code, "f32x8");
}

static void a_second_process_compiles_nothing(void **state)
{
    const char *folder = file_scratch_folder(arena, NULL, &err);
    assert_ok(folder);
    setenv("TROIKA_CACHE_DIR", folder, 1);
    for (int run = 0; run < 2; run++) {
        Device *cpu;
        assert_ok(dev_open("cpu", &cpu, &err));
        KernelArg args[] = {arg_integer(50), arg_integer(run), arg_random(IR_F32, 50),
                            arg_zeroes(IR_F32, 50)};
        assert_ok(kernel_agrees(cpu, kernel_parse(scale), kernel_parse(scale), args, 0));
        assert_int_equal(cpu->compiles, run == 0);
        dev_close(cpu);
    }
    file_remove_tree(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(changing_sizes_compile_a_few_times),
        UNIT(values_that_shape_nothing_are_not_fixed),
        UNIT(the_c_compiler_does_not_drop_a_kernel),
        UNIT(overlap_gets_a_variant_of_its_own),
        UNIT(rows_are_told_apart_with_a_symbolic_size),
        UNIT(the_rewrites_can_be_turned_off),
        UNIT(a_second_process_compiles_nothing),
        UNIT(a_size_in_a_copied_struct_is_fixed_and_the_seed_beside_it_is_not),
        UNIT(a_groups_array_stays_in_local_memory_as_it_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
