/* Decides which launches are delayed, and keeps their buffers alive until they have run. */
#include "runtime/across/delay.h"

#include "ir/tree.h"
#include "runtime/across/plan.h"

#include <string.h>

enum {
    MOST_SWEEP_NODES = 6000, /* of the unoptimised IR; a larger kernel is not analysed */
    BUSY_NS = 328,           /* a launch whose memory traffic takes longer keeps a GPU busy */
};

static bool can_delay(const Call *call, Buffer **buffers, size_t *bytes)
{
    const Kernel *k = call->kernel;
    if (!options_allow_fusion(queue_options(k->queue)) || call->cost || !k->is_self_contained ||
        !k->module || k->queue->device->limits.execution == IR_AS_WRITTEN ||
        k->queue->device->limits.has_fixed_designs)
        return false;
    for (int p = 0; p < k->param_count; p++) {
        Buffer *buffer = buffers[p] = buffer_of(k->queue, &call->args[p]);
        if (k->params[p].scalar != IR_PTR || !call->args[p].value.u) continue;
        if (!buffer || buffer->has_escaped || buffer->is_spilled) return false;
        *bytes += span_bytes(&buffer->span);
    }
    return true;
}

static bool may_be_sweep(const Kernel *k)
{
    int nodes = 0;
    LIST_FOR (func, k->module->funcs) {
        if (ir_find((*func)->body, IR_BARRIER) || ir_find((*func)->body, IR_ATOMIC)) return false;
        nodes += ir_node_count((*func)->body);
    }
    return nodes <= MOST_SWEEP_NODES;
}

static void add_use(Delay *d, const IrArg *arg, Buffer *buffer, Access access)
{
    LIST_PUSH(d->arena, d->args, *arg);
    LIST_PUSH(d->arena, d->uses, {0});
    Use *use = memset(&d->uses.at[d->uses.count - 1], 0, sizeof *use); /* plans use memcmp */
    if (!buffer) return;
    if (!buffer->window_number) {
        LIST_PUSH(d->arena, d->buffers, buffer);
        buffer->window_number = d->buffers.count;
    }
    buffer->is_delayed_output |= access.writes;
    if (access.writes) buffer_invalidate_cached(buffer);
    use->buffer = buffer->window_number;
    use->reads = access.reads;
    use->writes = access.writes;
    use->offset_bytes = (int64_t)(arg->value.u - buffer->span.start);
    use->room_bytes = (int64_t)(buffer->span.end - arg->value.u);
}

/* A window from before a second thread came must run before any build starts. Otherwise its flush
 * might have to wait for that build, with the lock held. */
static bool flush_if_lacking_code(Queue *q, Error *err)
{
    return !q->delay || !q->delay->may_lack_code || delay_flush(q, err);
}

/* A kernel that cannot be fused is delayed only after it has run once, so that a device that
 * refuses it reports that at once. It is not delayed at all if it is large enough to keep a GPU
 * busy while the host goes on. */
bool delay_launch(const Call *call, bool *is_delayed, Error *err)
{
    Kernel *k = call->kernel;
    Queue *q = k->queue;
    Buffer *buffers[k->param_count + 1];
    size_t bytes = 0;
    *is_delayed = false;
    bool would_be_alone = call->is_awaited && !delay_is_holding(q) && !q->multi;
    if (would_be_alone || !can_delay(call, buffers, &bytes)) return true;
    bool is_analysed = k->analyses && k->analyses->all.count;
    KernelAnalysis *analysis = is_analysed || (!k->was_considered_for_fusion && may_be_sweep(k))
                                   ? analysis_for(k, call->args)
                                   : NULL;
    k->was_considered_for_fusion = true;
    const IrLimits *limits = &q->device->limits;
    bool keeps_gpu_busy = limits->execution == IR_LOCKSTEP &&
                          bytes > (size_t)(BUSY_NS * limits->costs.memory_bytes_per_ns);
    if (!(analysis && analysis_sweep(analysis)) && !q->multi && (!k->has_run || keeps_gpu_busy))
        return true;

    /* The lock cannot be released while a window runs. So if other threads might be waiting for it,
     * a launch gets its code compiled before it joins the window. */
    bool has_code = call->may_retry && q->runtime->is_shared;
    if (has_code && !(flush_if_lacking_code(q, err) && kernel_request_code(call, err)))
        return false;
    if (queue_options(q)->explain_path && !q->multi && !kernel_variant(call, err)) return false;

    if (!q->delay) {
        Arena *arena = arena_new();
        q->delay = NEW(arena, Delay);
        q->delay->arena = arena;
    }
    Delay *d = q->delay;
    d->launches[d->count++] = (Delayed){k, analysis, d->args.count};
    for (int p = 0; p < k->param_count; p++)
        add_use(d, &call->args[p], buffers[p], k->summary.params[p]);
    d->may_lack_code |= !has_code;
    *is_delayed = k->is_in_plans = true;
    return d->count < MOST_DELAYED || delay_flush(q, err);
}

static void release_held_buffers(Queue *q)
{
    LIST_FOR (each, q->delay->buffers) {
        Buffer *buffer = *each;
        buffer->window_number = 0;
        buffer->is_delayed_output = false;
        buffer->used_in_phase = q->stream->phase;
        if (buffer->is_released) buffer_free(q, buffer);
    }
    q->held_bytes = 0;
}

bool delay_flush(Queue *q, Error *err)
{
    Delay *d = q->delay;
    bool ok = !d || !d->failure;
    if (!ok) *err = *d->failure, d->failure = NULL;
    if (!d || !delay_is_holding(q)) return ok;
    LIST_FOR (use, d->uses) use->dies = use->buffer && d->buffers.at[use->buffer - 1]->is_discarded;
    d->is_flushing = true;
    ok = ok && window_plan_run(q, err);
    release_held_buffers(q);
    d->count = d->args.count = d->uses.count = d->buffers.count = 0;
    d->is_flushing = d->may_lack_code = false;
    return ok;
}

static void keep_failure(Delay *d, const Error *err)
{
    d->failure = arena_copy(d->arena, err, sizeof *err);
}

void delay_flush_quietly(Queue *q)
{
    Error err;
    if (!delay_flush(q, &err)) keep_failure(q->delay, &err);
}

void delay_forget(Kernel *kernel)
{
    if (!kernel->is_in_plans) return;
    Delay *d = kernel->queue->delay;
    Error err;
    if (!queue_finish(kernel->queue, &err)) keep_failure(d, &err);
    window_plan_forget_all(kernel->queue);
}

void delay_close(Queue *q)
{
    if (!q->delay) return;
    window_plan_forget_all(q);
    arena_free(q->delay->arena);
    q->delay = NULL;
}
