/* Opens the cuda device, and manages its memory. Like the CUDA runtime, it uses the GPU's primary
 * context, and the default stream as its main queue. So its addresses are valid for cuBLAS and MPI,
 * and their work is ordered with troika's. */
#include "device/cuda/cuda.h"

#include "base/loader/library.h"
#include "base/loader/lock_loan.h"
#include "base/mpi_rank.h"
#include "device/costs.h"
#include "device/cuda/state.h"
#include "emit/emit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ARGUMENT_BYTES = 4096 };

IrLimits cuda_limits(int capability)
{
    return (IrLimits){
        .execution = IR_LOCKSTEP,
        .units = 1,
        .max_items = 1024,
        .lockstep_items = 32,
        .vector_bytes = 16,
        .vector_registers = 64,
        .local_bytes = INT64_C(48) * 1024,
        .has_double_tiles = capability >= 80,
        .has_exchanges = true,
        .has_quick_math = true,
        .has_half_fma = capability >= 53,
        .has_bfloat16_fma = capability >= 80,
        .open_local_bytes = INT64_C(227) * 1024,
        .costs = dev_gpu_costs(dev_reference_gpu),
    };
}

bool cuda_succeeded(const Cuda *c, CuResult result, const char *doing, Error *err)
{
    const char *cause = "unknown error";
    if (result) c->cu.error_string(result, &cause);
    return !result || error_set(err, "the CUDA driver failed while %s: %s", doing,
                                cause ? cause : "unknown error");
}

static bool cuda_is_present(void)
{
    return access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

static bool open_driver(Cuda *c, Device *d, Error *err)
{
    static const char *const names[] = {"libcuda.so.1", NULL};
    static const LibrarySymbol symbols[] = {
#define X(field, symbol, ...) {#symbol, offsetof(CuApi, field)},
        CU_FUNCTIONS(X)
#undef X
            {NULL}};
    if (!library_open(names, symbols, &c->cu, err))
        return error_set(err,
                         "NVIDIA's driver is missing (%s); on a machine with an NVIDIA GPU, "
                         "install it and the CUDA toolkit",
                         error_cause(err));
    int count = 0;
    if (!cuda_succeeded(c, c->cu.init(0), "starting", err) ||
        !cuda_succeeded(c, c->cu.device_count(&count), "counting GPUs", err))
        return error_note(
            err, "see whether nvidia-smi lists a GPU, and whether CUDA_VISIBLE_DEVICES hides it");
    if (d->is_any && count) d->ordinal = mpi_rank_find().local_rank % count;
    int ordinal = d->ordinal;
    if (ordinal >= count)
        return error_set(err, "there is no cuda:%d; this machine has %d GPU%s, counted from 0",
                         ordinal, count, count == 1 ? "" : "s");
    return cuda_succeeded(c, c->cu.device(&c->device, ordinal), "choosing the GPU", err);
}

/* The driver does not report the lanes of a multiprocessor, but they follow from the capability. */
static IrCosts query_costs(const Cuda *c, int units)
{
    bool has_64_lanes = c->capability == 60 || (c->capability >= 70 && c->capability <= 80);
    GpuHardware gpu = {.units = units, .lanes_per_unit = has_64_lanes ? 64 : 128};
    c->cu.attribute(&gpu.clock_khz, CU_CLOCK_KHZ, c->device);
    c->cu.attribute(&gpu.memory_clock_khz, CU_MEMORY_CLOCK_KHZ, c->device);
    c->cu.attribute(&gpu.memory_bus_bits, CU_MEMORY_BUS_BITS, c->device);
    return dev_gpu_costs(gpu);
}

static bool cuda_open(Device *d, Error *err)
{
    Arena *arena = arena_new();
    Cuda *c = NEW(arena, Cuda);
    c->arena = arena;
    if (!open_driver(c, d, err) ||
        !((c->nvrtc = nvrtc_open(arena, err)) || nvrtc_has_cached_code(arena)) ||
        !cuda_succeeded(c, c->cu.retain_context(&c->context, c->device), "opening the GPU", err)) {
        arena_free(arena);
        return false;
    }
    char name[100] = "";
    int major = 0, minor = 0, reaches_host = 0, shared_bytes = 0;
    d->state = c;
    c->cu.device_name(name, sizeof name, c->device);
    c->cu.attribute(&major, CU_CAPABILITY_MAJOR, c->device);
    c->cu.attribute(&minor, CU_CAPABILITY_MINOR, c->device);
    c->cu.memory_size(&d->memory_bytes, c->device);
    c->cu.attribute(&reaches_host, CU_PAGEABLE_MEMORY_ACCESS, c->device);
    d->reaches_host = reaches_host;
    d->queue.phase = 1;
    cuda_open_main_queue(&d->queue);
    d->argument_words = ARGUMENT_BYTES / 8;
    d->pointer_words = 1;
    d->stays_with_parent = true;
    c->capability = 10 * major + minor;
    d->limits = cuda_limits(c->capability);
    c->cu.attribute(&d->limits.units, CU_MULTIPROCESSOR_COUNT, c->device);
    c->cu.attribute(&shared_bytes, CU_MOST_SHARED_BYTES, c->device);
    d->limits.open_local_bytes = shared_bytes;
    d->limits.costs = query_costs(c, d->limits.units);
    snprintf(d->description, sizeof d->description, "%s, sm_%d, %d multiprocessors", name,
             c->capability, d->limits.units);
    return true;
}

static void cuda_close(Device *d)
{
    Cuda *c = with_context(d);
    cuda_queues.close(&d->queue);
    staging_close(c->staging);
    if (c->fault) c->cu.free_host(c->fault);
    if (c->log) c->cu.free(c->log);
    c->cu.release_context(c->device);
    arena_free(c->arena);
}

/* ---- memory ---- */

static bool cuda_alloc(Device *d, size_t size_bytes, DevPtr *out, Error *err)
{
    Cuda *c = with_context(d);
    CuResult result = c->cu.alloc(out, size_bytes ? size_bytes : 1);
    if (result == CU_OUT_OF_MEMORY)
        return error_coded(err, ERROR_DEVICE_MEMORY,
                           "out of memory: the GPU cannot hold %zu more bytes; map less at a time",
                           size_bytes);
    return cuda_succeeded(c, result, "allocating memory", err);
}

static void cuda_release(Device *d, DevPtr p)
{
    if (p) with_context(d)->cu.free(p);
}

static bool cuda_alloc_shared(Device *d, size_t size_bytes, bool migrates, void **out, Error *err)
{
    Cuda *c = with_context(d);
    CuResult result = migrates ? c->cu.alloc_managed(out, size_bytes, CU_ATTACH_GLOBAL)
                               : c->cu.alloc_host(out, size_bytes, CU_HOST_ALLOC_DEVICE_MAP);
    return cuda_succeeded(c, result, "allocating memory that the host shares", err);
}

static void cuda_release_shared(Device *d, void *p, bool migrates)
{
    if (migrates)
        cuda_release(d, (uintptr_t)p);
    else
        with_context(d)->cu.free_host(p);
}

static bool cuda_share(Device *d, void *p, size_t size_bytes)
{
    Cuda *c = with_context(d);
    int keeps_addresses = 0;
    c->cu.attribute(&keeps_addresses, CU_KEEPS_REGISTERED_ADDRESSES, c->device);
    return keeps_addresses && c->cu.register_host(p, size_bytes, CU_HOST_REGISTER_DEVICE_MAP) == 0;
}

static void cuda_unshare(Device *d, void *p)
{
    with_context(d)->cu.unregister_host(p);
}

static bool cuda_energy(Device *d, double *joules)
{
    Cuda *c = d->state;
    char bus_id[32];
    if (!c->nvml && c->cu.bus_id(bus_id, sizeof bus_id, c->device) == 0) {
        lock_loan_offer();
        c->nvml = nvml_open(c->arena, bus_id);
        lock_loan_withdraw();
    }
    return c->nvml && nvml_joules(c->nvml, joules);
}

static const char *cuda_source(Arena *arena, const IrModule *module, const IrLimits *limits,
                               Error *err)
{
    return emit_module(arena, module, &emit_cuda, limits, err);
}

static bool cuda_imagine(Device *d, Error *err)
{
    d->limits = cuda_limits(90);
    d->limits.units = dev_reference_gpu.units;
    d->argument_words = ARGUMENT_BYTES / 8;
    d->pointer_words = 1;
    snprintf(d->description, sizeof d->description, "absent; with the limits of an H100");
    return true;
}

const DeviceOps dev_cuda = {
    .name = "cuda",
    .fills = true,
    .is_present = cuda_is_present,
    .open = cuda_open,
    .alloc = cuda_alloc,
    .release = cuda_release,
    .copy = cuda_copy,
    .alloc_shared = cuda_alloc_shared,
    .release_shared = cuda_release_shared,
    .share = cuda_share,
    .unshare = cuda_unshare,
    .reserve = cuda_reserve,
    .compile = cuda_compile_module,
    .load = cuda_load,
    .unload = cuda_unload,
    .launch = cuda_launch,
    .new_graph = cuda_new_graph,
    .run_graph = cuda_run_graph,
    .free_graph = cuda_free_graph,
    .wait = cuda_wait,
    .queues = &cuda_queues,
    .close = cuda_close,
    .energy = cuda_energy,
    .source = cuda_source,
    .imagine = cuda_imagine,
};
