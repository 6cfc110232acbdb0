/* A GPU's costs follow from what its driver reports, and decide which launches are fused. */
#include "base/text.h"
#include "device/costs.h"
#include "device/cuda/cuda.h"
#include "kernel.h"
#include "opt/across/fusion.h"
#include "opt/opt.h"

enum { SIDE = 256, ARRAY_BYTES = SIDE * SIDE * 4 };

/* A GPU for laptops, with about a thirtieth of the reference's rates. */
static const GpuHardware small_gpu = {.units = 6,
                                      .lanes_per_unit = 128,
                                      .clock_khz = 1500000,
                                      .memory_clock_khz = 3500000,
                                      .memory_bus_bits = 128};

static void the_reference_has_the_fitted_costs(void **state)
{
    IrLimits limits = {.costs = dev_gpu_costs(dev_reference_gpu)};
    assert_true(fusion_launch_cost(&limits) == 8e6);
    assert_int_equal(limits.costs.operations_per_ns, 16 * limits.costs.memory_bytes_per_ns);
}

static void rates_scale_with_the_hardware(void **state)
{
    IrCosts whole = dev_gpu_costs(dev_reference_gpu);
    GpuHardware gpu = dev_reference_gpu;
    gpu.units /= 4;
    gpu.memory_bus_bits /= 2;
    assert_int_equal(dev_gpu_costs(gpu).operations_per_ns, whole.operations_per_ns / 4);
    assert_int_equal(dev_gpu_costs(gpu).memory_bytes_per_ns, whole.memory_bytes_per_ns / 2);
    gpu.memory_clock_khz = 0;
    assert_int_equal(dev_gpu_costs(gpu).memory_bytes_per_ns, whole.memory_bytes_per_ns / 4);
    gpu.clock_khz = 0;
    assert_int_equal(dev_gpu_costs(gpu).operations_per_ns, whole.operations_per_ns);
    assert_int_equal(dev_gpu_costs((GpuHardware){1, 1, 1, 1, 1}).memory_bytes_per_ns, 1);
}

/* A launch that computes `body` for the interior of a square, reading buffer `in` and writing the
 * next one. */
static Waiting launch_of(const IrLimits *limits, const char *body, int in)
{
    const IrModule *module = kernel_parse(
        arena_printf(arena,
                     "kernel k(n: i32, a: ptr<f32>, b: ptr<f32>) {\n"
                     "parallel for i in 1 .. n - 1 { parallel for j in 0 .. n { %s } } }",
                     body));
    IrArg args[] = {{{.i = SIDE}},
                    {{.u = 1 << 24}, 1 << 24, ARRAY_BYTES},
                    {{.u = 2 << 24}, 2 << 24, ARRAY_BYTES}};
    Guard guard = guard_for(arena, module, limits, args, NULL);
    const IrModule *canonical =
        opt_canonical_form(arena, &(OptRequest){module, limits, &guard, args}, &err);
    assert_ok(canonical);
    Sweep *sweep = NEW(arena, Sweep);
    assert_null(sweep_of(arena, canonical, sweep));
    Use *uses = NEW_ARRAY(arena, Use, 3);
    uses[1] = (Use){in, .reads = true, .room_bytes = ARRAY_BYTES};
    uses[2] = (Use){in + 1, .writes = true, .room_bytes = ARRAY_BYTES};
    return (Waiting){sweep, .uses = uses, .use_count = 3};
}

/* Fusing a stencil with a costly producer saves a launch, but recomputes the producer's halo. */
static int batches_on(GpuHardware gpu)
{
    IrLimits limits = cuda_limits(90);
    limits.units = dev_reference_gpu.units;
    limits.costs = dev_gpu_costs(gpu);
    Text producer = {arena};
    text_printf(&producer, "var x: f32 = a[i*n + j]\n");
    for (int i = 0; i < 150; i++) text_printf(&producer, "x = x * x + 0.25\n");
    text_printf(&producer, "b[i*n + j] = x");
    Waiting launches[] = {
        launch_of(&limits, text_string(&producer), 1),
        launch_of(&limits, "b[i*n + j] = a[(i - 1)*n + j] + a[(i + 1)*n + j]", 2)};
    return window_plan(arena, &(Window){launches, 2}, &limits, 0).count;
}

static void a_small_gpu_does_not_recompute_to_save_a_launch(void **state)
{
    assert_int_equal(batches_on(dev_reference_gpu), 1);
    assert_int_equal(batches_on(small_gpu), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(the_reference_has_the_fitted_costs),
                                       UNIT(rates_scale_with_the_hardware),
                                       UNIT(a_small_gpu_does_not_recompute_to_save_a_launch)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
