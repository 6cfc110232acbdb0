/* The trials behind `troika devices`. Each device and each part of the set-up is really used once,
 * since something that is installed may still not work. */
#include "cli/diagnose.h"

#include "base/cache.h"
#include "base/process.h"
#include "base/settings.h"
#include "cli/commands.h"
#include "hls/tools.h"
#include "ir/text.h"
#include "runtime/compile/variants.h"
#include "runtime/multi/multi_device.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool diagnose_device(Arena *arena, Device *device, Error *err)
{
    if (multi_is_open(device)) return true; /* it compiles nothing itself */

    /* No kernel is tried on an FPGA: a design takes seconds to build, and a real board holds only
     * the user's design. */
    if (device->limits.execution == IR_PIPELINES)
        return !device->is_simulated || tool_find(arena, TOOL_CXX, &(Tool){0}, err);

    static const char text[] =
        IR_TEXT_HEADER "kernel answer(out: ptr<i32>, n: i32) {\n    out[] = 6 * n\n}\n";
    IrModule *module = ir_parse(arena, "trial", text, err);
    int32_t answer = 0;
    DevPtr out = 0;
    if (!module || !device->ops->alloc(device, sizeof answer, &out, err)) return false;
    Runtime runtime = {0};
    /* Cannot fail, since the default options ask for no reports. */
    runtime_open(&runtime, options_default, err);
    Variants *variants = variants_new(&runtime, module, device, (VariantOptions){0});
    IrArg args[] = {{{.u = out}, out, sizeof answer}, {{.i = 7}}};
    bool ok = variants_run(variants, args, NULL, err) && dev_wait(&device->queue, err) &&
              dev_read(&device->queue, &answer, out, sizeof answer, err);
    variants_free(variants);
    runtime_close(&runtime);
    device->ops->release(device, out);
    return ok &&
           (answer == 42 ||
            error_set(err, "a kernel made %d of 6 * 7; its compiler or driver is faulty", answer));
}

static const char *try_compiler(Arena *arena, const char *setting, const char *usual,
                                const char *suffix, Error *err)
{
    static const char text[] =
        "#include <omp.h>\n#include <stdio.h>\nint main(void) { return !omp_get_max_threads(); }\n";
    const char *name = setting_text(setting, usual),
               *folder = file_scratch_folder(arena, NULL, err);
    if (!folder) return error_note(err, "set TMPDIR to a folder that you can write to"), NULL;
    const char *source = arena_printf(arena, "%s/trial%s", folder, suffix),
               *program = arena_printf(arena, "%s/trial", folder);
    Process compiler = process_of(arena, name);
    PROCESS_ADD(arena, &compiler, "-fopenmp", source, "-o", program);
    bool ok = file_write(source, text, strlen(text), err) && process_check(arena, &compiler, err) &&
              (access(program, F_OK) == 0 || error_set(err, "'%s' made no program", name));
    file_remove_tree(folder);
    if (!ok)
        error_note(err, "install gcc and g++, or clang with libomp, or name another in %s",
                   setting);
    return ok ? name : NULL;
}

static const char *try_c(Arena *arena, Error *err)
{
    return try_compiler(arena, "TROIKA_CC", "cc", ".c", err);
}

static const char *try_cxx(Arena *arena, Error *err)
{
    return try_compiler(arena, "TROIKA_CXX", "c++", ".cpp", err);
}

static const char *try_files(Arena *arena, Error *err)
{
    static const char *const needed[] = {"lib/libtroika.so", "lib/libtroika_hooks.a",
                                         "lib/libtroika_opencl.so"};
    const char *root = command_root(arena, err);
    for (int i = 0; root && i < COUNT_OF(needed); i++)
        if (access(arena_printf(arena, "%s/%s", root, needed[i]), R_OK) != 0)
            return error_set(err, "%s/%s is missing; install troika again", root, needed[i]), NULL;
    return root;
}

static const char *try_cache(Arena *arena, Error *err)
{
    const char *folder;
    if (!cache_open(arena, &folder, err)) return NULL;
    if (!folder)
        return error_note(err,
                          "each run compiles again; set TROIKA_CACHE_DIR to a folder of yours"),
               NULL;
    return access(folder, W_OK) == 0 ? folder : arena_printf(arena, "%s, read-only", folder);
}

const Diagnosis diagnoses[] = {
    {"files", try_files}, {"cache", try_cache}, {"cc", try_c}, {"c++", try_cxx}, {0}};
