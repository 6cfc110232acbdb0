/* A core has no variants. Its one design is built for its first launch. */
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
    CoreBuild *b = owner;
    const Kernel *k = b->kernel;
    return kernel_core_ops(k)->compile(k->queue->device, &k->core_region, &b->compiled,
                                       &b->was_built, err);
}

static bool install(void *owner, const Error *failure)
{
    CoreBuild *b = owner;
    Kernel *k = b->kernel;
    b->has_failed = failure;
    if (failure) {
        b->failure = *failure;
        return false;
    }
    k->queue->device->compiles += b->was_built;
    b->has_failed = !kernel_core_ops(k)->load(b->compiled, k->core_is_checked, &b->failure);
    if (b->has_failed)
        kernel_core_ops(k)->close(b->compiled);
    else
        k->core = b->compiled;
    return b->was_built;
}

bool core_launch_request(Kernel *kernel, Error *err)
{
    CoreBuild *b = kernel->core_build;
    if (b->has_failed) *err = b->failure;
    if (kernel->core || b->has_failed) return kernel->core;
    return build_request(kernel->queue->runtime, (BuildJob){compile, install, b, kernel->site},
                         &b->build, err);
}

bool core_launch_run(const Call *call, Cost *cost, Error *err)
{
    Kernel *k = call->kernel;
    CoreBuild *b = k->core_build;
    if (!k->core && !call->may_retry) {
        build_complete(b->build);
        if (!k->core && !b->has_failed) build_now((BuildJob){compile, install, b});
    }
    if (!core_launch_request(k, err)) return false;
    CoreArg args[k->param_count + 1];
    for (int i = 0; i < k->param_count; i++) {
        args[i] = (CoreArg){call->args[i].value, call->sections[i].size_bytes};
        if (k->params[i].scalar == IR_PTR) args[i].value.i += call->sections[i].offset;
    }
    return kernel_core_ops(k)->run(k->core, args, cost, err);
}

void core_launch_close(Kernel *kernel)
{
    if (kernel->core_build) build_complete(kernel->core_build->build);
    if (kernel->core) kernel_core_ops(kernel)->close(kernel->core);
}
