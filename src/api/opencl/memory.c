/* Buffers and sub-buffers: creating them, and moving their data to the device that needs it. */
#include "api/opencl/objects.h"

#include <stdlib.h>

enum {
    DEVICE_ACCESS = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
    HOST_ACCESS = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS,
    HOST_POINTER = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR,
};

cl_int memory_check_flags(cl_mem_flags flags, const void *host)
{
    if (flags & ~(cl_mem_flags)(DEVICE_ACCESS | HOST_ACCESS | HOST_POINTER) ||
        __builtin_popcountl(flags & DEVICE_ACCESS) > 1 ||
        __builtin_popcountl(flags & HOST_ACCESS) > 1 ||
        (flags & CL_MEM_USE_HOST_PTR && flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
        return CL_INVALID_VALUE;
    return !host == !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) ? CL_SUCCESS
                                                                            : CL_INVALID_HOST_PTR;
}

/* A sub-buffer may allow less access than its parent, but never more. */
cl_int memory_inherit_flags(cl_mem_flags *flags, cl_mem parent)
{
    cl_mem_flags own = *flags, limit = parent->flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    cl_mem_flags host_limit = parent->flags & HOST_ACCESS, host = own & HOST_ACCESS;
    if (own & HOST_POINTER || memory_check_flags(own, NULL) ||
        (limit && own & DEVICE_ACCESS & ~limit) ||
        (host_limit && host && host != host_limit && host != CL_MEM_HOST_NO_ACCESS))
        return CL_INVALID_VALUE;
    *flags |= parent->flags &
              (HOST_POINTER | (own & DEVICE_ACCESS ? 0 : DEVICE_ACCESS) | (host ? 0 : HOST_ACCESS));
    return CL_SUCCESS;
}

static void destroy(void *self)
{
    cl_mem memory = self;
    LIST_FOR (mapped, memory->maps) free(mapped->staging);
    if (memory->buffer && !memory->buffer->allocation) command_finish_all();
    if (memory->buffer) buffer_free(memory->home, memory->buffer);
    object_drop(memory->parent);
}

cl_mem memory_new(cl_context context, cl_mem_object_type type, cl_mem_flags flags,
                  size_t size_bytes)
{
    cl_mem memory = OBJECT_NEW(cl_mem, OBJECT_MEMORY, context);
    memory->object.destroy = destroy;
    memory->type = type;
    memory->flags = flags;
    memory->size_bytes = size_bytes;
    return memory;
}

static bool move(cl_mem memory, Queue *to, Buffer *buffer, Error *err)
{
    void *staging = malloc(memory->size_bytes);
    bool ok = staging
                  ? queue_read(memory->home, staging, memory->buffer->span.start,
                               memory->size_bytes, NULL, err) &&
                        queue_write(to, buffer->span.start, staging, memory->size_bytes, NULL, err)
                  : error_coded(err, ERROR_HOST_MEMORY,
                                "out of host memory while moving a buffer between devices");
    free(staging);
    return ok;
}

DevPtr memory_address(cl_mem memory, Queue *queue, Error *err)
{
    if (memory->parent) {
        DevPtr whole = memory_address(memory->parent, queue, err);
        return whole ? whole + memory->offset : 0;
    }
    if (memory->home == queue) return memory->buffer->span.start;
    Buffer *buffer = buffer_new_or_spill(queue, memory->size_bytes, 0, err);
    if (!buffer || (memory->buffer && !move(memory, queue, buffer, err))) {
        buffer_free(queue, buffer);
        return 0;
    }
    if (memory->buffer) buffer_free(memory->home, memory->buffer);
    memory->home = queue;
    memory->buffer = buffer;
    return buffer->span.start;
}

/* Gives a new object its initial contents. On the CPU, a buffer with CL_MEM_USE_HOST_PTR is not
 * copied, and kernels work on the program's own memory. */
cl_int memory_fill(cl_mem memory, Box from, const size_t *region)
{
    cl_context context = memory->object.context;
    Queue *queue = context->devices.at[0]->queue;
    if (memory->flags & CL_MEM_USE_HOST_PTR) memory->host = from.host;
    if (memory->host && memory_is_buffer(memory) && queue_can_use_host_memory(queue))
        memory->buffer = buffer_share_host(queue, memory->host, memory->size_bytes);
    if (memory->buffer) memory->home = queue;
    Error err;
    Box to = {memory, NULL, 0, (size_t)memory->image.row_bytes, (size_t)memory->image.slice_bytes};
    if (memory->buffer || !from.host || transfer_box(queue, to, from, region, &err))
        return CL_SUCCESS;
    context_report(context, &err);
    return CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

cl_mem clCreateBufferWithProperties(cl_context context, const cl_mem_properties *properties,
                                    cl_mem_flags flags, size_t size, void *host_ptr,
                                    cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    if (!object_is(context, OBJECT_CONTEXT)) REFUSE(CL_INVALID_CONTEXT);
    if (properties && *properties) REFUSE(CL_INVALID_PROPERTY);
    flags &= ~(cl_mem_flags)FPGA_BANK_FLAGS;
    if (memory_check_flags(flags, host_ptr)) REFUSE(memory_check_flags(flags, host_ptr));
    bool fits = false;
    LIST_FOR (device, context->devices) fits |= size <= device_most_allocation(*device);
    if (!size || !fits) REFUSE(CL_INVALID_BUFFER_SIZE);
    cl_mem memory = memory_new(context, CL_MEM_OBJECT_BUFFER, flags, size);
    memory->properties = object_properties(memory->object.arena, properties);
    cl_int status = memory_fill(memory, (Box){.host = host_ptr}, (size_t[]){size, 1, 1});
    if (status) object_drop(memory);
    return object_result(status ? NULL : memory, status, errcode_ret);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    return clCreateBufferWithProperties(context, NULL, flags, size, host_ptr, errcode_ret);
}

cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags,
                         cl_buffer_create_type buffer_create_type, const void *buffer_create_info,
                         cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    const cl_buffer_region *part = buffer_create_info;
    if (!memory_is_buffer(buffer) || buffer->parent) REFUSE(CL_INVALID_MEM_OBJECT);
    if (memory_inherit_flags(&flags, buffer) ||
        buffer_create_type != CL_BUFFER_CREATE_TYPE_REGION || !part)
        REFUSE(CL_INVALID_VALUE);
    if (!part->size) REFUSE(CL_INVALID_BUFFER_SIZE);
    if (part->origin > buffer->size_bytes || part->size > buffer->size_bytes - part->origin)
        REFUSE(CL_INVALID_VALUE);
    if (part->origin % BASE_ALIGN_BYTES) REFUSE(CL_MISALIGNED_SUB_BUFFER_OFFSET);
    cl_mem memory = memory_new(buffer->object.context, CL_MEM_OBJECT_BUFFER, flags, part->size);
    memory->parent = object_hold(buffer);
    memory->offset = part->origin;
    memory->host = buffer->host ? (char *)buffer->host + part->origin : NULL;
    RETURN_HANDLE(memory);
}

cl_int clGetMemObjectInfo(cl_mem memobj, cl_mem_info param_name, size_t param_value_size,
                          void *param_value, size_t *param_value_size_ret)
{
    LOCKED;
    Reply reply = {param_value_size, param_value, param_value_size_ret};
    if (!object_is(memobj, OBJECT_MEMORY)) return CL_INVALID_MEM_OBJECT;
    switch (param_name) {
    case CL_MEM_TYPE: return REPLY(cl_mem_object_type, memobj->type);
    case CL_MEM_FLAGS: return REPLY(cl_mem_flags, memobj->flags);
    case CL_MEM_SIZE: return REPLY(size_t, memobj->size_bytes);
    case CL_MEM_HOST_PTR: return REPLY(void *, memobj->host);
    case CL_MEM_MAP_COUNT: return REPLY(cl_uint, (cl_uint)memobj->maps.count);
    case CL_MEM_REFERENCE_COUNT: return REPLY(cl_uint, memobj->object.references);
    case CL_MEM_CONTEXT: return REPLY(cl_context, memobj->object.context);
    case CL_MEM_ASSOCIATED_MEMOBJECT: return REPLY(cl_mem, memobj->parent);
    case CL_MEM_OFFSET: return REPLY(size_t, memobj->offset);
    case CL_MEM_USES_SVM_POINTER: return REPLY(cl_bool, CL_FALSE);
    case CL_MEM_PROPERTIES: return REPLY_LIST(memobj->properties);
    default: return CL_INVALID_VALUE;
    }
}

cl_int clSetMemObjectDestructorCallback(cl_mem memobj, void (*pfn_notify)(cl_mem, void *),
                                        void *user_data)
{
    LOCKED;
    if (!object_is(memobj, OBJECT_MEMORY)) return CL_INVALID_MEM_OBJECT;
    if (!pfn_notify) return CL_INVALID_VALUE;
    LIST_PUSH(memobj->object.arena, memobj->object.callbacks,
              {(void (*)(void))pfn_notify, user_data});
    return CL_SUCCESS;
}

/* Data moves when a command needs it, so this is only a marker. */
cl_int clEnqueueMigrateMemObjects(cl_command_queue command_queue, cl_uint num_mem_objects,
                                  const cl_mem *mem_objects, cl_mem_migration_flags flags,
                                  cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                  cl_event *event)
{
    LOCKED;
    Order order = ORDER(CL_COMMAND_MIGRATE_MEM_OBJECTS, false);
    if (!num_mem_objects || !mem_objects ||
        flags > (CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < num_mem_objects; i++) {
        cl_int status = transfer_check(&order, mem_objects[i], memory_is_image(mem_objects[i]), 0);
        if (status) return status;
    }
    return command_submit(&order, command_new(&order, NULL, 0));
}
