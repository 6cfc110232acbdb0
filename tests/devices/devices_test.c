/* The suite that every device runs: each kernel in this folder, on awkward sizes, against the
 * interpreter.
 *
 *     devices_test DEVICE [KERNEL...]
 *
 * Comments in a kernel's file say how it is run:
 *     # arguments: n 1.5 f32*n*4 2+1   the size, a number, a random buffer, and a pointer one
 *                                      element into argument 2
 *     # largest: 65                    no greater size
 *     # tolerance: 1e-5                for floats; without it they must be equal
 *     # fails above 12: TEXT           at greater sizes the launch must fail with this text
 * DEVICE.txt lists the kernels that the device refuses, as `cannot KERNEL: REASON` or
 * `not yet KERNEL: REASON`. One of those that passes fails the suite, so that the list stays true.
 */
#include "../unit/kernel.h"
#include "base/file.h"
#include "ir/text.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_SKIPPED = 77 };

static const char *device_name;

/* The rest of the line that starts with `key`, or `missing`. */
static const char *line_after(const char *text, const char *key, const char *missing)
{
    const char *found = strstr(text, arena_printf(arena, "\n%s", key));
    if (!found) return missing;
    found += 1 + strlen(key);
    return arena_strndup(arena, found, strcspn(found, "\n"));
}

static KernelArg argument(char *word, int64_t n)
{
    char *rest;
    if (strcmp(word, "n") == 0) return arg_integer(n);
    if (!strchr(word, '*')) {
        double number = strtod(word, &rest);
        return *rest ? arg_alias((int)number, strtol(rest, NULL, 10)) : arg_real(number);
    }
    const char *type = strtok_r(word, "*", &rest);
    IrScalar element = IR_BOOL;
    while (strcmp(ir_scalars[element].name, type) != 0) assert_true(++element < IR_SCALAR_COUNT);
    int64_t count = 1;
    for (const char *factor; (factor = strtok_r(NULL, "*", &rest));)
        count *= *factor == 'n' ? n : strtol(factor, NULL, 10);
    return arg_random(element, count);
}

static KernelArg *arguments(const char *text, int64_t n)
{
    LIST(KernelArg) args = {0};
    char *rest = arena_strdup(arena, line_after(text, "# arguments:", ""));
    for (char *word; (word = strtok_r(NULL, " ", &rest));)
        LIST_PUSH(arena, args, argument(word, n));
    return args.at;
}

static bool passes_at(Variants *variants, const IrModule *module, const char *text, int64_t n)
{
    Device *device = kernel_device(device_name);
    char *message;
    const char *failure = line_after(text, "# fails above ", NULL);
    if (!failure || n <= strtol(failure, &message, 10))
        return kernel_launch_agrees(device, variants, module, arguments(text, n),
                                    strtod(line_after(text, "# tolerance:", "0"), NULL));
    if (kernel_run_variant(device, variants, module->funcs.at[0], arguments(text, n), NULL))
        return error_set(&err, "the launch did not fail");
    return strstr(err.message, message + strlen(": "));
}

static bool passes(const char *name, const char *text)
{
    const IrModule *module = ir_parse(arena, name, text, &err);
    assert_ok(module);
    int64_t largest = strtol(line_after(text, "# largest:", "1000000"), NULL, 10);
    Variants *variants = variants_new(&unit_runtime, module, kernel_device(device_name),
                                      (VariantOptions){.rewrite = true});
    bool ok = true;
    for (int i = COUNT_OF(kernel_awkward_sizes) - 1; ok && i >= 0; i--) {
        int64_t n = kernel_awkward_sizes[i];
        ok = n > largest || passes_at(variants, module, text, n) ||
             error_note(&err, "with n = %d", (int)n);
    }
    variants_free(variants);
    return ok;
}

static const char *suite_file(const char *name, const char *suffix)
{
    const char *text =
        file_read(arena, unit_path(arena_printf(arena, "devices/%s%s", name, suffix)), NULL, &err);
    assert_ok(text);
    return text;
}

static void run_kernel(void **state)
{
    const char *name = *state, *refusals = suite_file(device_name, ".txt");
    const char *cannot = line_after(refusals, arena_printf(arena, "cannot %s:", name), NULL);
    const char *not_yet = line_after(refusals, arena_printf(arena, "not yet %s:", name), NULL);
    bool ok = passes(arena_printf(arena, "%s.ir", name), suite_file(name, ".ir"));
    if (!cannot && !not_yet) {
        assert_ok(ok);
        return;
    }
    if (ok) fail_msg("%s passes now; take it out of %s.txt", name, device_name);

    /* A refusal names a line of the kernel, which a wrong result does not. */
    assert_contains(err.message, arena_printf(arena, "%s.ir:", name));
    print_message("%s:%s\n", cannot ? "cannot" : "not yet", cannot ? cannot : not_yet);
    skip();
}

static Strings all_kernels(void)
{
    Strings names = {0};
    glob_t found = {0};
    glob(unit_path("devices/*.ir"), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *file = strrchr(found.gl_pathv[i], '/') + 1;
        LIST_PUSH(arena, names, arena_strndup(arena, file, strlen(file) - strlen(".ir")));
    }
    globfree(&found);
    return names;
}

int main(int argc, char **argv)
{
    Arena *lasting = arena = arena_new();
    Strings names = argc > 2 ? (Strings){(const char **)argv + 2, argc - 2} : all_kernels();
    int status = EXIT_FAILURE;
    device_name = argv[1];
    if (argc < 2 || !names.count) {
        fprintf(stderr, "usage: devices_test DEVICE [KERNEL...], with kernels in %s\n",
                unit_path("devices"));
    } else if (!kernel_device(device_name)) {
        printf("skipped: %s\n", error_cause(&err));
        status = EXIT_SKIPPED;
    } else {
        struct CMUnitTest *tests = NEW_ARRAY(lasting, struct CMUnitTest, names.count);
        for (int i = 0; i < names.count; i++)
            tests[i] = (struct CMUnitTest){names.at[i], run_kernel, unit_start, unit_stop,
                                           (void *)names.at[i]};
        status = _cmocka_run_group_tests(device_name, tests, (size_t)names.count, NULL, NULL) != 0;
    }
    kernel_close_devices();
    arena_free(lasting);
    return status;
}
