/* Keeps scratch copies of the buffers that a kernel writes, and compares the results in them. The
 * program's own buffers are only read, so they also serve to refill the copies before each run. */
#include "runtime/tune/scratch.h"

#include "runtime/check/values.h"

#include <math.h>
#include <string.h>

enum { MAGNITUDE_SAMPLES = 4096 };

/* A buffer that the kernel may write. */
typedef struct Output {
    TypedBuffer typed; /* its buffer is the copy */
    DevPtr original;
    uint8_t *expected, *got;
} Output;

struct Scratch {
    Arena *arena;
    Queue *queue;
    IrArg *args;
    LIST(Output) outputs;
};

static bool writes(const Call *call, int param)
{
    return call->kernel->params[param].scalar == IR_PTR &&
           call->kernel->summary.params[param].writes && call->args[param].value.u;
}

/* Whether the parameter is the first through which its buffer is written. */
static bool is_first_writer(const Call *call, int param)
{
    for (int i = 0; i < param; i++)
        if (writes(call, i) && call->args[i].buffer_address == call->args[param].buffer_address)
            return false;
    return writes(call, param);
}

const char *scratch_obstacle(const Call *call)
{
    const KernelSummary *summary = &call->kernel->summary;
    if (summary->prints) return "it prints";
    if (summary->elsewhere.writes) return "it writes through pointers that it loads from memory";
    for (int i = 0; i < call->kernel->param_count; i++) {
        if (!writes(call, i)) continue;
        if (!call->args[i].buffer_bytes) return "it writes to memory that troika did not allocate";
        if (summary->params[i].depends_on_order)
            return "its results depend on the order in which threads meet at an atomic";
    }
    return NULL;
}

size_t scratch_bytes(const Call *call)
{
    size_t size_bytes = 0;
    for (int i = 0; i < call->kernel->param_count; i++)
        if (is_first_writer(call, i)) size_bytes += call->args[i].buffer_bytes;
    return size_bytes;
}

static bool add_output(Scratch *s, const Call *call, int param, Error *err)
{
    const Kernel *k = call->kernel;
    const IrArg *arg = &call->args[param];
    size_t size_bytes = arg->buffer_bytes;
    Buffer *copy = buffer_new(s->queue, size_bytes, arg->buffer_address % DEV_ALIGN_BYTES, err);
    if (!copy) return false;
    TypedBuffer typed = {copy, size_bytes, k->params[param].name,
                         layout_parse(s->arena, k->params[param].layout),
                         (int64_t)(arg->buffer_address - arg->value.u)};
    typed.runs = layout_runs(s->arena, typed.layout, typed.start, (int64_t)size_bytes);
    LIST_PUSH(s->arena, s->outputs,
              {typed, arg->buffer_address, arena_alloc(s->arena, size_bytes),
               arena_alloc(s->arena, size_bytes)});

    uint64_t distance = copy->span.start - arg->buffer_address;
    for (int i = 0; i < k->param_count; i++) {
        if (call->args[i].buffer_address != arg->buffer_address) continue;
        s->args[i].value.u += distance;
        s->args[i].buffer_address += distance;
    }
    return true;
}

static bool fetch(const Scratch *s, const Output *o, uint8_t *to, Error *err)
{
    return dev_read(s->queue->stream, to, o->typed.buffer->span.start, o->typed.size_bytes, err);
}

Scratch *scratch_open(const Call *call, const Code *reference, double *seconds, Error *err)
{
    Arena *arena = arena_new();
    int count = call->kernel->param_count;
    Scratch *s = NEW(arena, Scratch);
    *s = (Scratch){arena, call->kernel->queue,
                   arena_copy(arena, call->args, (size_t)count * sizeof(IrArg))};
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = !is_first_writer(call, i) || add_output(s, call, i, err);
    ok = ok && scratch_run(s, reference, seconds, err);
    LIST_FOR (o, s->outputs) ok = ok && fetch(s, o, o->expected, err);
    if (ok) return s;
    scratch_close(s);
    return NULL;
}

void scratch_close(Scratch *s)
{
    if (!s) return;
    LIST_FOR (o, s->outputs) buffer_free(s->queue, o->typed.buffer);
    arena_free(s->arena);
}

/* ---- Running ---- */

static bool refill(const Scratch *s, Error *err)
{
    LIST_FOR (o, s->outputs)
        if (!queue_copy(s->queue, o->typed.buffer->span.start, o->original, o->typed.size_bytes,
                        err))
            return false;
    return true;
}

bool scratch_run(Scratch *s, const Code *code, double *seconds, Error *err)
{
    Cost cost = {0};
    Error later; /* the device holds on to `cost` until it is waited for, even after a failure */
    bool ok = refill(s, err) && code_run(code, s->queue->stream, s->args, &cost, err);
    ok &= queue_finish(s->queue, ok ? err : &later);
    *seconds = cost.seconds;
    return ok;
}

bool scratch_would_exceed(Scratch *s, const Code *code, double seconds)
{
    Error ignored; /* the full run will report the same error */
    return refill(s, &ignored) && host_driver_estimate(code->host_driver, s->queue->stream, s->args,
                                                       seconds, &ignored) > seconds;
}

/* ---- Comparing ---- */

/* An absolute tolerance for a run of floats. Schedules may round differently. Where the terms of a
 * sum cancel, the error is relative to the terms and not to the result, and the typical size of the
 * other elements shows how large the terms are. */
static long double slack_for(const Scratch *s, const Output *o, const Run *run)
{
    if (!ir_scalars[run->scalar].is_float) return 0;
    long double sum = 0;
    int samples = 0;
    for (int64_t i = 0; i < run->count; i += run->count / MAGNITUDE_SAMPLES + 1) {
        const uint8_t *bytes = o->expected + run->offset + i * run->stride;
        long double value = ir_float_of(run->scalar, ir_value_from_bytes(run->scalar, bytes));
        if (!isnormal(value)) continue;
        sum += logbl(value); /* a geometric mean, which a few huge values cannot raise */
        samples++;
    }
    return samples ? value_tolerance(queue_options(s->queue), run->scalar) * exp2l(sum / samples)
                   : 0;
}

static bool agrees(const Scratch *s, const Output *o, Error *err)
{
    if (memcmp(o->got, o->expected, o->typed.size_bytes) == 0) return true;
    LIST_FOR (run, o->typed.runs) {
        long double slack = slack_for(s, o, run);
        RUN_FOR (at, run) {
            if (values_agree(queue_options(s->queue), run, o->got + at, o->expected + at, slack))
                continue;
            return error_set(err, "%s is %s, not %s", value_name(s->arena, &o->typed, at),
                             value_text(s->arena, run->scalar, o->got + at),
                             value_text(s->arena, run->scalar, o->expected + at));
        }
    }
    return true;
}

bool scratch_verify(Scratch *s, Error *err)
{
    LIST_FOR (o, s->outputs)
        if (!fetch(s, o, o->got, err) || !agrees(s, o, err)) return false;
    return true;
}
