/* Builds and runs a user's core. A core has no variants: its one design is built for its first
 * launch. */
#include "runtime/launch/core_launch.h"

typedef struct CoreBuild {
    Kernel *kernel;
    Build *build;
    DevCore *compiled;
    bool was_built, has_failed;
    Error failure;
} CoreBuild;

void kernel_open_core(Kernel *kernel, Arena *arena, CoreRegion region, bool is_checked)
{
    kernel->core_build = NEW(arena, CoreBuild);
    kernel->core_build->kernel = kernel;
    kernel->core_region = region;
    kernel->core_is_checked = is_checked;
    Access *access = kernel->summary.params = NEW_ARRAY(arena, Access, region.variables.count + 1);
    LIST_FOR (variable, region.variables)
        *access++ = (Access){variable->is_input, variable->is_output};
}

static bool compile(void *owner, Error *err)
{
    CoreBuild *core_build = owner;
    const Kernel *k = core_build->kernel;
    return kernel_core_ops(k)->compile(k->queue->device, &k->core_region, &core_build->compiled,
                                       &core_build->was_built, err);
}

static bool install(void *owner, const Error *failure)
{
    CoreBuild *core_build = owner;
    Kernel *k = core_build->kernel;
    core_build->has_failed = failure;
    if (failure) {
        core_build->failure = *failure;
        return false;
    }
    k->queue->device->compiles += core_build->was_built;
    core_build->has_failed =
        !kernel_core_ops(k)->load(core_build->compiled, k->core_is_checked, &core_build->failure);
    if (core_build->has_failed)
        kernel_core_ops(k)->close(core_build->compiled);
    else
        k->core = core_build->compiled;
    return core_build->was_built;
}

bool core_launch_request(Kernel *kernel, Error *err)
{
    CoreBuild *core_build = kernel->core_build;
    if (core_build->has_failed) *err = core_build->failure;
    if (kernel->core || core_build->has_failed) return kernel->core;
    return build_request(kernel->queue->runtime,
                         (BuildJob){compile, install, core_build, kernel->site}, &core_build->build,
                         err);
}

bool core_launch_run(const Call *call, Cost *cost, Error *err)
{
    Kernel *k = call->kernel;
    CoreBuild *core_build = k->core_build;
    if (!k->core && !call->may_retry) {
        build_complete(core_build->build);
        if (!k->core && !core_build->has_failed)
            build_now((BuildJob){compile, install, core_build});
    }
    if (!core_launch_request(k, err)) return false;
    CoreArg args[k->param_count + 1];
    for (int i = 0; i < k->param_count; i++) {
        args[i] = (CoreArg){call->args[i].value, call->core_ranges[i].size_bytes};
        if (k->params[i].scalar == IR_PTR) args[i].value.i += call->core_ranges[i].offset;
    }
    return kernel_core_ops(k)->run(k->core, args, cost, err);
}

void core_launch_close(Kernel *kernel)
{
    if (kernel->core_build) build_complete(kernel->core_build->build);
    if (kernel->core) kernel_core_ops(kernel)->close(kernel->core);
}
