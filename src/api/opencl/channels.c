/* Runs kernels that communicate through channels. Those that have been enqueued are joined into one
 * kernel of coroutines (see opt/adapt/coroutines.h), which runs when the program waits for any of
 * them. A channel keeps its contents from launch to launch. */
#include "api/opencl/objects.h"

#include "base/text.h"
#include "ir/channel.h"
#include "opt/adapt/coroutines.h"

#include <string.h>

struct JoinedKernel {
    LIST(GridKernel *) members;
    int64_t *state_bytes;
    Kernel kernel;
};

static bool is_channel(const char *global)
{
    return !strncmp(global, CHANNEL_GLOBAL, strlen(CHANNEL_GLOBAL));
}

bool channels_are_used(const GridKernel *linked)
{
    LIST_FOR (global, linked->globals)
        if (is_channel(*global)) return true;
    return false;
}

void channels_close(cl_program program)
{
    LIST_FOR (joined_kernel, program->joined_kernels) kernel_close(&(*joined_kernel)->kernel);
    program->joined_kernels.count = 0;
}

/* ---- Running ---- */

static KernelRun *run_of(cl_event command)
{
    return command->details;
}

static JoinedKernel *joined_kernel_new(cl_event *commands, int count, Error *err)
{
    Arena *arena = run_of(*commands)->program->object.arena;
    Queue *queue = run_of(*commands)->call.queue;
    JoinedKernel *e = NEW(arena, JoinedKernel);
    const IrModule *modules[count];
    Text name = {.arena = arena};
    for (int i = 0; i < count; i++) {
        LIST_PUSH(arena, e->members, run_of(commands[i])->call.kernel);
        modules[i] = e->members.at[i]->linked;
        text_printf(&name, "%s%s", i ? "+" : "", e->members.at[i]->name);
    }
    e->state_bytes = NEW_ARRAY(arena, int64_t, count);
    const IrModule *joined = coroutines_join(arena, modules, count, e->state_bytes, err);
    if (!joined) return NULL;
    const IrFunc *func = joined->funcs.at[0];
    Parameter *params = NEW_ARRAY(arena, Parameter, func->params.count);
    for (int i = 0; i < func->params.count; i++)
        params[i] = (Parameter){func->params.at[i]->name, NULL, func->params.at[i]->type.scalar};
    e->kernel = (Kernel){queue, func->place, queue_site(queue, func->place, text_string(&name)),
                         params, func->params.count};
    kernel_open(&e->kernel, arena, joined, (VariantOptions){.rewrite = false});
    LIST_PUSH(arena, run_of(*commands)->program->joined_kernels, e);
    return e;
}

static JoinedKernel *joined_kernel_of(cl_event *commands, int count, Error *err)
{
    LIST_FOR (known, run_of(*commands)->program->joined_kernels) {
        bool is_same = (*known)->members.count == count &&
                       (*known)->kernel.queue == run_of(*commands)->call.queue;
        for (int i = 0; is_same && i < count; i++)
            is_same = (*known)->members.at[i] == run_of(commands[i])->call.kernel;
        if (is_same) return *known;
    }
    return joined_kernel_new(commands, count, err);
}

static bool read_head(cl_event command, CoroutineHead *head, Error *err)
{
    const KernelRun *run = run_of(command);
    return queue_read(run->call.queue, head, run->state->span.start, sizeof *head, NULL, err);
}

static void end(cl_event command, cl_int status)
{
    buffer_free(run_of(command)->call.queue, run_of(command)->state);
    run_of(command)->state = NULL;
    command_set_status(command, status);
}

static bool run_together(cl_event *commands, int count, Error *err)
{
    JoinedKernel *e = joined_kernel_of(commands, count, err);
    if (!e) return false;
    IrArg args[e->kernel.param_count], *next = args;
    for (int i = 0; i < count; i++) {
        KernelRun *run = run_of(commands[i]);
        if (!run->state)
            run->state = globals_zeroed_buffer(run->call.queue, (size_t)e->state_bytes[i], err);
        if (!run->state || !launch_prepare(commands[i], err) ||
            !grid_arguments(&run->call, next, err))
            return false;
        next += run->call.kernel->linked->funcs.at[0]->params.count;
        *next++ = buffer_argument(run->state, run->state->span.start);
    }
    if (!kernel_launch(
            &(Call){&e->kernel, e->kernel.queue, args, .may_retry = session_may_unlock()}, err))
        return false;
    for (int i = 0; i < count; i++) {
        CoroutineHead head;
        if (!read_head(commands[i], &head, err)) return false;
        if (head.resumes_at == COROUTINE_FINISHED) end(commands[i], CL_COMPLETE);
    }
    return true;
}

static bool are_partners(cl_event a, cl_event b)
{
    return run_of(a)->program == run_of(b)->program &&
           run_of(a)->call.queue == run_of(b)->call.queue;
}

bool channels_run(cl_event *commands, int count)
{
    cl_event partners[count], others[count];
    int partner_count = 0, other_count = 0;
    for (int i = 0; i < count; i++)
        *(are_partners(commands[i], *commands) ? &partners[partner_count++]
                                               : &others[other_count++]) = commands[i];
    Error err;
    bool ok = run_together(partners, partner_count, &err);
    for (int i = 0; i < partner_count; i++)
        large_arguments_release(&run_of(partners[i])->large, run_of(partners[i])->call.queue);
    if (!ok && err.code == ERROR_NEEDS_CODE) return false;
    if (!ok) {
        context_report((*commands)->object.context, &err);
        for (int i = 0; i < partner_count; i++)
            if (partners[i]->status > CL_COMPLETE) end(partners[i], CL_OUT_OF_RESOURCES);
    }
    return !other_count || channels_run(others, other_count);
}

/* ---- Deadlock ---- */

static bool uses(const GridKernel *kernel, const char *channel)
{
    LIST_FOR (global, kernel->globals)
        if (!strcmp(*global, channel)) return true;
    return false;
}

static void name_partners(Text *text, const KernelRun *run, const char *channel, cl_event *commands,
                          int count)
{
    Error ignored;
    LIST_FOR (other, run->program->built->kernels) {
        if (other == run->call.kernel || !grid_link(other, &ignored) || !uses(other, channel))
            continue;
        bool is_running = false;
        for (int i = 0; i < count; i++) is_running |= run_of(commands[i])->call.kernel == other;
        text_printf(text, "; '%s', at its other end, %s", other->name,
                    is_running ? "waits too" : "is not running");
    }
}

static void describe_wait(Text *text, cl_event command, cl_event *commands, int count)
{
    const KernelRun *run = run_of(command);
    CoroutineHead head = {0};
    Error ignored;
    read_head(command, &head, &ignored);
    text_printf(text, "'%s' %s at line %d", run->call.kernel->name,
                head.channel ? "waits" : "polls in vain", head.line);
    LIST_FOR (channel, run->program->globals) {
        Span span = channel->buffer->span;
        if (channel->queue != run->call.queue || head.channel < span.start ||
            head.channel >= span.end)
            continue;
        text_printf(text, " to %s '%s",
                    head.writes ? "write to the full channel" : "read from the empty channel",
                    channel->name + strlen(CHANNEL_GLOBAL));
        if (span_bytes(&span) > channel->ring_bytes)
            text_printf(text, "[%zu]", (size_t)(head.channel - span.start) / channel->ring_bytes);
        text_printf(text, "'");
        name_partners(text, run, channel->name, commands, count);
    }
}

void channels_report_deadlock(cl_event *commands, int count)
{
    if (!count) return;
    Error err;
    error_at(&err, run_of(*commands)->call.kernel->linked->funcs.at[0]->place,
             "deadlock: no kernel can go on");
    for (int i = 0; i < count; i++) {
        Text line = {.arena = commands[i]->object.arena};
        describe_wait(&line, commands[i], commands, count);
        error_note(&err, "%s", text_string(&line));
    }
    error_note(&err, "give each kernel a queue of its own, enqueue all before waiting, and match "
                     "the counts of reads and writes");
    check_report(&session_runtime, &err);
    for (int i = 0; i < count; i++) end(commands[i], CL_OUT_OF_RESOURCES);
}
