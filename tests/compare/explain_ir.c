/* Makes the variants of a kernel in IR text without launching it, so that TROIKA_EXPLAIN reports
 * them. `make compare-code` uses it for the .ir files of the tests.
 *
 *     explain_ir FILE ARGUMENTS...
 *
 * Each ARGUMENTS is one launch, and has a word for each parameter: a number, or for a pointer
 * BUFFER:BYTES:OFFSET, where equal numbers for BUFFER mean the same buffer. */
#include "base/file.h"
#include "ir/text.h"
#include "runtime/launch/kernel.h"

#include <stdio.h>
#include <stdlib.h>

/* No memory is needed behind the addresses, since nothing runs. */
static IrArg read_argument(IrType type, char **text)
{
    if (ir_is_float(type)) return (IrArg){ir_float_value(type.scalar, strtold(*text, text))};
    uint64_t number = (uint64_t)strtoll(*text, text, 10);
    if (type.scalar != IR_PTR) return (IrArg){ir_integer_value(type.scalar, number)};
    uint64_t address = (number + 1) << 32;
    uint64_t size_bytes = **text == ':' ? strtoull(*text + 1, text, 10) : 0;
    uint64_t offset = **text == ':' ? strtoull(*text + 1, text, 10) : 0;
    return (IrArg){{.u = address + offset}, address, size_bytes};
}

static bool explain_launch(Arena *arena, Kernel *kernel, char *words, Error *err)
{
    IrArg *args = NEW_ARRAY(arena, IrArg, kernel->param_count + 1);
    for (int p = 0; p < kernel->param_count; p++) {
        const char *before = words;
        args[p] = read_argument(ir_type(kernel->params[p].scalar), &words);
        if (words == before) return error_set(err, "'%s' has no argument", kernel->params[p].name);
    }
    return kernel_variant(&(Call){kernel, kernel->queue, args}, err);
}

static bool explain_file(Arena *arena, Runtime *runtime, const char *path, char **launches,
                         Error *err)
{
    const char *text = file_read(arena, path, NULL, err);
    const IrModule *module = text ? ir_parse(arena, path, text, err) : NULL;
    Queue *queue = module ? runtime_default_queue(runtime, err) : NULL;
    if (!queue) return false;
    const IrFunc *func = module->funcs.at[0];
    Kernel kernel = {.queue = queue, .place = func->place, .name = func->name};
    kernel_open_derived(&kernel, arena, module, (VariantOptions){.rewrite = true});
    bool ok = true;
    for (; ok && *launches; launches++) ok = explain_launch(arena, &kernel, *launches, err);
    kernel_close(&kernel);
    return ok;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: explain_ir FILE ARGUMENTS...\n", stderr);
        return EXIT_FAILURE;
    }
    Arena *arena = arena_new();
    Error err;
    RunOptions options;
    Runtime runtime = {0};
    bool ok = options_read(&options, &err) && runtime_open(&runtime, options, &err) &&
              explain_file(arena, &runtime, argv[1], argv + 2, &err);
    if (!ok) fprintf(stderr, "%s\n", err.message);
    runtime_close(&runtime);
    arena_free(arena);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
