/* Builds OpenCL C with the driver, and keeps the driver's binary of each program in the cache. */
#include "device/opencl/compile.h"

#include "base/cache.h"
#include "base/file.h"
#include "troika/translated/ptx_faults.h"

typedef struct Compilation {
    Arena *arena;
    cl_context context;
    cl_device_id device;
    const char *source, *options;
    cl_program program;
} Compilation;

static bool build(Compilation *c, const char *options, Error *err)
{
    cl_int status = opencl.BuildProgram(c->program, 1, &c->device, options, NULL, NULL);
    if (opencl_check(status, "compiling a kernel", err)) return true;
    size_t size_bytes = 0;
    opencl.GetProgramBuildInfo(c->program, c->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size_bytes);
    char *log = arena_alloc(c->arena, size_bytes + 1);
    opencl.GetProgramBuildInfo(c->program, c->device, CL_PROGRAM_BUILD_LOG, size_bytes, log, NULL);
    return error_note(err, "%s", log);
}

static bool load_binary(Compilation *c, const char *bytes, size_t size_bytes, Error *err)
{
    const unsigned char *binary = (const unsigned char *)bytes;
    cl_int status;
    c->program = opencl.CreateProgramWithBinary(c->context, 1, &c->device, &size_bytes, &binary,
                                                NULL, &status);
    return opencl_check(status, "loading a compiled kernel", err) && build(c, c->options, err);
}

/* Builds the source, and returns the driver's binary followed by a NUL, or NULL. */
static char *binary_of_source(Compilation *c, const char *options, size_t *size_bytes, Error *err)
{
    cl_int status;
    if (c->program) opencl.ReleaseProgram(c->program);
    c->program = opencl.CreateProgramWithSource(c->context, 1, &c->source, NULL, &status);
    if (!opencl_check(status, "taking a kernel's source", err) || !build(c, options, err))
        return NULL;

    opencl.GetProgramInfo(c->program, CL_PROGRAM_BINARY_SIZES, sizeof *size_bytes, size_bytes,
                          NULL);
    char *binary = arena_alloc(c->arena, *size_bytes + 1);
    status = opencl.GetProgramInfo(c->program, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary,
                                   NULL);
    return opencl_check(status, "handing out a compiled kernel", err) ? binary : NULL;
}

/* NVIDIA's binaries are PTX, which is checked for known miscompilations. It may have to be built
 * again without the optimiser, or be corrected by ptx_mend. */
static bool build_binary(void *context, const char *folder, const char *product, Error *err)
{
    Compilation *c = context;
    size_t size_bytes = 0;
    char *binary = binary_of_source(c, c->options, &size_bytes, err), *mended;
    if (binary && ptx_may_miscount(binary))
        binary = binary_of_source(c, arena_printf(c->arena, "%s -cl-opt-disable", c->options),
                                  &size_bytes, err);
    if (!binary) return false;
    if (!ptx_mend(binary, true, &mended))
        return error_coded(err, ERROR_HOST_MEMORY,
                           "the host ran out of memory while a kernel was compiled");
    if (!mended) return file_write(product, binary, size_bytes, err);
    opencl.ReleaseProgram(c->program);
    size_bytes = strlen(mended) + 1;
    bool ok =
        load_binary(c, mended, size_bytes, err) && file_write(product, mended, size_bytes, err);
    free(mended);
    return ok;
}

/* Without the last option, OpenCL lets float division and square roots be wrong by some units in
 * the last place. */
static const char *options_for(cl_device_id device)
{
    bool can_round =
        opencl_number(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    return can_round ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                     : "-cl-std=CL1.2 -w";
}

bool opencl_compile(cl_context context, cl_device_id device, const char *source, cl_program *out,
                    bool *built, Error *err)
{
    static const cl_device_info identity[] = {CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DEVICE_VERSION,
                                              CL_DRIVER_VERSION};
    Compilation c = {arena_new(), context, device, source, options_for(device)};
    CacheEntry entry = {.suffix = ".clbin", .build = build_binary, .context = &c};
    LIST_PUSH(c.arena, entry.key, source);
    LIST_PUSH(c.arena, entry.key, c.options);
    for (int i = 0; i < COUNT_OF(identity); i++)
        LIST_PUSH(c.arena, entry.key, opencl_text(c.arena, device, identity[i]));

    bool ok = cache_fetch(c.arena, &entry, err);
    if (ok && !entry.built && !load_binary(&c, entry.bytes, entry.size_bytes, err))
        ok = error_note(err, "run `troika cache clear` to have it compiled again");
    if (!ok && c.program) opencl.ReleaseProgram(c.program);
    *out = ok ? c.program : NULL;
    *built = entry.built;
    arena_free(c.arena);
    return ok;
}
