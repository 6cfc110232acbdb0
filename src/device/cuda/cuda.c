/* The cuda device. It works in the GPU's primary context and default stream, as the CUDA runtime
 * does, so that its addresses are good for cuBLAS and MPI and their work is ordered with ours. */
#include "device/cuda/cuda.h"

#include "base/loader/library.h"
#include "base/mpi_rank.h"
#include "device/costs.h"
#include "device/cuda/api.h"
#include "device/cuda/log.h"
#include "device/cuda/nvml.h"
#include "device/cuda/nvrtc.h"
#include "device/cuda/staging.h"
#include "emit/emit.h"
#include "ir/eval.h"
#include "ir/traps.h"
#include "ir/tree.h"
#include "opt/analysis/range.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_TIMINGS = 256, RECURSION_STACK_BYTES = 16384, ARGUMENT_BYTES = 4096 };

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

/* A launch whose time is wanted. */
typedef struct Timing {
    CuEvent start, stop;
    Cost *cost;
} Timing;

/* Host memory in which a kernel reports a trap. */
typedef struct Fault {
    volatile int is_set;
    char message[EMIT_FAULT_BYTES];
} Fault;

typedef struct Cuda {
    Arena *arena;
    CuApi cu;
    Nvrtc *nvrtc;
    int device, capability;
    CuContext context;
    Fault *fault;
    DevPtr log; /* made when a kernel first needs it */
    Timing timings[MAX_TIMINGS];
    int pending;               /* timings that have not been read yet */
    Place last_launch;         /* for faults, which come later */
    bool is_busy, has_several; /* launches from other places came before it, since the last wait */
    Staging *staging;          /* this and the next are opened when they are first needed */
    Nvml *nvml;
    bool cannot_stage;
    size_t stack_bytes; /* that the program has asked for, or 0 */
    bool has_recursion;
} Cuda;

typedef struct Function {
    CuFunction code;
    const IrNode *open_array; /* or NULL */
    int64_t most_open_bytes;
} Function;

struct Program {
    Arena *arena;
    const IrModule *module;
    CuModule code;
    Function *functions; /* by the index of the kernel */
    void **arg_addresses;
    IrNodes prints;
    bool is_logging;
};

static bool succeeded(const Cuda *c, CuResult result, const char *doing, Error *err)
{
    const char *cause = "unknown error";
    if (result) c->cu.error_string(result, &cause);
    return !result || error_set(err, "the CUDA driver failed while %s: %s", doing,
                                cause ? cause : "unknown error");
}

/* Any host thread may be the one that calls. */
static Cuda *enter(const Device *d)
{
    Cuda *c = d->state;
    c->cu.use_context(c->context);
    return c;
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
    if (!succeeded(c, c->cu.init(0), "starting", err) ||
        !succeeded(c, c->cu.device_count(&count), "counting GPUs", err))
        return error_note(
            err, "see whether nvidia-smi lists a GPU, and whether CUDA_VISIBLE_DEVICES hides it");
    if (d->is_any && count) d->ordinal = ranks_find().local_rank % count;
    int ordinal = d->ordinal;
    if (ordinal >= count)
        return error_set(err, "there is no cuda:%d; this machine has %d GPU%s, counted from 0",
                         ordinal, count, count == 1 ? "" : "s");
    return succeeded(c, c->cu.device(&c->device, ordinal), "choosing the GPU", err);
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
        !((c->nvrtc = nvrtc_open(arena, err)) || nvrtc_has_left_code(arena)) ||
        !succeeded(c, c->cu.retain_context(&c->context, c->device), "opening the GPU", err)) {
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
    d->phase = 1;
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
    Cuda *c = enter(d);
    for (Timing *t = c->timings; t < c->timings + MAX_TIMINGS && t->start; t++) {
        c->cu.free_event(t->start);
        c->cu.free_event(t->stop);
    }
    staging_close(c->staging);
    if (c->fault) c->cu.free_host(c->fault);
    if (c->log) c->cu.free(c->log);
    c->cu.release_context(c->device);
    arena_free(c->arena);
}

/* ---- memory ---- */

static bool cuda_alloc(Device *d, size_t size_bytes, DevPtr *out, Error *err)
{
    Cuda *c = enter(d);
    CuResult result = c->cu.alloc(out, size_bytes ? size_bytes : 1);
    if (result == CU_OUT_OF_MEMORY)
        return error_coded(err, ERROR_DEVICE_MEMORY,
                           "out of memory: the GPU cannot hold %zu more bytes; map less at a time",
                           size_bytes);
    return succeeded(c, result, "allocating memory", err);
}

static void cuda_release(Device *d, DevPtr p)
{
    if (p) enter(d)->cu.free(p);
}

static bool cuda_alloc_shared(Device *d, size_t size_bytes, bool migrates, void **out, Error *err)
{
    Cuda *c = enter(d);
    CuResult result = migrates ? c->cu.alloc_managed(out, size_bytes, CU_ATTACH_GLOBAL)
                               : c->cu.alloc_host(out, size_bytes, CU_HOST_ALLOC_DEVICE_MAP);
    return succeeded(c, result, "allocating memory that the host shares", err);
}

static void cuda_release_shared(Device *d, void *p, bool migrates)
{
    if (migrates)
        cuda_release(d, (uintptr_t)p);
    else
        enter(d)->cu.free_host(p);
}

static bool cuda_share(Device *d, void *p, size_t size_bytes)
{
    Cuda *c = enter(d);
    int keeps_addresses = 0;
    c->cu.attribute(&keeps_addresses, CU_KEEPS_REGISTERED_ADDRESSES, c->device);
    return keeps_addresses && c->cu.register_host(p, size_bytes, CU_HOST_REGISTER_DEVICE_MAP) == 0;
}

static void cuda_unshare(Device *d, void *p)
{
    enter(d)->cu.unregister_host(p);
}

static bool cuda_wait(Device *d, Error *err);

/* Memory that the driver knows is pinned already, and goes at full speed as it is. */
static bool is_worth_staging(Cuda *c, const Copy *copy)
{
    unsigned memory_type;
    if (!copy->host || copy->size_bytes < STAGING_LEAST_BYTES || c->cannot_stage ||
        c->cu.pointer_fact(&memory_type, CU_POINTER_MEMORY_TYPE, (uintptr_t)copy->host) == 0)
        return false;
    if (!c->staging) c->staging = staging_open(&c->cu);
    c->cannot_stage = !c->staging;
    return c->staging;
}

static CuResult copy_by_driver(const CuApi *cu, const Copy *copy)
{
    if (copy->kind == COPY_IN) return cu->copy_in(copy->dev, copy->host, copy->size_bytes);
    if (copy->kind == COPY_OUT) return cu->copy_out(copy->host, copy->dev, copy->size_bytes);
    if (copy->kind == COPY_FILL)
        return cu->fill(copy->dev, (uint8_t)copy->source, copy->size_bytes);
    return cu->copy_within(copy->dev, copy->source, copy->size_bytes);
}

static bool cuda_copy(Device *d, const Copy *copy, Error *err)
{
    Cuda *c = enter(d);
    CuResult result = is_worth_staging(c, copy) ? staging_copy(c->staging, copy, d->phase++)
                                                : copy_by_driver(&c->cu, copy);
    /* A copy is often the first to hear of a kernel's fault. */
    return !result || (cuda_wait(d, err) && succeeded(c, result, "copying", err));
}

/* ---- code ---- */

/* Guards the context's state while several programs are compiled at once. */
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

/* The driver works out the stack of a kernel that has no recursion. A program counts with nvcc's
 * frames, and ours may be larger, so it gets some more than it asks for if the GPU has that. */
static bool size_stack(const Cuda *c, size_t asked_bytes, Error *err)
{
    CuResult result = c->cu.set_limit(CU_LIMIT_STACK_SIZE,
                                      asked_bytes + (c->has_recursion ? RECURSION_STACK_BYTES : 0));
    if (result && asked_bytes) result = c->cu.set_limit(CU_LIMIT_STACK_SIZE, asked_bytes);
    return succeeded(c, result, "making room for the threads' stacks", err);
}

static bool cuda_reserve(Device *d, Reserve what, size_t size_bytes, Error *err)
{
    Cuda *c = enter(d);
    if (what == RESERVE_PRINTING)
        return succeeded(c, c->cu.set_limit(CU_LIMIT_PRINTF_FIFO_SIZE, size_bytes),
                         "making room for printf", err);
    pthread_mutex_lock(&loading);
    bool ok = size_stack(c, size_bytes, err);
    if (ok) c->stack_bytes = size_bytes;
    pthread_mutex_unlock(&loading);
    return ok;
}

static bool uses(const IrModule *module, IrOp op)
{
    LIST_FOR (func, module->funcs)
        if (ir_find((*func)->body, op)) return true;
    return false;
}

/* Pinned host memory has the same address on the GPU. */
static bool connect_fault(Cuda *c, const Program *program, Error *err)
{
    if (!c->fault) {
        if (!succeeded(
                c, c->cu.alloc_host((void **)&c->fault, sizeof(Fault), CU_HOST_ALLOC_DEVICE_MAP),
                "pinning memory", err))
            return false;
        *c->fault = (Fault){0};
    }
    DevPtr slot;
    return succeeded(c, c->cu.global(&slot, NULL, program->code, "troika_fault"),
                     "loading a kernel", err) &&
           succeeded(c, c->cu.copy_in(slot, (const void *)&c->fault, sizeof(DevPtr)),
                     "loading a kernel", err);
}

static CuResult find_function(const Device *d, const Program *program, int index)
{
    const Cuda *c = d->state;
    Function *f = &program->functions[index];
    int64_t fixed_bytes;
    CuResult result =
        c->cu.function(&f->code, program->code, emit_kernel_name(program->arena, index));
    f->open_array = emit_open_array(program->module->funcs.at[index], &d->limits, &fixed_bytes);
    if (result || !f->open_array) return result;
    f->most_open_bytes = d->limits.open_local_bytes - fixed_bytes;
    return c->cu.tell_function(f->code, CU_MOST_ADDED_SHARED_BYTES, (int)f->most_open_bytes);
}

static bool load(const Device *d, Program *program, const char *code, Error *err)
{
    Cuda *c = d->state;
    const IrModule *module = program->module;
    if (!succeeded(c, c->cu.load(&program->code, code), "loading a kernel", err))
        return error_note(err, "the driver may be older than the CUDA toolkit; nvidia-smi shows "
                               "the newest that it supports");
    int most_params = 0;
    program->functions = NEW_ARRAY(program->arena, Function, module->funcs.count);
    for (int i = 0; i < module->funcs.count; i++) {
        const IrFunc *func = module->funcs.at[i];
        if (func->is_kernel && !succeeded(c, find_function(d, program, i), "loading a kernel", err))
            return false;
        if (func->params.count > most_params) most_params = func->params.count;
    }
    program->arg_addresses = NEW_ARRAY(program->arena, void *, most_params);
    program->prints = emit_prints(program->arena, module);
    if (uses(module, IR_CALL)) {
        c->has_recursion = true;
        if (!size_stack(c, c->stack_bytes, err)) return false;
    }
    return !uses(module, IR_TRAP) || connect_fault(c, program, err);
}

static void cuda_unload(Device *d, Program *program)
{
    if (program->code) enter(d)->cu.unload(program->code);
    arena_free(program->arena);
}

static bool cuda_compile(Device *d, const IrModule *module, Program **out, Error *err)
{
    Cuda *c = enter(d);
    Arena *arena = arena_new(), *scratch = arena_new();
    Program *program = NEW(arena, Program);
    *program = (Program){arena, module};
    bool built = false;
    const char *code = nvrtc_compile(scratch, c->nvrtc, module, c->capability, &built, err);
    d->compiles += built;
    pthread_mutex_lock(&loading);
    bool ok = code && load(d, program, code, err);
    pthread_mutex_unlock(&loading);
    arena_free(scratch);
    if (ok)
        *out = program;
    else
        cuda_unload(d, program);
    return ok;
}

/* ---- launching ---- */

static bool cuda_wait(Device *d, Error *err)
{
    Cuda *c = enter(d);
    int pending = c->pending;
    c->pending = 0;
    if (!succeeded(c, c->cu.synchronise(NULL), "running a kernel", err)) {
        error_reword(err, c->last_launch, "%s", error_cause(err));
        if (c->has_several)
            error_note(err, "an earlier region may be the one at fault; TROIKA_WAIT=1 tells which");
        return error_note(err, "TROIKA_DEVICE=interp finds the access that goes outside its array");
    }
    c->is_busy = c->has_several = false;
    for (const Timing *t = c->timings; t < c->timings + pending; t++) {
        float milliseconds = 0;
        c->cu.elapsed_ms(&milliseconds, t->start, t->stop);
        t->cost->seconds += 1e-3 * milliseconds;
    }
    if (!c->fault || !c->fault->is_set) return true;
    ir_trap_error_from(err, c->fault->message);
    *c->fault = (Fault){0};
    return false;
}

static bool start_timing(Device *d, Cost *cost, Error *err)
{
    Cuda *c = d->state;
    if (c->pending == MAX_TIMINGS && !cuda_wait(d, err)) return false;
    Timing *t = &c->timings[c->pending];
    if (!t->start && !(succeeded(c, c->cu.new_event(&t->start, 0), "making a timer", err) &&
                       succeeded(c, c->cu.new_event(&t->stop, 0), "making a timer", err)))
        return false;
    t->cost = cost;
    return succeeded(c, c->cu.record(t->start, NULL), "starting a timer", err);
}

static const Function *function_of(const Launch *l)
{
    return &l->program->functions[emit_kernel_index(l->program->module, l->kernel)];
}

static bool argument_value(void *launch, const IrNode *leaf, uint64_t address, IrValue *value)
{
    const Launch *l = launch;
    for (int i = 0; leaf->op == IR_VAR && i < l->kernel->params.count; i++)
        if (l->kernel->params.at[i] == leaf->var) return *value = l->args[i].value, true;
    return false;
}

static unsigned open_bytes(const Launch *l)
{
    const Function *f = function_of(l);
    IrValue count;
    if (!f->open_array) return 0;
    if (!ir_evaluate(ir_kid(f->open_array, 0), argument_value, (void *)l, &count))
        return (unsigned)f->most_open_bytes;
    return (unsigned)(max64(count.i, 1) * ir_size_bytes(f->open_array->var->element));
}

static void **addresses_of(const Launch *l)
{
    for (int i = 0; i < l->kernel->params.count; i++)
        l->program->arg_addresses[i] = (void *)&l->args[i].value;
    return l->program->arg_addresses;
}

static bool connect_log(Device *d, Program *program, Error *err)
{
    Cuda *c = enter(d);
    bool wants_log = !d->prints_as_cuda;
    if (wants_log == program->is_logging) return true;
    if (wants_log && !c->log && !cuda_log_open(d, &c->log, err)) return false;
    DevPtr slot, log = wants_log ? c->log : 0;
    program->is_logging = wants_log;
    return succeeded(c, c->cu.global(&slot, NULL, program->code, "troika_log"), "loading a kernel",
                     err) &&
           dev_write(d, slot, &log, sizeof log, err);
}

static bool start_launch(Device *d, const Launch *l, Cost *cost, Error *err)
{
    Cuda *c = enter(d);
    if (l->groups > INT32_MAX)
        return error_at(err, l->kernel->place,
                        "this loop needs more than 2^31 groups of threads, which a GPU cannot "
                        "launch; split it");
    if (cost && !start_timing(d, cost, err)) return false;
    CuResult result =
        c->cu.launch(function_of(l)->code, (unsigned)l->groups, 1, 1, (unsigned)l->items, 1, 1,
                     open_bytes(l), NULL, addresses_of(l), NULL);
    if (result && !cuda_wait(d, err)) return false;
    if (!succeeded(c, result, "launching a kernel", err))
        return error_reword(err, l->kernel->place, "%s", error_cause(err));
    c->has_several |= c->is_busy && c->last_launch.line != l->kernel->place.line;
    c->is_busy = true;
    c->last_launch = l->kernel->place;
    return !cost ||
           succeeded(c, c->cu.record(c->timings[c->pending++].stop, NULL), "stopping a timer", err);
}

/* What a kernel has printed before it traps is shown too. */
static bool cuda_launch(Device *d, const Launch *l, Cost *cost, Error *err)
{
    Program *program = l->program;
    if ((program->prints.count && !connect_log(d, program, err)) || !start_launch(d, l, cost, err))
        return false;
    if (!program->is_logging) return true;
    const Cuda *c = d->state;
    bool has_ended_well = cuda_wait(d, err);
    return cuda_log_drain(d, c->log, program->prints, l->kernel->place,
                          has_ended_well ? err : &(Error){0}) &&
           has_ended_well;
}

/* ---- bundles, as CUDA graphs ---- */

struct Bundle {
    CuGraphExec graph;
    Place place;
};

static CuResult add_nodes(const Cuda *c, CuGraph graph, Launches launches)
{
    CuNode nodes[launches.count];
    int awaited = 0, wave = 0;
    CuResult result = 0;
    for (int i = 0; !result && i < launches.count; i++) {
        const Launch *l = &launches.at[i];
        if (!l->is_beside_earlier) awaited = wave, wave = i;
        CuKernelNode node = {function_of(l)->code,
                             {(unsigned)l->groups, 1, 1},
                             {(unsigned)l->items, 1, 1},
                             open_bytes(l),
                             addresses_of(l)};
        result = c->cu.add_node(&nodes[i], graph, nodes + awaited, (size_t)(wave - awaited), &node);
    }
    return result;
}

static bool cuda_bundle(Device *d, Launches launches, Bundle **out, Error *err)
{
    Cuda *c = enter(d);
    CuGraph graph = NULL;
    Bundle bundle = {.place = launches.at[launches.count - 1].kernel->place};
    CuResult result = c->cu.new_graph(&graph, 0);
    if (!result) result = add_nodes(c, graph, launches);
    if (!result) result = c->cu.prepare_graph(&bundle.graph, graph, 0);
    if (graph) c->cu.free_graph(graph);
    if (!succeeded(c, result, "making a graph", err)) return false;
    if (!(*out = malloc(sizeof bundle)))
        return error_coded(err, ERROR_HOST_MEMORY, "out of host memory");
    **out = bundle;
    return true;
}

static bool cuda_run_bundle(Device *d, Bundle *bundle, Error *err)
{
    Cuda *c = enter(d);
    CuResult result = c->cu.run_graph(bundle->graph, NULL);
    if (result && !cuda_wait(d, err)) return false;
    c->is_busy = c->has_several = true;
    c->last_launch = bundle->place;
    return succeeded(c, result, "launching a graph", err);
}

static void cuda_unbundle(Device *d, Bundle *bundle)
{
    enter(d)->cu.free_prepared_graph(bundle->graph);
    free(bundle);
}

static bool cuda_energy(Device *d, double *joules)
{
    Cuda *c = d->state;
    char bus_id[32];
    if (!c->nvml && c->cu.bus_id(bus_id, sizeof bus_id, c->device) == 0)
        c->nvml = nvml_open(c->arena, bus_id);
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
    .compile = cuda_compile,
    .unload = cuda_unload,
    .launch = cuda_launch,
    .bundle = cuda_bundle,
    .run_bundle = cuda_run_bundle,
    .unbundle = cuda_unbundle,
    .wait = cuda_wait,
    .close = cuda_close,
    .energy = cuda_energy,
    .source = cuda_source,
    .imagine = cuda_imagine,
};
