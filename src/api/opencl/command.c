/* Enqueuing, starting and awaiting commands. The platform has no thread of its own: the call that
 * makes a command ready also hands it to its device. From then on the command is CL_RUNNING until
 * some call waits for the devices. A command stays pending only behind a user event, or behind a
 * kernel with channels, which takes turns with other such kernels. */
#include "api/opencl/objects.h"

#include "base/clock.h"

/* How long a thread waits for another to enqueue the partner of a blocked kernel, before it reports
 * a deadlock. */
static const double deadlock_timeout_seconds = 2;

static cl_ulong now_ns(void)
{
    return (cl_ulong)(clock_seconds() * 1e9);
}

void command_set_status(cl_event event, cl_int status)
{
    for (cl_int passed = event->status - 1; passed >= status && passed >= 0; passed--)
        event->times_ns[passed] = now_ns();
    event->status = status;
    int kept = 0;
    LIST_FOR (callback, event->object.callbacks) {
        if (status <= callback->status)
            object_call_later(event, *callback, status < 0 ? status : callback->status);
        else
            event->object.callbacks.at[kept++] = *callback;
    }
    event->object.callbacks.count = kept;
    session_wake();
}

static bool has_failed(uint64_t round)
{
    LIST_FOR (failed, opencl_state.failed_rounds)
        if (*failed == round) return true;
    return false;
}

static void fail_this_round(cl_device_id device)
{
    if (!has_failed(opencl_state.this_round)) /* a device's arena lasts as long as the process */
        LIST_PUSH(device->object.arena, opencl_state.failed_rounds, opencl_state.this_round);
}

void command_finish_all(void)
{
    Devices all = platform_all_devices();
    LIST_FOR (device, all) {
        Error err;
        if (!(*device)->queue || queue_finish((*device)->queue, &err)) continue;
        error_print(&err);
        fail_this_round(*device);
    }
    opencl_state.this_round++;
}

static bool is_handed_over(cl_event event)
{
    return event->round || event->status <= CL_COMPLETE;
}

cl_int command_status(cl_event event)
{
    if (event->status != CL_RUNNING || !event->round) return event->status;
    if (event->round == opencl_state.this_round) command_finish_all();
    command_set_status(event, has_failed(event->round) ? CL_OUT_OF_RESOURCES : CL_COMPLETE);
    return event->status;
}

/* ---- Starting ---- */

static bool orders_all(cl_event command)
{
    return command->type == CL_COMMAND_BARRIER ||
           (command->type == CL_COMMAND_MARKER && !command->awaited.count);
}

static bool is_timed(cl_event command)
{
    return command->queue->flags & CL_QUEUE_PROFILING_ENABLE;
}

static bool is_ready(cl_event command)
{
    bool is_in_order = !(command->queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    bool awaits_all = is_in_order || (orders_all(command) && !command->awaited.count);
    for (cl_event earlier = opencl_state.pending; earlier != command; earlier = earlier->next)
        if (earlier->queue == command->queue && (awaits_all || earlier->type == CL_COMMAND_BARRIER))
            return false;
    LIST_FOR (event, command->awaited)
        if (!is_handed_over(*event)) return false;
    return true;
}

/* Gives a running command's work to its device. Returns false if its code must be compiled
 * first. */
static bool perform(cl_event command)
{
    Error err;
    if (command->work && !command->work(command, &err)) {
        if (err.code == ERROR_NEEDS_CODE) return false;
        context_report(command->object.context, &err);
        command_set_status(command, err.code == ERROR_HOST_MEMORY ? CL_OUT_OF_HOST_MEMORY
                                                                  : CL_OUT_OF_RESOURCES);
        return true;
    }
    command->round = opencl_state.this_round;
    if (is_timed(command) || command->object.callbacks.count) command_status(command);

    /* Moves the start time so that profiling shows the device's own time, without compiling. */
    cl_ulong *times = command->times_ns, cost_ns = (cl_ulong)(command->cost.seconds * 1e9);
    if (cost_ns && times[CL_COMPLETE] > times[CL_RUNNING] + cost_ns)
        times[CL_RUNNING] = times[CL_COMPLETE] - cost_ns;
    return true;
}

/* Starts a command that is ready, unless an event that it waits for has failed. Returns false if
 * its code must be compiled first. */
static bool hand_over(cl_event command)
{
    LIST_FOR (event, command->awaited)
        if ((*event)->status < 0)
            command_set_status(command, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    if (command->status < 0) return true;
    if (is_timed(command)) command_finish_all();
    command_set_status(command, CL_RUNNING);
    return command->uses_channels || perform(command);
}

/* Waits for the command's code, and then performs it. Meanwhile other threads see a command that is
 * running but not handed over. They leave it alone, and the commands that depend on it stay
 * pending. */
static void perform_with_code(cl_event command)
{
    do session_await_code();
    while (!perform(command));
    session_wake();
}

static void release_command(cl_event command)
{
    LIST_FOR (handle, command->held) object_drop(*handle);
    LIST_FOR (event, command->awaited) object_drop(*event);
    command->held.count = command->awaited.count = 0;
    object_drop(command);
}

/* One pass is enough, since a command waits only for earlier ones. */
void command_advance(void)
{
    for (cl_event *link = &opencl_state.pending, command; (command = *link);) {
        if (command->status > CL_RUNNING && is_ready(command) && !hand_over(command)) {
            perform_with_code(command);
            link = &opencl_state.pending; /* the list may have changed meanwhile */
            continue;
        }
        if (!is_handed_over(command)) {
            link = &command->next;
            continue;
        }
        *link = command->next;
        release_command(command);
    }
}

/* ---- Waiting ---- */

static bool has_finished(cl_event event, cl_command_queue queue)
{
    for (cl_event command = opencl_state.pending; command && queue; command = command->next)
        if (command->queue == queue) return false;
    return !event || is_handed_over(event);
}

/* Finds the running kernels with channels, and returns their number. `found` has room for all, or
 * is NULL. */
static int find_channel_kernels(cl_event *found)
{
    int count = 0;
    for (cl_event command = opencl_state.pending; command; command = command->next) {
        if (!command->uses_channels || command->status != CL_RUNNING) continue;
        if (found) found[count] = command;
        count++;
    }
    return count;
}

static bool awaits_user_event(void)
{
    for (cl_event command = opencl_state.pending; command; command = command->next)
        LIST_FOR (event, command->awaited)
            if (!(*event)->queue && (*event)->status > CL_COMPLETE) return true;
    return false;
}

/* Runs the kernels with channels until none can go on. Returns whether another try may get further,
 * because a command has ended or code has been compiled. */
static bool take_turns(void)
{
    cl_event commands[find_channel_kernels(NULL) + 1];
    int count = find_channel_kernels(commands);
    bool needs_code = count && !channels_run(commands, count), has_ended = false;
    for (int i = 0; i < count; i++) has_ended |= commands[i]->status <= CL_COMPLETE;
    if (needs_code) session_await_code();
    command_advance();
    return has_ended || needs_code;
}

void command_await(cl_event event_or_null, cl_command_queue queue_or_null)
{
    while (!has_finished(event_or_null, queue_or_null)) {
        if (take_turns()) continue;
        object_call_now();
        if (has_finished(event_or_null, queue_or_null)) break;
        bool may_be_deadlock = find_channel_kernels(NULL) && !awaits_user_event() &&
                               (!event_or_null || event_or_null->queue);
        if (session_sleep(may_be_deadlock ? deadlock_timeout_seconds : 0) || take_turns()) continue;
        if (session_has_paused_calls()) continue; /* the partner may be behind a compile */
        cl_event stuck[find_channel_kernels(NULL) + 1];
        channels_report_deadlock(stuck, find_channel_kernels(stuck));
        command_advance();
    }
    if (event_or_null)
        command_status(event_or_null);
    else
        command_finish_all();
}

cl_int clFlush(cl_command_queue command_queue)
{
    LOCKED;
    if (!object_is(command_queue, OBJECT_QUEUE)) return CL_INVALID_COMMAND_QUEUE;
    Error err;
    if (queue_flush(command_queue->device->queue, &err)) return CL_SUCCESS;
    context_report(command_queue->object.context, &err);
    fail_this_round(command_queue->device);
    return CL_OUT_OF_RESOURCES;
}

cl_int clFinish(cl_command_queue command_queue)
{
    LOCKED;
    if (!object_is(command_queue, OBJECT_QUEUE)) return CL_INVALID_COMMAND_QUEUE;
    command_await(NULL, command_queue);
    return has_failed(opencl_state.this_round - 1) ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

cl_int command_poll(cl_event event)
{
    while (!is_handed_over(event) && take_turns()) {
    }
    return command_status(event);
}

/* ---- Creating commands ---- */

cl_int command_validate(const Order *order)
{
    if (!object_is(order->queue, OBJECT_QUEUE)) return CL_INVALID_COMMAND_QUEUE;
    if (!order->awaited != !order->awaited_count) return CL_INVALID_EVENT_WAIT_LIST;
    for (cl_uint i = 0; i < order->awaited_count; i++) {
        if (!object_is(order->awaited[i], OBJECT_EVENT)) return CL_INVALID_EVENT_WAIT_LIST;
        if (order->awaited[i]->object.context != order->queue->object.context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

static void destroy(void *self)
{
    object_drop(((cl_event)self)->queue);
}

cl_event command_new(const Order *order, CommandWork *work, size_t details_bytes)
{
    cl_event command = OBJECT_NEW(cl_event, OBJECT_EVENT, order->queue->object.context);
    Arena *arena = command->object.arena;
    command->object.destroy = destroy;
    command->queue = object_hold(order->queue);
    command->type = order->type;
    command->status = CL_QUEUED;
    command->times_ns[CL_QUEUED] = now_ns();
    command->work = work;
    command->details = details_bytes ? arena_alloc(arena, details_bytes) : NULL;
    for (cl_uint i = 0; i < order->awaited_count; i++)
        LIST_PUSH(arena, command->awaited, object_hold(order->awaited[i]));
    return command;
}

void command_hold(cl_event command, void *handle)
{
    if (handle) LIST_PUSH(command->object.arena, command->held, object_hold(handle));
}

cl_int command_submit(const Order *order, cl_event command)
{
    cl_event *end = &opencl_state.pending;
    while (*end) end = &(*end)->next;
    *end = object_hold(command);
    command_advance();
    if (order->blocks) command_await(command, NULL);
    bool is_refused = command->status == CL_OUT_OF_RESOURCES ||
                      command->status == CL_OUT_OF_HOST_MEMORY ||
                      (order->blocks && command->status < 0);
    cl_int status = is_refused ? command->status : CL_SUCCESS;
    if (order->event && !status)
        *order->event = command;
    else
        object_drop(command);
    return status;
}
