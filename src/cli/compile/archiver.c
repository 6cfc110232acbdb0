/* troika-gcc-ar, troika-llvm-ranlib and the like. CMake takes the "troika-" of troika-cc for the
 * prefix of a toolchain, and looks for that toolchain's archiver for link-time optimisation. These
 * commands run the system's ar or ranlib with the plug-in that reads the host compiler's LTO
 * objects. */
#include "base/process.h"
#include "base/settings.h"
#include "cli/commands.h"

#include <string.h>

/* The path of the LTO plug-in, or NULL if neither host compiler has one. clang's is two levels
 * above its resource folder. */
static const char *find_plug_in(Arena *arena, bool of_clang)
{
    const char *compilers[] = {setting_text("TROIKA_CC", "cc"), setting_text("TROIKA_CXX", "c++")};
    for (int i = 0; i < COUNT_OF(compilers); i++) {
        Process query = process_of(arena, compilers[i]);
        PROCESS_ADD(arena, &query,
                    of_clang ? "-print-file-name=../../LLVMgold.so"
                             : "-print-file-name=liblto_plugin.so");
        if (process_check(arena, &query, &(Error){0}) && *query.output == '/')
            return arena_strndup(arena, query.output, strcspn(query.output, "\n"));
    }
    return NULL;
}

static int run(Arena *arena, const char *tool, bool of_clang, Strings args, Error *err)
{
    Process process = process_of(arena, tool);
    const char *plug_in = find_plug_in(arena, of_clang);
    if (plug_in) PROCESS_ADD(arena, &process, "--plugin", plug_in);
    LIST_FOR (arg, args) PROCESS_ADD(arena, &process, *arg);
    return process_run(arena, &process, err) ? process.status : COMMAND_FAILED;
}

int command_gcc_ar(Arena *arena, Strings args, Error *err)
{
    return run(arena, "ar", false, args, err);
}

int command_gcc_ranlib(Arena *arena, Strings args, Error *err)
{
    return run(arena, "ranlib", false, args, err);
}

int command_llvm_ar(Arena *arena, Strings args, Error *err)
{
    return run(arena, "ar", true, args, err);
}

int command_llvm_ranlib(Arena *arena, Strings args, Error *err)
{
    return run(arena, "ranlib", true, args, err);
}
