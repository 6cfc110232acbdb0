/* The work of the cuda device: copies, launches, graphs and events, each queue in its own stream.
 */
#include "device/cuda/log.h"
#include "device/cuda/state.h"
#include "ir/eval.h"
#include "ir/traps.h"
#include "opt/analysis/range.h"

#include <stdlib.h>

enum { MAX_TIMINGS = 256 };

/* A launch whose time is wanted. */
typedef struct Timing {
    CuEvent start, stop;
    Cost *cost;
} Timing;

typedef struct Stream {
    Arena *arena;
    CuStream handle; /* NULL is the default stream */
    Timing timings[MAX_TIMINGS];
    int pending; /* timings that have not been read yet */

    /* The driver reports a fault only later, so it is blamed on the last launch. */
    Place last_launch;
    bool is_busy;            /* there has been a launch since the last wait */
    bool has_several_places; /* those launches came from more than one place */
} Stream;

static Stream *stream_new(CuStream handle)
{
    Arena *arena = arena_new();
    Stream *s = NEW(arena, Stream);
    s->arena = arena;
    s->handle = handle;
    return s;
}

void cuda_open_main_queue(DevQueue *q)
{
    q->state = stream_new(NULL);
}

static bool open_queue(DevQueue *q, Error *err)
{
    const Cuda *c = with_context(q->device);
    CuStream handle;
    if (!cuda_succeeded(c, c->cu.new_stream(&handle, CU_STREAM_NON_BLOCKING), "making a stream",
                        err))
        return false;
    q->state = stream_new(handle);
    return true;
}

static void close_queue(DevQueue *q)
{
    const Cuda *c = with_context(q->device);
    Stream *s = q->state;
    if (s->handle) {
        c->cu.synchronise(s->handle);
        c->cu.free_stream(s->handle);
    }
    for (Timing *t = s->timings; t < s->timings + MAX_TIMINGS && t->start; t++) {
        c->cu.free_event(t->start);
        c->cu.free_event(t->stop);
    }
    arena_free(s->arena);
}

/* ---- Copies ---- */

/* Memory that the driver knows about is pinned already, and is copied at full speed without
 * staging. */
static bool is_worth_staging(Cuda *c, const Copy *copy)
{
    unsigned memory_type;
    if (!copy->host || copy->size_bytes < STAGING_LEAST_BYTES || c->cannot_stage ||
        c->cu.pointer_attribute(&memory_type, CU_POINTER_MEMORY_TYPE, (uintptr_t)copy->host) == 0)
        return false;
    if (!c->staging) c->staging = staging_open(&c->cu);
    c->cannot_stage = !c->staging;
    return c->staging;
}

/* The driver's calls without a stream also wait where either side is managed memory, which the host
 * may touch as soon as the copy returns. Their asynchronous twins do not. */
static CuResult copy_in_default_stream(const CuApi *cu, const Copy *copy)
{
    if (copy->kind == COPY_IN) return cu->copy_in(copy->dev, copy->host, copy->size_bytes);
    if (copy->kind == COPY_OUT) return cu->copy_out(copy->host, copy->dev, copy->size_bytes);
    if (copy->kind == COPY_FILL)
        return cu->fill(copy->dev, (uint8_t)copy->source, copy->size_bytes);
    return cu->copy_within(copy->dev, copy->source, copy->size_bytes);
}

static CuResult copy_by_driver(const CuApi *cu, CuStream stream, const Copy *copy)
{
    size_t size_bytes = copy->size_bytes;
    if (!stream) return copy_in_default_stream(cu, copy);
    if (copy->kind == COPY_FILL)
        return cu->queue_fill(copy->dev, (uint8_t)copy->source, size_bytes, stream);
    if (copy->kind == COPY_WITHIN)
        return cu->queue_copy(copy->dev, copy->source, size_bytes, stream);
    CuResult result = copy->kind == COPY_IN
                          ? cu->queue_copy_in(copy->dev, copy->host, size_bytes, stream)
                          : cu->queue_copy_out(copy->host, copy->dev, size_bytes, stream);
    return result ? result : cu->synchronise(stream);
}

/* Staging needs phases (see DevQueue), which only the main queue has, so only its copies are
 * staged. */
bool cuda_copy(DevQueue *q, const Copy *copy, Error *err)
{
    Cuda *c = with_context(q->device);
    const Stream *s = q->state;
    CuResult result = q->phase && is_worth_staging(c, copy)
                          ? staging_copy(c->staging, copy, q->phase++)
                          : copy_by_driver(&c->cu, s->handle, copy);

    /* A copy is often the first call to fail after a kernel's fault, so cuda_wait gets to report
     * that first. */
    return !result || (cuda_wait(q, err) && cuda_succeeded(c, result, "copying", err));
}

/* ---- Launches ---- */

bool cuda_wait(DevQueue *q, Error *err)
{
    Cuda *c = with_context(q->device);
    Stream *s = q->state;
    int pending = s->pending;
    s->pending = 0;
    if (!cuda_succeeded(c, c->cu.synchronise(s->handle), "running a kernel", err)) {
        error_reword(err, s->last_launch, "%s", error_cause(err));
        if (s->has_several_places)
            error_note(err, "an earlier region may be the one at fault; TROIKA_WAIT=1 tells which");
        return error_note(err, "TROIKA_DEVICE=interp finds the access that goes outside its array");
    }
    s->is_busy = s->has_several_places = false;
    for (const Timing *t = s->timings; t < s->timings + pending; t++) {
        float milliseconds = 0;
        c->cu.elapsed_ms(&milliseconds, t->start, t->stop);
        t->cost->seconds += 1e-3 * milliseconds;
    }
    if (!c->fault || !c->fault->is_set) return true;
    ir_trap_error_from(err, c->fault->message);
    *c->fault = (TrapReport){0};
    return false;
}

static bool start_timing(DevQueue *q, Cost *cost, Error *err)
{
    const Cuda *c = q->device->state;
    Stream *s = q->state;
    if (s->pending == MAX_TIMINGS && !cuda_wait(q, err)) return false;
    Timing *t = &s->timings[s->pending];
    if (!t->start && !(cuda_succeeded(c, c->cu.new_event(&t->start, 0), "making a timer", err) &&
                       cuda_succeeded(c, c->cu.new_event(&t->stop, 0), "making a timer", err)))
        return false;
    t->cost = cost;
    return cuda_succeeded(c, c->cu.record(t->start, s->handle), "starting a timer", err);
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

static bool connect_log(DevQueue *q, Program *program, Error *err)
{
    Device *d = q->device;
    Cuda *c = with_context(d);
    bool wants_log = !d->prints_as_cuda;
    if (wants_log == program->is_logging) return true;
    if (wants_log && !c->log && !cuda_log_open(q, &c->log, err)) return false;
    DevPtr slot, log = wants_log ? c->log : 0;
    program->is_logging = wants_log;
    return cuda_succeeded(c, c->cu.global(&slot, NULL, program->code, "troika_log"),
                          "loading a kernel", err) &&
           dev_write(q, slot, &log, sizeof log, err);
}

static bool start_launch(DevQueue *q, const Launch *l, Cost *cost, Error *err)
{
    const Cuda *c = with_context(q->device);
    Stream *s = q->state;
    if (l->groups > INT32_MAX)
        return error_at(err, l->kernel->place,
                        "this loop needs more than 2^31 groups of threads, which a GPU cannot "
                        "launch; split it");
    if (cost && !start_timing(q, cost, err)) return false;
    CuResult result =
        c->cu.launch(function_of(l)->code, (unsigned)l->groups, 1, 1, (unsigned)l->items, 1, 1,
                     open_bytes(l), s->handle, addresses_of(l), NULL);
    if (result && !cuda_wait(q, err)) return false;
    if (!cuda_succeeded(c, result, "launching a kernel", err))
        return error_reword(err, l->kernel->place, "%s", error_cause(err));
    s->has_several_places |= s->is_busy && s->last_launch.line != l->kernel->place.line;
    s->is_busy = true;
    s->last_launch = l->kernel->place;
    return !cost || cuda_succeeded(c, c->cu.record(s->timings[s->pending++].stop, s->handle),
                                   "stopping a timer", err);
}

/* A kernel's output is printed even if the kernel then traps. */
bool cuda_launch(DevQueue *q, const Launch *l, Cost *cost, Error *err)
{
    Program *program = l->program;
    if ((program->prints.count && !connect_log(q, program, err)) || !start_launch(q, l, cost, err))
        return false;
    if (!program->is_logging) return true;
    const Cuda *c = q->device->state;
    bool has_ended_well = cuda_wait(q, err);
    return cuda_log_drain(q, c->log, program->prints, l->kernel->place,
                          has_ended_well ? err : &(Error){0}) &&
           has_ended_well;
}

/* ---- Graphs ---- */

struct LaunchGraph {
    CuGraphExec handle;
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

bool cuda_new_graph(Device *d, Launches launches, LaunchGraph **out, Error *err)
{
    Cuda *c = with_context(d);
    CuGraph graph = NULL;
    LaunchGraph made = {.place = launches.at[launches.count - 1].kernel->place};
    CuResult result = c->cu.new_graph(&graph, 0);
    if (!result) result = add_nodes(c, graph, launches);
    if (!result) result = c->cu.prepare_graph(&made.handle, graph, 0);
    if (graph) c->cu.free_graph(graph);
    if (!cuda_succeeded(c, result, "making a graph", err)) return false;
    if (!(*out = malloc(sizeof made))) {
        c->cu.free_prepared_graph(made.handle);
        return error_coded(err, ERROR_HOST_MEMORY, "out of host memory");
    }
    **out = made;
    return true;
}

bool cuda_run_graph(DevQueue *q, LaunchGraph *graph, Error *err)
{
    const Cuda *c = with_context(q->device);
    Stream *s = q->state;
    CuResult result = c->cu.run_graph(graph->handle, s->handle);
    if (result && !cuda_wait(q, err)) return false;
    s->is_busy = s->has_several_places = true;
    s->last_launch = graph->place;
    return cuda_succeeded(c, result, "launching a graph", err);
}

void cuda_free_graph(Device *d, LaunchGraph *graph)
{
    with_context(d)->cu.free_prepared_graph(graph->handle);
    free(graph);
}

/* ---- Events ---- */

static bool record(DevQueue *q, DevEvent **out, Error *err)
{
    const Cuda *c = with_context(q->device);
    const Stream *s = q->state;
    CuEvent event = NULL;
    CuResult result = c->cu.new_event(&event, CU_EVENT_DISABLE_TIMING);
    if (!result) result = c->cu.record(event, s->handle);
    if (result && event) c->cu.free_event(event);
    if (!result) *out = (DevEvent *)event;
    return cuda_succeeded(c, result, "recording an event", err);
}

static bool follow(DevQueue *q, DevEvent *event, Error *err)
{
    const Cuda *c = with_context(q->device);
    const Stream *s = q->state;
    return cuda_succeeded(c, c->cu.follow_event(s->handle, (CuEvent)event, 0),
                          "waiting for an event", err);
}

static bool poll_event(Device *d, DevEvent *event, bool *has_passed, Error *err)
{
    const Cuda *c = with_context(d);
    CuResult result = c->cu.poll_event((CuEvent)event);
    *has_passed = !result;
    return result == CU_NOT_READY || cuda_succeeded(c, result, "running a kernel", err);
}

static bool await_event(Device *d, DevEvent *event, Error *err)
{
    const Cuda *c = with_context(d);
    return cuda_succeeded(c, c->cu.await_event((CuEvent)event), "running a kernel", err);
}

static void free_event(Device *d, DevEvent *event)
{
    with_context(d)->cu.free_event((CuEvent)event);
}

const QueueOps cuda_queues = {open_queue, close_queue, record,    follow,
                              poll_event, await_event, free_event};
