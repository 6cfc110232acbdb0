/* The opencl device: opening it, its memory and its programs. Copies and launches are in
 * queue.c. */
#include "device/opencl/opencl.h"

#include "base/host.h"
#include "base/mpi_rank.h"
#include "device/costs.h"
#include "device/opencl/compile.h"
#include "device/opencl/state.h"
#include "emit/emit.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool has_doubles(cl_device_id device)
{
    return opencl_number(device, CL_DEVICE_DOUBLE_FP_CONFIG);
}

static bool is_gpu(cl_device_id device)
{
    return opencl_number(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU;
}

static bool is_pocl_on_processor(Arena *arena, cl_device_id device)
{
    return !is_gpu(device) && strcasestr(opencl_text(arena, device, CL_DEVICE_VERSION), "pocl");
}

/* Loading OpenCL drivers is slow, so that is tried only if there is a GPU's device file. A GPU
 * without doubles would refuse too many programs to be the default. */
static bool is_present(void)
{
    if (access("/dev/dri/renderD128", F_OK) != 0) return false;
    Arena *arena = arena_new();
    OpenclDevices devices = {0};
    Error ignored;
    bool found = opencl_list_devices(arena, &devices, &ignored) && is_gpu(devices.at[0]) &&
                 has_doubles(devices.at[0]);
    arena_free(arena);
    return found;
}

/* OpenCL does not report the lanes of a compute unit, and each maker means something else by a
 * unit: a multiprocessor for NVIDIA, but a single execution unit for Intel. */
static int lanes_per_unit(cl_device_id device)
{
    enum { NVIDIA = 0x10de, INTEL = 0x8086 };
    cl_ulong vendor = opencl_number(device, CL_DEVICE_VENDOR_ID);
    return vendor == NVIDIA ? 128 : vendor == INTEL ? 8 : 64;
}

/* OpenCL reports nothing about the speed of memory. A device that is not a GPU gets code that was
 * made for one, and may report a clock that varies, so it has the costs of the reference GPU. */
static IrCosts costs_of(cl_device_id device)
{
    if (!is_gpu(device)) return dev_gpu_costs(dev_reference_gpu);
    return dev_gpu_costs((GpuHardware){
        .units = (int)opencl_number(device, CL_DEVICE_MAX_COMPUTE_UNITS),
        .lanes_per_unit = lanes_per_unit(device),
        .clock_khz = (int)(1000 * opencl_number(device, CL_DEVICE_MAX_CLOCK_FREQUENCY))});
}

/* OpenCL reports neither the number of registers nor the width of a warp. The values here suit the
 * GPUs of AMD, Intel and NVIDIA. */
static void set_limits(Device *d, int units, cl_ulong items, int64_t local_bytes,
                       cl_ulong argument_bytes)
{
    /* NVIDIA's driver refuses a launch that uses all the local memory that it reports. */
    enum { RESERVED_LOCAL_BYTES = 256 };
    d->argument_words = (int)(argument_bytes / 8) - ADAPT_ADDED_PARAMS;
    d->pointer_words = 2;
    d->limits =
        (IrLimits){.execution = IR_LOCKSTEP,
                   .units = units,
                   .max_items = items < 1024 ? (int)items : 1024,
                   .lockstep_items = 32,
                   .vector_bytes = 16,
                   .vector_registers = 32,
                   .local_bytes = local_bytes < 65536 ? local_bytes - RESERVED_LOCAL_BYTES : 65536};
}

/* MPI ranks are dealt out in turn over the leading devices that have the same name as the first. */
static int ordinal_of_rank(Arena *arena, OpenclDevices devices)
{
    int alike = 1;
    while (alike < devices.count && !strcmp(opencl_text(arena, devices.at[alike], CL_DEVICE_NAME),
                                            opencl_text(arena, devices.at[0], CL_DEVICE_NAME)))
        alike++;
    return mpi_rank_find().local_rank % alike;
}

static bool start(Device *d, State *s, Error *err)
{
    OpenclDevices devices = {0};
    if (!opencl_list_devices(s->arena, &devices, err)) return false;
    if (d->is_any) d->ordinal = ordinal_of_rank(s->arena, devices);
    if (d->ordinal >= devices.count)
        return error_set(err, "there is no opencl:%d; the last OpenCL device is opencl:%d",
                         d->ordinal, devices.count - 1);
    s->device = devices.at[d->ordinal];
    const char *name = opencl_text(s->arena, s->device, CL_DEVICE_NAME);
    if (!opencl_number(s->device, CL_DEVICE_ENDIAN_LITTLE))
        return error_set(
            err, "%s is big-endian and cannot read the host's data; choose another device", name);

    cl_int status;
    Heap *heap = &s->heap;
    *heap = (Heap){s->arena, .limit_bytes = opencl_number(s->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
    if (!HOST_IS_NARROW && opencl_number(s->device, CL_DEVICE_ADDRESS_BITS) == 64)
        heap->base = HEAP_WIDE_BASE;
    heap->context = opencl.CreateContext(NULL, 1, &s->device, NULL, NULL, &status);
    s->is_pocl_on_processor = is_pocl_on_processor(s->arena, s->device);
    set_limits(d, (int)opencl_number(s->device, CL_DEVICE_MAX_COMPUTE_UNITS),
               opencl_number(s->device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
               (int64_t)opencl_number(s->device, CL_DEVICE_LOCAL_MEM_SIZE),
               opencl_number(s->device, CL_DEVICE_MAX_PARAMETER_SIZE));
    d->limits.costs = costs_of(s->device);
    d->stays_with_parent = true;
    snprintf(d->description, sizeof d->description, "%s, %d units, %d MiB (driver %s)", name,
             d->limits.units, (int)(heap->limit_bytes >> 20),
             opencl_text(s->arena, s->device, CL_DRIVER_VERSION));
    return opencl_check(status, "opening the device", err) && opencl_queues.open(&d->queue, err);
}

static void close_device(Device *d)
{
    State *s = d->state;
    if (d->queue.state) opencl_queues.close(&d->queue);
    heap_close(&s->heap);
    if (s->heap.context) opencl.ReleaseContext(s->heap.context);
    arena_free(s->arena);
}

static bool open_device(Device *d, Error *err)
{
    Arena *arena = arena_new();
    State *s = d->state = NEW(arena, State);
    s->arena = arena;
    if (start(d, s, err)) return true;
    close_device(d);
    return false;
}

static Heap *heap_of(Device *d)
{
    return &((State *)d->state)->heap;
}

static bool alloc(Device *d, size_t size_bytes, DevPtr *out, Error *err)
{
    return heap_alloc(heap_of(d), size_bytes, out, err);
}

static void release(Device *d, DevPtr p)
{
    heap_release(heap_of(d), p);
}

/* Only the printf log has a limit to raise. OpenCL has no recursion, so the driver knows how much
 * stack a kernel needs. */
static bool reserve(Device *d, Reserve what, size_t size_bytes, Error *err)
{
    State *s = d->state;
    return what != RESERVE_PRINTING || log_open(&s->heap, &s->log, size_bytes, err);
}

static void free_program(Program *p)
{
    for (int i = 0; i < p->original->funcs.count; i++)
        if (p->kernels[i]) opencl.ReleaseKernel(p->kernels[i]);
    if (p->program) opencl.ReleaseProgram(p->program);
    arena_free(p->arena);
}

static void unload(Device *d, Program *p)
{
    release(d, p->tables);
    free_program(p);
}

static bool build(const Device *d, Program *p, bool *built, Error *err)
{
    const State *s = d->state;
    const Adapted *adapted = &p->adapted;
    const char *extensions = opencl_text(p->arena, s->device, CL_DEVICE_EXTENSIONS);
    OpenclAbilities can = {has_doubles(s->device), strstr(extensions, "cl_khr_int64_base_atomics"),
                           s->is_pocl_on_processor, &d->limits, s->heap.base};
    if (!opencl_adapt(p->arena, p->original, can, &p->adapted, err)) return false;
    const char *source = emit_module(p->arena, adapted->module, &emit_opencl, &d->limits, err);
    if (!source || !opencl_compile(s->heap.context, s->device, source, &p->program, built, err))
        return false;

    cl_int status = CL_SUCCESS;
    for (int i = 0; status == CL_SUCCESS && i < adapted->module->funcs.count; i++)
        p->kernels[i] = opencl.CreateKernel(p->program, emit_kernel_name(p->arena, i), &status);
    return opencl_check(status, "looking up a kernel", err);
}

static bool compile(const Device *d, const IrModule *module, Program **out, bool *built, Error *err)
{
    Arena *arena = arena_new();
    Program *p = NEW(arena, Program);
    *p = (Program){arena, module, .kernels = NEW_ARRAY(arena, cl_kernel, module->funcs.count)};
    p->last_items = NEW_ARRAY(arena, size_t, module->funcs.count);
    if (!build(d, p, built, err)) {
        free_program(p);
        return false;
    }
    *out = p;
    return true;
}

static bool load(Device *d, Program *p, Error *err)
{
    State *s = d->state;
    const Text *tables = &p->adapted.tables;
    return (!p->adapted.messages.count || log_open(&s->heap, &s->log, 0, err)) &&
           alloc(d, tables->length, &p->tables, err) &&
           dev_write(&d->queue, p->tables, tables->bytes, tables->length, err);
}

static const char *source_of(Arena *arena, const IrModule *module, const IrLimits *limits,
                             Error *err)
{
    Adapted adapted = {0};
    if (!opencl_adapt(arena, module, (OpenclAbilities){true, true, .heap_base = HEAP_WIDE_BASE},
                      &adapted, err))
        return NULL;
    return emit_module(arena, adapted.module, &emit_opencl, limits, err);
}

/* The local memory and the room for arguments are the least that OpenCL 1.2 allows. */
static bool imagine(Device *d, Error *err)
{
    set_limits(d, 32, 256, 32768, 1024);
    d->limits.costs = dev_gpu_costs(dev_reference_gpu);
    snprintf(d->description, sizeof d->description, "absent; with the limits of a modest GPU");
    return true;
}

const DeviceOps dev_opencl = {
    .name = "opencl",
    .uses_opencl_loader = true,
    .is_present = is_present,
    .open = open_device,
    .alloc = alloc,
    .release = release,
    .copy = opencl_copy,
    .reserve = reserve,
    .compile = compile,
    .load = load,
    .unload = unload,
    .launch = opencl_launch,
    .wait = opencl_wait,
    .queues = &opencl_queues,
    .close = close_device,
    .source = source_of,
    .imagine = imagine,
};
