/* Each goes as far as the product would before it trusts the input. */
#include "targets.h"

#include "device/cuda/cuda.h"
#include "device/fpga/board.h"
#include "emit/emit.h"
#include "hls/core/description.h"
#include "ir/link.h"
#include "ir/text.h"
#include "runtime/programs/grid.h"
#include "runtime/tune/schedule_file.h"

#include <stdlib.h>
#include <string.h>

static const IrLimits threads = {IR_THREADS, 2, 1024, 1, 32, 16, 1 << 19};

/* A stored program's IR goes on to the optimiser and a printer. */
static void try_compiling(Arena *arena, const IrModule *linked, Error *err)
{
    IrLimits limits = linked->float_rules.contract ? threads : cuda_limits(90);
    Guard guard = guard_general(arena, linked);
    OptResult made;
    if (opt_run(arena,
                &(OptRequest){linked, &limits, &guard, NEW_ARRAY(arena, IrArg, guard.count + 1)},
                &made, err))
        emit_module(arena, made.module, limits.execution == IR_THREADS ? &emit_c : &emit_cuda,
                    &limits, err);
}

static bool try_ir(Arena *arena, const char *text, Error *err)
{
    IrModule *module = ir_parse(arena, "input", text, err);
    if (!module) return false;
    const char *printed = ir_print(arena, module, false);
    const IrModule *again = ir_parse(arena, "printed", printed, err);
    if (!again) error_print(err);
    assert(again && !strcmp(printed, ir_print(arena, again, false)));
    LIST_FOR (func, module->funcs) {
        const IrModule *linked =
            (*func)->is_kernel ? ir_link(arena, &module, 1, *func, &(Strings){0}, err) : NULL;
        if (linked) try_compiling(arena, linked, err);
    }
    return true;
}

static bool try_schedules(Arena *arena, const char *text, Error *err)
{
    static const char product[] =
        IR_TEXT_HEADER "kernel product(n: i64, a: ptr<f32>, b: ptr<f32>, c: ptr<f32>) {\n"
                       "    parallel for i in 0 .. n { parallel for j in 0 .. n {\n"
                       "        var sum: f32 = 0\n"
                       "        for k in 0 .. n { sum = sum + a[i * n + k] * b[k * n + j] }\n"
                       "        c[i * n + j] = sum\n"
                       "    } }\n"
                       "}\n";
    const ScheduleFile *file = schedule_file_parse(arena, "input", text, err);
    if (!file) return false;
    if (file->launch)
        schedule_file_launch_distance(file->launch, "n=100 in 1..32768, b overlaps a");

    IrArg args[4] = {{{.i = 100}}};
    for (uint64_t i = 1; i < COUNT_OF(args); i++) args[i] = (IrArg){{.u = i << 20}, i << 20, 40000};
    IrLimits limits = threads;
    if (file->device && !strncmp(file->device, "cuda", 4)) limits = cuda_limits(90);
    const IrModule *module = ir_parse(arena, "product", product, err);
    Guard guard = guard_for(arena, module, &limits, args, NULL);
    Code *code = schedule_file_apply(file, true, (OptRequest){module, &limits, &guard, args}, err);
    code_free(code);
    return code;
}

static bool try_binaries(Arena *arena, const char *text, Error *err)
{
    GridProgram *program = grid_open(json_loads(text, 0, NULL), err);
    if (!program) return false;
    bool ok = true;
    LIST_FOR (kernel, program->kernels) ok &= grid_link(kernel, err);
    grid_close(program);
    return ok;
}

static bool try_cores(Arena *arena, const char *text, Error *err)
{
    return description_parse(arena, "input", text, &(Description){0}, err);
}

static bool try_boards(Arena *arena, const char *text, Error *err)
{
    return board_parse(&(Board){0}, "input", text, err);
}

static const struct {
    const char *name;
    bool (*try)(Arena *arena, const char *text, Error *err);
} targets[] = {{"clauses", fuzz_try_clauses}, {"ir", try_ir},       {"schedules", try_schedules},
               {"binaries", try_binaries},    {"cores", try_cores}, {"boards", try_boards}};

bool fuzz_try(const char *target, const void *bytes, size_t size_bytes)
{
    int i = 0;
    while (strcmp(targets[i].name, target) != 0)
        if (++i == COUNT_OF(targets)) abort();

    /* Not in the arena, so that the sanitiser sees a read past the end. */
    char *text = strndup(bytes, size_bytes);
    Arena *arena = arena_new();
    Error err = {""};
    bool is_taken = targets[i].try(arena, text, &err);
    assert(is_taken || strstr(err.message, "error: "));
    arena_free(arena);
    free(text);
    return is_taken;
}
