/* The work of the opencl device: copies, launches and events, in in-order command queues. */
#include "base/loader/lock_loan.h"
#include "device/opencl/state.h"
#include "emit/emit.h"

/* Timings are collected when this many are outstanding, so that a long run holds no more. */
enum { MAX_TIMED_LAUNCHES = 1024 };

typedef struct TimedLaunch {
    cl_event event;
    Cost *cost;
} TimedLaunch;

typedef struct CommandQueue {
    Arena *arena;
    cl_command_queue handle;
    LIST(TimedLaunch) timed;
    bool is_busy; /* something has been queued since the last wait */
} CommandQueue;

static bool open_queue(DevQueue *q, Error *err)
{
    State *s = q->device->state;
    cl_int status;
    cl_command_queue handle =
        opencl.CreateCommandQueue(s->heap.context, s->device, CL_QUEUE_PROFILING_ENABLE, &status);
    if (!opencl_check(status, "opening a queue", err)) return false;
    Arena *arena = arena_new();
    q->state = arena_copy(arena, &(CommandQueue){arena, handle}, sizeof(CommandQueue));
    if (q == &q->device->queue) {
        s->heap.queue = handle;
        return true;
    }
    LIST_PUSH(s->arena, s->heap.other_queues, handle);
    return opencl_check(opencl.Finish(s->heap.queue), "opening a queue",
                        err); /* the main queue may still be copying a grown heap */
}

static void close_queue(DevQueue *q)
{
    Heap *heap = &((State *)q->device->state)->heap;
    CommandQueue *own = q->state;
    opencl.Finish(own->handle);
    LIST_FOR (timed, own->timed) opencl.ReleaseEvent(timed->event);
    LIST_FOR (other, heap->other_queues)
        if (*other == own->handle) *other = heap->other_queues.at[--heap->other_queues.count];
    opencl.ReleaseCommandQueue(own->handle);
    arena_free(own->arena);
}

/* The last wait comes at exit, when the driver may have shut down, so an idle queue returns without
 * calling the driver. */
bool opencl_wait(DevQueue *q, Error *err)
{
    CommandQueue *own = q->state;
    if (!own->is_busy) return true;
    own->is_busy = false;
    lock_loan_offer();
    cl_int status = opencl.Finish(own->handle);
    lock_loan_withdraw();
    LIST_FOR (timed, own->timed) {
        cl_ulong start_ns = 0, end_ns = 0;
        opencl.GetEventProfilingInfo(timed->event, CL_PROFILING_COMMAND_START, sizeof start_ns,
                                     &start_ns, NULL);
        opencl.GetEventProfilingInfo(timed->event, CL_PROFILING_COMMAND_END, sizeof end_ns, &end_ns,
                                     NULL);
        if (end_ns > start_ns) timed->cost->seconds += 1e-9 * (double)(end_ns - start_ns);
        opencl.ReleaseEvent(timed->event);
    }
    own->timed.count = 0;
    return opencl_check(status, "running a kernel", err);
}

bool opencl_copy(DevQueue *q, const Copy *c, Error *err)
{
    const State *s = q->device->state;
    CommandQueue *own = q->state;
    own->is_busy |= c->kind == COPY_WITHIN;
    return heap_copy(&s->heap, own->handle, c, err) &&
           (c->kind == COPY_WITHIN || opencl_wait(q, err));
}

/* ---- Launches ---- */

static cl_int set_offset(const State *s, cl_kernel kernel, cl_uint index, DevPtr address)
{
    return opencl.SetKernelArg(kernel, index, sizeof address, &(DevPtr){address - s->heap.base});
}

/* Sets the arguments in the order that opt/adapt/opencl.h gives. */
static cl_int set_arguments(const State *s, cl_kernel kernel, const Launch *l)
{
    cl_uint next = 0;
    const void *heap = (const void *)&s->heap.buffer;
    cl_int status = opencl.SetKernelArg(kernel, next++, sizeof(cl_mem), heap);
    if (!status) status = set_offset(s, kernel, next++, l->program->tables);
    if (!status) status = set_offset(s, kernel, next++, s->log.address);
    for (int i = 0; !status && i < l->kernel->params.count; i++) {
        IrType type = l->kernel->params.at[i]->type;
        const IrValue *value = &l->args[i].value;
        if (type.scalar != IR_PTR) {
            status = opencl.SetKernelArg(kernel, next++, (size_t)ir_size_bytes(type), value);
            continue;
        }
        status = opencl.SetKernelArg(kernel, next++, sizeof(cl_mem), heap);
        if (!status) status = set_offset(s, kernel, next++, value->u);
    }
    return status;
}

bool opencl_launch(DevQueue *q, const Launch *l, Cost *cost, Error *err)
{
    State *s = q->device->state;
    CommandQueue *own = q->state;
    Program *p = l->program;
    if (l->groups <= 0 || l->items <= 0) return true;
    if (own->timed.count >= MAX_TIMED_LAUNCHES && !opencl_wait(q, err)) return false;
    int index = emit_kernel_index(p->original, l->kernel);
    cl_kernel kernel = p->kernels[index];

    size_t items = p->adapted.has_one_item[index] ? 1 : (size_t)l->items,
           all_items = (size_t)l->groups * items;
    cl_event event;
    cl_int status = set_arguments(s, kernel, l);
    if (!status)
        status = opencl.EnqueueNDRangeKernel(own->handle, kernel, 1, NULL, &all_items, &items, 0,
                                             NULL, cost ? &event : NULL);
    if (!opencl_check(status, "launching a kernel", err))
        return error_reword(err, l->kernel->place, "%s", error_cause(err));
    if (cost) LIST_PUSH(own->arena, own->timed, {event, cost});
    own->is_busy = true;
    if (p->adapted.messages.count)
        return opencl_wait(q, err) && log_drain(&s->heap, s->log, p->adapted.messages, err);

    /* PoCL's threads load a shared library for each kernel and group size. Such a launch is waited
     * for now, since a library's destructor, which holds the dynamic loader's lock, could not wait
     * for it later. */
    bool is_new = p->last_items[index] != items;
    p->last_items[index] = items;
    if (is_new && s->is_pocl_on_processor) return opencl_wait(q, err);
    return opencl_check(opencl.Flush(own->handle), "launching a kernel", err);
}

/* ---- Events ---- */

/* Another queue may wait for the event, so the marker is flushed to the device at once. */
static bool record(DevQueue *q, DevEvent **out, Error *err)
{
    const CommandQueue *own = q->state;
    cl_event event = NULL;
    cl_int status = opencl.EnqueueMarkerWithWaitList(own->handle, 0, NULL, &event);
    if (!status) status = opencl.Flush(own->handle);
    if (status && event) opencl.ReleaseEvent(event);
    if (!status) *out = (DevEvent *)event;
    return opencl_check(status, "recording an event", err);
}

static bool follow(DevQueue *q, DevEvent *event, Error *err)
{
    CommandQueue *own = q->state;
    own->is_busy = true;
    return opencl_check(
        opencl.EnqueueBarrierWithWaitList(own->handle, 1, &(cl_event){(cl_event)event}, NULL),
        "waiting for an event", err);
}

static bool poll_event(Device *d, DevEvent *event, bool *has_passed, Error *err)
{
    cl_int progress = CL_QUEUED;
    cl_int status = opencl.GetEventInfo((cl_event)event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                        sizeof progress, &progress, NULL);
    *has_passed = progress == CL_COMPLETE;
    return opencl_check(progress < 0 ? progress : status, "running a kernel", err);
}

static bool await_event(Device *d, DevEvent *event, Error *err)
{
    lock_loan_offer();
    cl_int status = opencl.WaitForEvents(1, &(cl_event){(cl_event)event});
    lock_loan_withdraw();
    return opencl_check(status, "running a kernel", err);
}

static void free_event(Device *d, DevEvent *event)
{
    opencl.ReleaseEvent((cl_event)event);
}

const QueueOps opencl_queues = {open_queue, close_queue, record,    follow,
                                poll_event, await_event, free_event};
