/* `troika synth FILE.cl`. The binary holds IR, since hardware is generated for the sizes of each
 * launch; the report shows the design that takes any size. */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/synth/synth.h"
#include "hls/design.h"
#include "ir/tree.h"
#include "runtime/programs/grid.h"
#include "runtime/programs/opencl_c.h"

#include <stdio.h>
#include <string.h>

enum { USUAL_SIZE = 256, USUAL_ITEMS = 16, BUFFER_SPACING_BYTES = 1 << 24 };

static bool uses_dimension(const IrNode *tree, int dimension)
{
    LIST_FOR (kid, tree->kids)
        if (uses_dimension(*kid, dimension)) return true;
    return tree->op >= IR_GROUP_ID && tree->op <= IR_ITEM_COUNT && tree->number == dimension;
}

static IrArg *likely_arguments(Arena *arena, const IrFunc *kernel, int64_t size)
{
    IrArg *args = NEW_ARRAY(arena, IrArg, kernel->params.count);
    for (int d = 0; d < GRID_DIMENSIONS; d++) {
        bool is_used = uses_dimension(kernel->body, d);
        args[GRID_GROUPS + d].value.i = is_used ? size : 1;
        args[GRID_ITEMS + d].value.i = is_used ? USUAL_ITEMS : 1;
    }
    for (int i = GRID_PARAMS; i < kernel->params.count; i++) {
        IrType type = kernel->params.at[i]->type;
        uint64_t address = (uint64_t)i * BUFFER_SPACING_BYTES;
        if (ir_is_integer(type)) args[i].value = ir_integer_value(type.scalar, (uint64_t)size);
        if (type.scalar == IR_PTR) args[i] = (IrArg){{.u = address}, address, BUFFER_SPACING_BYTES};
    }
    return args;
}

static bool design(Arena *arena, GridKernel *kernel, const IrLimits *limits, Error *err)
{
    if (!grid_link(kernel, err)) return false;
    if (kernel->globals.count) {
        printf("%s has channels, so its design depends on the kernels that run with it;\n"
               "  `troika synth -- PROGRAM` reports on that\n\n",
               kernel->name);
        return true;
    }
    const IrFunc *func = kernel->linked->funcs.at[0];
    IrArg *args = likely_arguments(arena, func, USUAL_SIZE);
    Guard small = guard_for(arena, kernel->linked, limits, likely_arguments(arena, func, 1), NULL);
    Guard guard = guard_for(arena, kernel->linked, limits, args, &small);
    OptResult made;
    return opt_run(arena, &(OptRequest){kernel->linked, limits, &guard, args}, &made, err) &&
           hls_generate(arena, made.module, limits, NEW(arena, HlsDesign), err);
}

static bool design_all(Arena *arena, GridProgram *program, Error *err)
{
    Device *fpga = NULL;
    bool ok = dev_open("fpga", &fpga, err);
    LIST_FOR (kernel, program->kernels) ok = ok && design(arena, kernel, &fpga->limits, err);
    dev_close(fpga);
    return ok;
}

bool synth_opencl(Arena *arena, const char *path, Strings options, const char *binary, bool reports,
                  Error *err)
{
    OpenclBuild build = {command_root(arena, err), path, file_read(arena, path, NULL, err),
                         options};
    if (!build.root || !build.source) return false;
    const char *slash = strrchr(path, '/');
    if (slash)
        LIST_PUSH(arena, build.options, arena_printf(arena, "-I%.*s/", (int)(slash - path), path));
    LIST_PUSH(arena, build.options, "-DINTELFPGA_CL");
    LIST_PUSH(arena, build.options, "-DALTERA_CL");
    json_t *json = opencl_c_build(arena, &build);
    fputs(build.log, stderr);
    if (!json) return error_set(err, "'%s' was not written", binary);
    GridProgram *program = grid_open(json, err);
    slash = strrchr(binary, '/');
    bool ok = program && (!reports || design_all(arena, program, err)) &&
              (!slash || slash == binary ||
               file_make_folders(arena_strndup(arena, binary, (size_t)(slash - binary)), err)) &&
              (json_dump_file(json, binary, JSON_COMPACT) == 0 ||
               error_set(err, "cannot write '%s'", binary));
    grid_close(program);
    return ok;
}
