/* Events as the program sees them, and the commands that do nothing but wait. */
#include "api/opencl/objects.h"

cl_event clCreateUserEvent(cl_context context, cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    if (!object_is(context, OBJECT_CONTEXT)) REFUSE(CL_INVALID_CONTEXT);
    cl_event event = OBJECT_NEW(cl_event, OBJECT_EVENT, context);
    event->type = CL_COMMAND_USER;
    event->status = CL_SUBMITTED;
    RETURN_HANDLE(event);
}

cl_int clSetUserEventStatus(cl_event event, cl_int execution_status)
{
    LOCKED;
    if (!object_is(event, OBJECT_EVENT) || event->queue) return CL_INVALID_EVENT;
    if (execution_status > CL_COMPLETE) return CL_INVALID_VALUE;
    if (event->status != CL_SUBMITTED) return CL_INVALID_OPERATION;
    command_set_status(event, execution_status);
    command_advance();
    return CL_SUCCESS;
}

cl_int clSetEventCallback(cl_event event, cl_int command_exec_callback_type,
                          void (*pfn_notify)(cl_event, cl_int, void *), void *user_data)
{
    LOCKED;
    cl_int wanted = command_exec_callback_type;
    if (!object_is(event, OBJECT_EVENT)) return CL_INVALID_EVENT;
    if (!pfn_notify || wanted < CL_COMPLETE || wanted > CL_SUBMITTED) return CL_INVALID_VALUE;
    LIST_PUSH(event->object.arena, event->object.callbacks,
              {(void (*)(void))pfn_notify, user_data, wanted});
    command_set_status(event, command_poll(event));
    return CL_SUCCESS;
}

cl_int clWaitForEvents(cl_uint num_events, const cl_event *event_list)
{
    LOCKED;
    if (!num_events || !event_list) return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < num_events; i++) {
        if (!object_is(event_list[i], OBJECT_EVENT)) return CL_INVALID_EVENT;
        if (event_list[i]->object.context != event_list[0]->object.context)
            return CL_INVALID_CONTEXT;
    }
    bool has_failed = false;
    for (cl_uint i = 0; i < num_events; i++) {
        command_await(event_list[i], NULL);
        has_failed |= event_list[i]->status < 0;
    }
    return has_failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS;
}

cl_int clGetEventInfo(cl_event event, cl_event_info param_name, size_t param_value_size,
                      void *param_value, size_t *param_value_size_ret)
{
    LOCKED;
    Reply reply = {param_value_size, param_value, param_value_size_ret};
    if (!object_is(event, OBJECT_EVENT)) return CL_INVALID_EVENT;
    switch (param_name) {
    case CL_EVENT_COMMAND_QUEUE: return REPLY(cl_command_queue, event->queue);
    case CL_EVENT_CONTEXT: return REPLY(cl_context, event->object.context);
    case CL_EVENT_COMMAND_TYPE: return REPLY(cl_command_type, event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS: return REPLY(cl_int, command_poll(event));
    case CL_EVENT_REFERENCE_COUNT: return REPLY(cl_uint, event->object.references);
    default: return CL_INVALID_VALUE;
    }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info param_name,
                               size_t param_value_size, void *param_value,
                               size_t *param_value_size_ret)
{
    LOCKED;
    Reply reply = {param_value_size, param_value, param_value_size_ret};
    if (!object_is(event, OBJECT_EVENT)) return CL_INVALID_EVENT;
    if (!event->queue || !(event->queue->flags & CL_QUEUE_PROFILING_ENABLE) ||
        command_poll(event) != CL_COMPLETE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    switch (param_name) {
    case CL_PROFILING_COMMAND_QUEUED: return REPLY(cl_ulong, event->times_ns[CL_QUEUED]);
    case CL_PROFILING_COMMAND_SUBMIT: return REPLY(cl_ulong, event->times_ns[CL_SUBMITTED]);
    case CL_PROFILING_COMMAND_START: return REPLY(cl_ulong, event->times_ns[CL_RUNNING]);
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE: return REPLY(cl_ulong, event->times_ns[CL_COMPLETE]);
    default: return CL_INVALID_VALUE;
    }
}

static cl_int enqueue_wait(Order order)
{
    LOCKED;
    cl_int status = command_validate(&order);
    return status ? status : command_submit(&order, command_new(&order, NULL, 0));
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue command_queue, cl_uint num_events_in_wait_list,
                                   const cl_event *event_wait_list, cl_event *event)
{
    return enqueue_wait(ORDER(CL_COMMAND_MARKER, false));
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue command_queue, cl_uint num_events_in_wait_list,
                                    const cl_event *event_wait_list, cl_event *event)
{
    return enqueue_wait(ORDER(CL_COMMAND_BARRIER, false));
}

cl_int clEnqueueMarker(cl_command_queue command_queue, cl_event *event)
{
    return event ? clEnqueueMarkerWithWaitList(command_queue, 0, NULL, event) : CL_INVALID_VALUE;
}

cl_int clEnqueueBarrier(cl_command_queue command_queue)
{
    return clEnqueueBarrierWithWaitList(command_queue, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue command_queue, cl_uint num_events,
                              const cl_event *event_list)
{
    if (!num_events || !event_list) return CL_INVALID_VALUE;
    cl_int status = clEnqueueBarrierWithWaitList(command_queue, num_events, event_list, NULL);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
