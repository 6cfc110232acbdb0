/* Builds the translated text as troika builds any OpenCL program, but only up to the pass that
 * finds races. */
#include "translate/device/race_probe.h"

#include "runtime/programs/grid.h"
#include "runtime/programs/opencl_c.h"

ProbedKernels probe_kernels(Arena *arena, const char *root, const char *opencl_text)
{
    static const IrLimits any_gpu = {IR_LOCKSTEP, .takes_any_size = true};
    ProbedKernels probed = {0};
    Error ignored;
    json_t *json = opencl_c_build(arena, &(OpenclBuild){root, "translated.cl", opencl_text});
    GridProgram *program = json ? grid_open(json, &ignored) : NULL;
    if (!program) return probed;
    LIST_FOR (kernel, program->kernels) {
        if (!grid_link(kernel, &ignored)) continue;
        Guard guard = guard_general(arena, kernel->linked);
        OptRequest request = {kernel->linked, &any_gpu, &guard,
                              NEW_ARRAY(arena, IrArg, guard.count)};
        kernel->linked->has_warps = true;
        RaceReport race = opt_find_races(arena, &request);
        if (race.note) {
            race.load.file = arena_strdup(arena, race.load.file);
            race.store.file = arena_strdup(arena, race.store.file);
        }
        LIST_PUSH(arena, probed, {arena_strdup(arena, kernel->name), race});
    }
    grid_close(program);
    return probed;
}
