/* Contexts and command queues, which hold little more than the arguments that created them. */
#include "api/opencl/objects.h"

bool devices_hold(Devices devices, cl_device_id device)
{
    LIST_FOR (held, devices)
        if (*held == device) return true;
    return false;
}

void context_report(cl_context context, const Error *err)
{
    error_print(err);
    if (context->notify) context->notify(err->message, NULL, 0, context->notify_data);
}

static cl_int check_properties(const cl_context_properties *list)
{
    for (const cl_context_properties *at = list; at && *at; at += 2) {
        if (*at != CL_CONTEXT_PLATFORM && *at != CL_CONTEXT_INTEROP_USER_SYNC)
            return CL_INVALID_PROPERTY;
        if (*at == CL_CONTEXT_PLATFORM && at[1] != (cl_context_properties)platform_handle())
            return CL_INVALID_PLATFORM;
        for (const cl_context_properties *earlier = list; earlier < at; earlier += 2)
            if (*earlier == *at) return CL_INVALID_PROPERTY;
    }
    return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices,
                           void (*pfn_notify)(const char *, const void *, size_t, void *),
                           void *user_data, cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    if (check_properties(properties)) REFUSE(check_properties(properties));
    if (!devices || !num_devices || (user_data && !pfn_notify)) REFUSE(CL_INVALID_VALUE);
    for (cl_uint i = 0; i < num_devices; i++) {
        if (!object_is(devices[i], OBJECT_DEVICE)) REFUSE(CL_INVALID_DEVICE);
        if (!device_queue(devices[i])) REFUSE(CL_DEVICE_NOT_AVAILABLE);
    }
    cl_context context = OBJECT_NEW(cl_context, OBJECT_CONTEXT, NULL);
    for (cl_uint i = 0; i < num_devices; i++)
        if (!devices_hold(context->devices, devices[i]))
            LIST_PUSH(context->object.arena, context->devices, devices[i]);
    context->properties = object_properties(context->object.arena, properties);
    context->notify = pfn_notify;
    context->notify_data = user_data;
    RETURN_HANDLE(context);
}

cl_context clCreateContextFromType(const cl_context_properties *properties,
                                   cl_device_type device_type,
                                   void (*pfn_notify)(const char *, const void *, size_t, void *),
                                   void *user_data, cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    Arena *arena = arena_new();
    Devices found = {0};
    cl_int status = platform_devices(device_type, arena, &found);
    cl_context context = status ? object_result(NULL, status, errcode_ret)
                                : clCreateContext(properties, (cl_uint)found.count, found.at,
                                                  pfn_notify, user_data, errcode_ret);
    arena_free(arena);
    return context;
}

cl_int clGetContextInfo(cl_context context, cl_context_info param_name, size_t param_value_size,
                        void *param_value, size_t *param_value_size_ret)
{
    LOCKED;
    Reply reply = {param_value_size, param_value, param_value_size_ret};
    if (!object_is(context, OBJECT_CONTEXT)) return CL_INVALID_CONTEXT;
    switch (param_name) {
    case CL_CONTEXT_REFERENCE_COUNT: return REPLY(cl_uint, context->object.references);
    case CL_CONTEXT_NUM_DEVICES: return REPLY(cl_uint, (cl_uint)context->devices.count);
    case CL_CONTEXT_DEVICES: return REPLY_LIST(context->devices);
    case CL_CONTEXT_PROPERTIES: return REPLY_LIST(context->properties);
    default: return CL_INVALID_VALUE;
    }
}

cl_int clSetContextDestructorCallback(cl_context context, void (*pfn_notify)(cl_context, void *),
                                      void *user_data)
{
    LOCKED;
    if (!object_is(context, OBJECT_CONTEXT)) return CL_INVALID_CONTEXT;
    if (!pfn_notify) return CL_INVALID_VALUE;
    LIST_PUSH(context->object.arena, context->object.callbacks,
              {(void (*)(void))pfn_notify, user_data});
    return CL_SUCCESS;
}

/* ---- Queues ---- */

enum { QUEUE_FLAGS = CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE };

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    if (!object_is(context, OBJECT_CONTEXT)) REFUSE(CL_INVALID_CONTEXT);
    if (!devices_hold(context->devices, device)) REFUSE(CL_INVALID_DEVICE);
    if (properties & CL_QUEUE_ON_DEVICE) REFUSE(CL_INVALID_QUEUE_PROPERTIES);
    if (properties & ~(cl_command_queue_properties)QUEUE_FLAGS) REFUSE(CL_INVALID_VALUE);
    cl_command_queue queue = OBJECT_NEW(cl_command_queue, OBJECT_QUEUE, context);
    queue->device = device;
    queue->flags = properties;
    RETURN_HANDLE(queue);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    cl_command_queue_properties flags = 0;
    for (const cl_queue_properties *at = properties; at && *at; at += 2) {
        if (*at != CL_QUEUE_PROPERTIES && *at != CL_QUEUE_SIZE) REFUSE(CL_INVALID_VALUE);
        flags |= *at == CL_QUEUE_SIZE ? CL_QUEUE_ON_DEVICE : at[1];
    }
    cl_command_queue queue = clCreateCommandQueue(context, device, flags, errcode_ret);
    if (queue) queue->properties = object_properties(queue->object.arena, properties);
    return queue;
}

cl_int clSetCommandQueueProperty(cl_command_queue command_queue,
                                 cl_command_queue_properties properties, cl_bool enable,
                                 cl_command_queue_properties *old_properties)
{
    LOCKED;
    if (!object_is(command_queue, OBJECT_QUEUE)) return CL_INVALID_COMMAND_QUEUE;
    if (properties & ~(cl_command_queue_properties)QUEUE_FLAGS) return CL_INVALID_VALUE;
    if (old_properties) *old_properties = command_queue->flags;
    command_queue->flags =
        enable ? command_queue->flags | properties : command_queue->flags & ~properties;
    return CL_SUCCESS;
}

cl_int clGetCommandQueueInfo(cl_command_queue command_queue, cl_command_queue_info param_name,
                             size_t param_value_size, void *param_value,
                             size_t *param_value_size_ret)
{
    LOCKED;
    Reply reply = {param_value_size, param_value, param_value_size_ret};
    if (!object_is(command_queue, OBJECT_QUEUE)) return CL_INVALID_COMMAND_QUEUE;
    switch (param_name) {
    case CL_QUEUE_CONTEXT: return REPLY(cl_context, command_queue->object.context);
    case CL_QUEUE_DEVICE: return REPLY(cl_device_id, command_queue->device);
    case CL_QUEUE_REFERENCE_COUNT: return REPLY(cl_uint, command_queue->object.references);
    case CL_QUEUE_PROPERTIES: return REPLY(cl_command_queue_properties, command_queue->flags);
    case CL_QUEUE_PROPERTIES_ARRAY: return REPLY_LIST(command_queue->properties);
    case CL_QUEUE_DEVICE_DEFAULT: return REPLY(cl_command_queue, NULL);
    case CL_QUEUE_SIZE: return CL_INVALID_COMMAND_QUEUE;
    default: return CL_INVALID_VALUE;
    }
}
