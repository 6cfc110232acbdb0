/* A model is the interpreter with other limits. The CUDA model also compiles each module with
 * NVRTC. */
#include "model.h"

#include "device/costs.h"
#include "device/cuda/cuda.h"
#include "device/cuda/nvrtc.h"
#include "device/interp/interp.h"
#include "unit.h"

enum { H100 = 90 };

static const IrLimits threads = {.execution = IR_THREADS,
                                 .units = 2,
                                 .max_items = 1024,
                                 .lockstep_items = 1,
                                 .vector_bytes = 32,
                                 .vector_registers = 16,
                                 .local_bytes = 65536,
                                 .cache_bytes = 4096,
                                 .has_masks = true};

static const IrLimits pipelines = {.execution = IR_PIPELINES,
                                   .units = 1,
                                   .max_items = 1024,
                                   .lockstep_items = 1,
                                   .vector_bytes = 64,
                                   .multipliers = 64};

static bool compile_twice(const Device *d, const IrModule *module, Program **out, bool *built,
                          Error *error)
{
    const Nvrtc *nvrtc = nvrtc_open(arena, error);
    return nvrtc && nvrtc_compile(arena, nvrtc, module, H100, built, error) &&
           dev_interp.compile(d, module, out, built, error);
}

bool model_open(const char *name, Device **out, Error *error)
{
    static DeviceOps with_nvrtc;
    bool is_threads = strcmp(name, "threads-model") == 0, is_cuda = strcmp(name, "cuda-model") == 0;
    bool is_pipelines = strcmp(name, "pipelines-model") == 0;
    if (!is_threads && !is_cuda && !is_pipelines && strcmp(name, "lockstep-model") != 0)
        return dev_open(name, out, error);
    if ((is_cuda && !nvrtc_open(arena, error)) || !dev_open("interp", out, error)) return false;
    (*out)->limits = is_threads ? threads : is_pipelines ? pipelines : cuda_limits(H100);
    if (is_threads || is_pipelines)
        (*out)->limits.costs = is_threads ? dev_cpu_costs : dev_fpga_costs;
    with_nvrtc = dev_interp;
    with_nvrtc.compile = compile_twice;
    if (is_cuda) (*out)->ops = &with_nvrtc;
    return true;
}
