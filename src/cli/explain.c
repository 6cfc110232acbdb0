/* `troika explain`. The report is written in src/runtime/reports/explain.c. */
#include "base/file.h"
#include "base/process.h"
#include "base/settings.h"
#include "cli/observe.h"
#include "device/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const Observer explain = {
    "troika explain [--code] [--device NAME] -- PROGRAM [ARGUMENT]...",
    "Runs a program that troika built, and then says for each source line what the optimiser did,\n"
    "and what stood in the way of the rest. The program must run, since loops are rewritten at\n"
    "launch, when their sizes are known. In its place may stand a source file with the compiler's\n"
    "options, and after another -- the arguments: troika explain app.c -ffast-math -- 1024\n\n"
    "  --code         also print the generated code\n"
    "  --device NAME  as TROIKA_DEVICE; an absent one is imagined, cuda as an H100\n",
    (const ObserveOption[]){{"--code", "TROIKA_EXPLAIN_CODE", OBSERVE_FLAG},
                            {"--device", "TROIKA_DEVICE", OBSERVE_TEXT},
                            {NULL}},
};

/* If the chosen device is absent, asks for the explanation of an imagined one. The program then
 * runs on the CPU, only to supply the arguments of its launches. */
static void stand_in_if_absent(void)
{
    const char *name = setting_text("TROIKA_DEVICE", "");
    const DeviceOps *kind = dev_kind_named(name);
    Device *device = NULL;
    Error ignored;
    if (kind && kind->imagine && !dev_open(name, &device, &ignored)) {
        setenv("TROIKA_EXPLAIN_FOR", kind->name, true);
        setenv("TROIKA_DEVICE", "cpu", true);
    }
    dev_close(device);
}

/* The subcommand that builds the file, or NULL if it is not a source. */
static const char *builder_of(const char *path)
{
    static const char *const of_cxx[] = {".cpp", ".cc", ".cxx", ".cu"};
    const char *suffix = strrchr(path, '.');
    for (int i = 0; suffix && i < COUNT_OF(of_cxx); i++)
        if (strcmp(suffix, of_cxx[i]) == 0) return "c++";
    return suffix && strcmp(suffix, ".c") == 0 ? "cc" : NULL;
}

/* Builds the sources and options in `words`, and replaces them there by the program's path. */
static bool build(Arena *arena, const char *folder, Strings *words, Error *err)
{
    const char *path = arena_printf(arena, "%s/program", folder);
    Process compiler = {0};
    PROCESS_ADD(arena, &compiler, "/proc/self/exe", builder_of(words->at[0]), "-O2");
    int i = 0;
    for (; i < words->count && strcmp(words->at[i], "--") != 0; i++)
        PROCESS_ADD(arena, &compiler, words->at[i]);
    PROCESS_ADD(arena, &compiler, "-o", path);
    if (!process_run(arena, &compiler, err)) return false;
    if (compiler.status)
        return error_set(err, "%s cannot be built, so there is nothing to explain", words->at[0]);

    Strings program = {0};
    LIST_PUSH(arena, program, path);
    while (++i < words->count) LIST_PUSH(arena, program, words->at[i]);
    *words = program;
    return true;
}

int command_explain(Arena *arena, Strings args, Error *err)
{
    Strings program = {0};
    if (!observe_read(arena, &explain, args, &program, err)) return COMMAND_FAILED;
    if (!program.count) return 0;
    stand_in_if_absent();
    const char *folder = file_scratch_folder(arena, NULL, err), *report;
    if (!folder) return COMMAND_FAILED;
    int status;
    bool ok = (!builder_of(program.at[0]) || build(arena, folder, &program, err)) &&
              observe_run(arena, program, "TROIKA_EXPLAIN", &report, &status, err);
    file_remove_tree(folder);
    if (ok) fputs(report, stdout);
    return ok ? status : COMMAND_FAILED;
}
