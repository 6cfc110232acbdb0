/* `troika opencl-c PREPROCESSED PROGRAM [FLAG]...`, which libtroika runs to build OpenCL C. */
#include "front/opencl/opencl.h"
#include "cli/commands.h"

int command_opencl_c(Arena *arena, Strings args, Error *err)
{
    if (args.count < 2) {
        error_set(err,
                  "`troika opencl-c` is for libtroika; `troika synth FILE.cl` builds a program");
        return COMMAND_FAILED;
    }
    FrontInput in = {file_read(arena, args.at[0], NULL, err),
                     args.at[0],
                     FRONT_OPENCL,
                     false,
                     args,
                     command_root(arena, err)};
    json_t *program = in.text && in.root ? opencl_program(arena, &in, err) : NULL;
    bool ok = program && (json_dump_file(program, args.at[1], JSON_COMPACT) == 0 ||
                          error_set(err, "cannot write '%s'; is the disk full?", args.at[1]));
    json_decref(program);
    return ok ? 0 : COMMAND_FAILED;
}
