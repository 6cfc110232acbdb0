/* Random kernels against the interpreter.
 *
 *     hls_random_test simulate|lint|print FIRST_SEED COUNT
 *
 * A third of the simulated ones are launched again with other sizes, which builds the variant that
 * takes them as arguments. */
#include "designs.h"
#include "random_kernel.h"

#include <stdio.h>
#include <stdlib.h>

static const char *mode;

static void simulate(uint64_t seed, const IrModule *module)
{
    Device *fpga = kernel_device("fpga");
    assert_ok(fpga);
    Variants *variants =
        variants_new(&unit_runtime, module, fpga, (VariantOptions){.rewrite = seed % 16 != 0});
    bool overlap = seed % 5 == 0, ok = true;
    for (int launches = seed % 3 ? 1 : 3; ok && launches--;)
        ok = kernel_launch_agrees(fpga, variants, module, random_arguments(&seed, overlap), 0);
    variants_free(variants);
    assert_ok(ok);
}

static void try_seed(void **state)
{
    uint64_t seed = *(const uint64_t *)*state;
    const char *text = random_kernel(seed);
    if (!strcmp(mode, "print")) {
        fputs(text, stdout);
    } else if (!strcmp(mode, "lint")) {
        const HlsDesign *design =
            design_for(kernel_parse(text), random_arguments(&seed, false), 64);
        assert_ok(design && design_is_lint_clean(design));
    } else {
        simulate(seed, kernel_parse(text));
    }
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: hls_random_test simulate|lint|print FIRST_SEED COUNT\n", stderr);
        return EXIT_FAILURE;
    }
    Arena *lasting = arena_new();
    size_t count = strtoul(argv[3], NULL, 10);
    uint64_t *seeds = NEW_ARRAY(lasting, uint64_t, count);
    struct CMUnitTest *tests = NEW_ARRAY(lasting, struct CMUnitTest, count);
    mode = argv[1];
    for (size_t i = 0; i < count; i++) {
        seeds[i] = strtoull(argv[2], NULL, 10) + i;
        tests[i] = (struct CMUnitTest){arena_printf(lasting, "seed %d", (int)seeds[i]), try_seed,
                                       unit_start, unit_stop, &seeds[i]};
    }
    int failures = _cmocka_run_group_tests(mode, tests, count, NULL, NULL);
    arena_free(lasting);
    return failures != 0;
}
