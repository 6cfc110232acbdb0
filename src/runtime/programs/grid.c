/* Reads a built program from JSON, links its kernels and launches them. A program may come from a
 * user's file, so everything in its JSON is validated. */
#include "runtime/programs/grid.h"

#include "base/host.h"
#include "ir/link.h"
#include "ir/text.h"
#include "ir/tree.h"
#include "runtime/across/delay.h"
#include "runtime/memory/device_heap.h"
#include "runtime/memory/provenance.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Finding out whether a kernel can be fused takes as long as this many launches on an H100. */
    LAUNCHES_WORTH_AN_ANALYSIS = 300,
    LAUNCH_NS = 1310, /* memory traffic that takes this long counts as one more launch */
    USUAL_BYTES_PER_ITEM = 32,
};

static bool is_damaged(Error *err)
{
    return error_set(err, "this program binary is damaged; build it again from its source");
}

static bool read_kernel(GridProgram *program, json_t *description, Error *err)
{
    GridKernel k = {program, .description = description};
    json_int_t x, y, z, shared_bytes;
    if (json_unpack(description, "{sssos[III]sI}", "name", &k.name, "arguments", &k.arguments,
                    "items", &x, &y, &z, "shared_bytes", &shared_bytes) != 0)
        return is_damaged(err);
    k.items[0] = x, k.items[1] = y, k.items[2] = z, k.shared_bytes = shared_bytes;
    for (size_t i = 0; i < json_array_size(k.arguments); i++) {
        const char *name, *kind;
        json_int_t size_bytes;
        if (json_unpack(json_array_get(k.arguments, i), "{sssssI}", "name", &name, "kind", &kind,
                        "size_bytes", &size_bytes) != 0 ||
            size_bytes < 0 || size_bytes > GRID_MOST_ARGUMENT_BYTES)
            return is_damaged(err);
    }
    LIST_PUSH(program->arena, program->kernels, k);
    return true;
}

static bool read_program(GridProgram *program, Error *err)
{
    if (HOST_IS_NARROW)
        return error_set(err, "CUDA and OpenCL programs need a 64-bit host; use OpenMP");
    json_int_t version = json_integer_value(json_object_get(program->json, GRID_FORMAT));
    if (version < 1)
        return error_set(err, "this is no program of troika's; build it with `troika synth`");
    if (version > GRID_FORMAT_VERSION)
        return error_set(
            err, "this program has version %lld, and this troika reads %d; get a newer troika",
            (long long)version, GRID_FORMAT_VERSION);
    json_t *kernels = json_object_get(program->json, "kernels");
    for (size_t i = 0; i < json_array_size(kernels); i++)
        if (!read_kernel(program, json_array_get(kernels, i), err)) return false;
    return true;
}

GridProgram *grid_open(json_t *json, Error *err)
{
    Arena *arena = arena_new();
    GridProgram *program = NEW(arena, GridProgram);
    *program = (GridProgram){arena, json};
    if (read_program(program, err)) return program;
    grid_close(program);
    return NULL;
}

static void close_instances(const GridKernel *kernel)
{
    LIST_FOR (instance, kernel->instances) {
        trials_close(&(*instance)->checker.trials);
        kernel_close(&(*instance)->kernel);
    }
}

void grid_close(GridProgram *program)
{
    if (!program) return;
    LIST_FOR (kernel, program->kernels) close_instances(kernel);
    json_decref(program->json);
    arena_free(program->arena);
}

GridKernel *grid_find(GridProgram *program, const char *name)
{
    LIST_FOR (kernel, program->kernels)
        if (!strcmp(kernel->name, name)) return kernel;
    return NULL;
}

/* ---- Linking ---- */

static bool parse_modules(GridProgram *program, Error *err)
{
    json_t *texts = json_object_get(program->json, "ir");
    for (size_t i = (size_t)program->modules.count; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        IrModule *module = text ? ir_parse(program->arena, "program", text, err) : NULL;
        if (!module) return text ? false : is_damaged(err);
        LIST_PUSH(program->arena, program->modules, module);
    }
    return true;
}

static bool link_modules(GridKernel *k, Error *err)
{
    GridProgram *program = k->program;
    Arena *arena = program->arena;
    const char *name = arena_printf(arena, "%s" GRID_KERNEL, k->name);
    if (program->link) return (k->linked = program->link(k, name, err));
    LIST(IrModule *) modules = {0};
    LIST_PUSH(arena, modules, NULL); /* the kernel's own comes first */
    if (!parse_modules(program, err)) return false;
    const IrFunc *entry = NULL;
    LIST_FOR (module, program->modules) {
        LIST_FOR (func, (*module)->funcs)
            if (!entry && (*func)->is_kernel && !strcmp((*func)->name, name))
                entry = *func, modules.at[0] = *module;
        if (modules.at[0] != *module) LIST_PUSH(arena, modules, *module);
    }
    if (!entry) return is_damaged(err);
    k->globals.count = 0;
    return (k->linked = ir_link(arena, modules.at, modules.count, entry, &k->globals, err));
}

static bool describe_params(GridKernel *k, Error *err)
{
    Arena *arena = k->program->arena;
    IrVars vars = k->linked->funcs.at[0]->params;
    k->params = NEW_ARRAY(arena, Parameter, vars.count + 1);
    for (int i = 0; i < vars.count; i++)
        k->params[i] = (Parameter){vars.at[i]->name, NULL, vars.at[i]->type.scalar};
    k->parts.count = 0;
    for (size_t a = 0; a < json_array_size(k->arguments); a++) {
        json_t *argument = json_array_get(k->arguments, a),
               *parts = json_object_get(argument, "parts");
        for (size_t p = 0; p < json_array_size(parts); p++) {
            int index = GRID_PARAMS + k->parts.count;
            json_int_t offset,
                size_bytes = json_integer_value(json_object_get(argument, "size_bytes"));
            if (index >= vars.count ||
                json_unpack(json_array_get(parts, p), "[Is]", &offset, &k->params[index].layout) !=
                    0 ||
                offset < 0 || offset > size_bytes - ir_size_bytes(vars.at[index]->type))
                return is_damaged(err);
            LIST_PUSH(arena, k->parts, {(int)a, offset});
        }
    }
    return GRID_PARAMS + k->parts.count + k->globals.count == vars.count || is_damaged(err);
}

bool grid_link(GridKernel *kernel, Error *err)
{
    if (kernel->linked) return true;
    if (link_modules(kernel, err) && describe_params(kernel, err))
        kernel->linked->has_warps = json_is_true(json_object_get(kernel->program->json, "warps"));
    else
        kernel->linked = NULL;
    return kernel->linked;
}

/* ---- Launching ---- */

static GridInstance *instance_on(GridKernel *k, Queue *queue)
{
    LIST_FOR (instance, k->instances)
        if ((*instance)->kernel.queue == queue) return *instance;
    Arena *arena = k->program->arena;
    const IrFunc *func = k->linked->funcs.at[0];
    GridInstance *instance = NEW(arena, GridInstance);
    instance->kernel =
        (Kernel){queue,     func->place,        queue_site(queue, func->place, k->name),
                 k->params, func->params.count, k->name};
    kernel_open(&instance->kernel, arena, k->linked,
                (VariantOptions){.rewrite = queue_options(queue)->rewrite});
    instance->checker.trials = (Trials){arena, &instance->kernel};
    LIST_PUSH(arena, k->instances, instance);
    return instance;
}

void grid_prepare(GridKernel *kernel, Queue *queue)
{
    const Kernel *k = &instance_on(kernel, queue)->kernel;
    variants_prepare(k->variants);
    if (k->promotion) variants_prepare(k->promoted_form->variants);
}

bool grid_arguments(const GridCall *call, IrArg *args, Error *err)
{
    const GridKernel *k = call->kernel;
    IrArg *arg = args;
    for (int i = 0; i < GRID_PARAMS; i++) *arg++ = (IrArg){.value.i = call->geometry[i]};
    LIST_FOR (part, k->parts) {
        IrScalar scalar = k->params[arg - args].scalar;
        IrValue value = ir_value_from_bytes(scalar, (const char *)call->arguments[part->argument] +
                                                        part->offset);
        *arg++ = scalar == IR_PTR ? buffer_argument(buffer_at(call->queue, value.u), value.u)
                                  : (IrArg){value};
    }
    LIST_FOR (name, k->globals) {
        if (!strncmp(*name, GRID_GLOBAL, strlen(GRID_GLOBAL))) {
            *arg++ = (IrArg){
                .value.i =
                    call->geometry[strtoul(*name + strlen(GRID_GLOBAL), NULL, 10) % GRID_PARAMS]};
            continue;
        }
        if (heap_is_global(*name)) {
            if (!device_heap_argument(call->queue, *name, HEAP_USUAL_CUDA_BYTES, arg++, err))
                return false;
            continue;
        }
        DevPtr address = call->global(call->context, call->queue, *name, err);
        if (!address) return false;
        *arg++ = buffer_argument(buffer_at(call->queue, address), address);
    }
    return true;
}

/* An access that the interpreter refuses is reported, but the kernel still runs: stray accesses are
 * often harmless on the devices that the program was written for. */
static bool launch_checked(const Call *call, Checker *checker, Error *err)
{
    Arena *arena = arena_new();
    Check check;
    Fault fault;
    Error finding;
    bool ok = check_begin(&check, arena, checker, call, err);
    if (ok && !check_expect(&check, NULL, &fault, &finding)) {
        check_report(call->home->runtime, &finding);
        checker->has_failed = true;
    }
    ok = ok && check_finish(&check, err);
    arena_free(arena);
    return ok;
}

/* Estimates a launch's memory traffic. A small launch may work on only a part of its buffers, so
 * the number of items also limits the estimate. */
static double bytes_moved(const Kernel *kernel, const IrArg *args)
{
    double in_buffers = 0, by_items = USUAL_BYTES_PER_ITEM;
    for (int p = GRID_PARAMS; p < kernel->param_count; p++)
        in_buffers += (double)args[p].buffer_bytes;
    for (int d = 0; d < GRID_DIMENSIONS; d++)
        by_items *= (double)args[GRID_GROUPS + d].value.i * (double)args[GRID_ITEMS + d].value.i;
    return in_buffers < by_items ? in_buffers : by_items;
}

/* On a GPU, a kernel's first launches bypass the window, until it has run often enough to repay the
 * analysis for fusion. */
static bool bypasses_window(GridInstance *instance, const IrArg *args)
{
    const Queue *q = instance->kernel.queue;
    if (instance->launches >= LAUNCHES_WORTH_AN_ANALYSIS) return false;
    double bytes_per_launch = (double)(LAUNCH_NS * q->device->limits.costs.memory_bytes_per_ns);
    instance->launches += 1 + (int64_t)(bytes_moved(&instance->kernel, args) / bytes_per_launch);
    bool is_on_gpu = q->device->limits.execution == IR_LOCKSTEP && !q->multi;
    bool is_explained_or_tuned =
        queue_options(q)->explain_path || options_tune_stores(queue_options(q));
    return is_on_gpu && !is_explained_or_tuned && instance->launches < LAUNCHES_WORTH_AN_ANALYSIS;
}

bool grid_launch(const GridCall *call, Error *err)
{
    GridInstance *instance = instance_on(call->kernel, call->queue);
    IrArg args[instance->kernel.param_count];
    if (!grid_arguments(call, args, err) || !queue_set_float_mode(call->queue, 0, err))
        return false;
    if (!call->has_exact_pointers) provenance_resolve(&instance->kernel, call->queue, args, NULL);
    Call plain = {&instance->kernel, call->queue, args, .cost = call->cost};
    if (queue_options(call->queue)->check && !instance->checker.has_failed)
        return (!call->may_retry || kernel_request_code(&plain, err)) &&
               launch_checked(&plain, &instance->checker, err);
    plain.may_retry = call->may_retry;
    if (bypasses_window(instance, args)) return kernel_launch(&plain, err);
    bool is_delayed;
    return delay_launch(&plain, &is_delayed, err) && (is_delayed || kernel_launch(&plain, err));
}
