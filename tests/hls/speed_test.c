/* Naive kernels against the cycles that they may take on the default board, results checked.
 *
 *     hls_speed_test [NAME...]
 *
 * Each kernel is a file in kernels/. Without names, all of them run. */
#include "designs.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_ARGS = 8 };

typedef struct Case {
    const char *name, *file;
    int multipliers;
    int64_t most_cycles;
    struct {
        IrScalar element; /* IR_VOID for a number */
        int64_t count;
    } args[MOST_ARGS];
} Case;

// clang-format off
static const Case cases[] = {
    {"sobel", "sobel", 64, 256 * 256 / 4,
     {{0, 256}, {0, 256}, {IR_U8, 256 * 256L}, {IR_U8, 256 * 256L}}},
    {"matmul-32", "matmul", 64, 2500,
     {{0, 32}, {IR_F32, 1024}, {IR_F32, 1024}, {IR_F32, 1024}}},
    {"matmul-128", "matmul", 64, 128 * 128 * 128 / 48,
     {{0, 128}, {IR_F32, 16384}, {IR_F32, 16384}, {IR_F32, 16384}}},
    {"matmul-int", "matmul-int", 1, 290000,
     {{0, 64}, {IR_I32, 4096}, {IR_I32, 4096}, {IR_I32, 4096}}},
    {"matmul-short", "matmul-short", 512, 512 * 512 * 10 / 8,
     {{0, 512}, {IR_I16, 1 << 18}, {IR_I16, 1 << 18}, {IR_I32, 1 << 18}}},
    {"gemm", "gemm", 64, 220000,
     {{0, 200}, {0, 220}, {0, 240}, {0, 2}, {0, 3}, {IR_F32, 44000}, {IR_F32, 48000}, {IR_F32, 52800}}},
    {"stencil", "stencil", 64, 2500,
     {{0, 128}, {0, 64}, {IR_I32, 8192}, {IR_I32, 9}, {IR_I32, 8192}}},
    {"saxpy", "saxpy", 64, 65536 / 8 * 10 / 8,
     {{0, 65536}, {0, 3}, {IR_F32, 65536}, {IR_F32, 65536}}},
    {"fir", "fir", 64, 16384 * 32 / 64 * 10 / 8,
     {{0, 16384}, {0, 32}, {IR_F32, 16384 + 31}, {IR_F32, 32}, {IR_F32, 16384}}},
    {"median", "median", 64, 254 * 254 / 4,
     {{0, 256}, {0, 256}, {IR_U8, 256 * 256L}, {IR_U8, 256 * 256L}}},
};
// clang-format on

static KernelArg *arguments(const Case *c, const IrFunc *kernel)
{
    KernelArg *args = NEW_ARRAY(arena, KernelArg, MOST_ARGS);
    for (int i = 0; i < kernel->params.count; i++) {
        int64_t count = c->args[i].count;
        args[i] = c->args[i].element                        ? arg_random(c->args[i].element, count)
                  : ir_is_float(kernel->params.at[i]->type) ? arg_real((double)count)
                                                            : arg_integer(count);
    }
    return args;
}

static void run_case(void **state)
{
    const Case *c = *state;
    const IrModule *module = design_kernel(c->file);
    const IrFunc *kernel = module->funcs.at[0];
    Device *fpga = kernel_device("fpga");
    assert_ok(fpga);
    fpga->limits.multipliers = c->multipliers;

    Variants *variants =
        variants_new(&unit_runtime, module, fpga, (VariantOptions){.rewrite = true});
    Cost done = {0};
    bool ok = kernel_launch_agrees(fpga, variants, module, arguments(c, kernel), 0) &&
              kernel_run_variant(fpga, variants, kernel, arguments(c, kernel), &done);
    variants_free(variants);
    assert_ok(ok);
    print_message("%s: %" PRIu64 " simulated cycles\n", c->name, done.cycles);
    assert_in_range(done.cycles, 1, c->most_cycles);
}

int main(int argc, char **argv)
{
    struct CMUnitTest tests[COUNT_OF(cases)];
    size_t count = 0;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        bool is_chosen = argc == 1;
        for (int k = 1; k < argc; k++) is_chosen |= !strcmp(argv[k], cases[i].name);
        if (is_chosen)
            tests[count++] = (struct CMUnitTest){cases[i].name, run_case, unit_start, unit_stop,
                                                 (void *)&cases[i]};
    }
    return count == 0 || _cmocka_run_group_tests("speed", tests, count, NULL, NULL) != 0;
}
