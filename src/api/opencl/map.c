/* Mapping and unmapping memory objects. A map returns the program's own memory if the object was
 * created with CL_MEM_USE_HOST_PTR, the buffer itself on the CPU, and otherwise a staging copy. */
#include "api/opencl/objects.h"

#include <stdlib.h>

static bool is_in_place(const Mapped *m, Queue *queue)
{
    cl_mem root = memory_root(m->device.memory);
    return root->home == queue && queue_can_use_host_memory(queue) &&
           (uintptr_t)m->host.host ==
               root->buffer->span.start + m->device.memory->offset + m->device.offset;
}

static bool copy_to_host(cl_event command, Error *err)
{
    const Mapped *m = command->details;
    Queue *queue = command->queue->device->queue;
    return is_in_place(m, queue) ? queue_finish(queue, err)
                                 : transfer_box(queue, m->host, m->device, m->region, err);
}

static bool copy_to_device(cl_event command, Error *err)
{
    const Mapped *m = command->details;
    Queue *queue = command->queue->device->queue;
    bool ok = !m->writes || is_in_place(m, queue) ||
              transfer_box(queue, m->device, m->host, m->region, err);
    free(m->staging);
    return ok;
}

/* Chooses the host memory that the map returns. The buffer itself serves only in a context with one
 * device, since with several it might move while it is mapped. */
static bool choose_host_side(Mapped *m, Queue *queue)
{
    cl_mem memory = m->device.memory;
    Box device = m->device;
    Error ignored;
    if (memory->host && memory_is_image(memory)) {
        size_t slice = device.offset / device.slice_bytes,
               within = device.offset % device.slice_bytes;
        m->host = (Box){NULL,
                        (char *)memory->host + slice * memory->host_slice_bytes +
                            within / device.row_bytes * memory->host_row_bytes +
                            within % device.row_bytes,
                        0, memory->host_row_bytes, memory->host_slice_bytes};
    } else if (memory->host) {
        m->host.host = (char *)memory->host + device.offset;
    } else if (queue_can_use_host_memory(queue) && memory->object.context->devices.count == 1) {
        DevPtr start = memory_address(memory, queue, &ignored);
        m->host = (Box){NULL, start ? (char *)(uintptr_t)(start + device.offset) : NULL, 0,
                        device.row_bytes, device.slice_bytes}; // NOLINT(performance-no-int-to-ptr)
    } else {
        m->host = (Box){NULL, NULL, 0, m->region[0], m->region[0] * m->region[1]};
        if (!posix_memalign(&m->staging, BASE_ALIGN_BYTES, m->host.slice_bytes * m->region[2]))
            m->host.host = m->staging;
    }
    return m->host.host;
}

static cl_int check(const Order *order, cl_mem memory, bool is_image, cl_map_flags flags)
{
    bool writes = flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION);
    cl_int status = transfer_check(order, memory, is_image,
                                   (flags & CL_MAP_READ ? HOST_MAY_NOT_READ : 0) |
                                       (writes ? HOST_MAY_NOT_WRITE : 0));
    return status ? status : flags > CL_MAP_WRITE_INVALIDATE_REGION ? CL_INVALID_VALUE : CL_SUCCESS;
}

static void *map(const Order *order, Mapped *m, cl_map_flags flags, cl_int *errcode_ret)
{
    cl_mem memory = m->device.memory;
    m->writes = flags != CL_MAP_READ;
    if (!choose_host_side(m, order->queue->device->queue)) REFUSE(CL_MAP_FAILURE);
    LIST_PUSH(memory->object.arena, memory->maps, *m);
    cl_event command = command_new(order, copy_to_host, sizeof *m);
    *(Mapped *)command->details = *m;
    command_hold(command, memory);
    cl_int status = command_submit(order, command);
    return object_result(status ? NULL : m->host.host, status, errcode_ret);
}

void *clEnqueueMapBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_map,
                         cl_map_flags map_flags, size_t offset, size_t size, EVENT_PARAMS,
                         cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    Order order = ORDER(CL_COMMAND_MAP_BUFFER, blocking_map);
    cl_int status = check(&order, buffer, false, map_flags);
    if (status) REFUSE(status);
    if (!size || offset > buffer->size_bytes || size > buffer->size_bytes - offset)
        REFUSE(CL_INVALID_VALUE);
    return map(&order, &(Mapped){{buffer, NULL, offset}, .region = {size, 1, 1}}, map_flags,
               errcode_ret);
}

void *clEnqueueMapImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_map,
                        cl_map_flags map_flags, const size_t *origin, const size_t *region,
                        size_t *image_row_pitch, size_t *image_slice_pitch, EVENT_PARAMS,
                        cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    Order order = ORDER(CL_COMMAND_MAP_IMAGE, blocking_map);
    Mapped m = {0};
    cl_int status = check(&order, image, true, map_flags);
    if (!status) status = image_box(image, origin, region, &m.device, m.region);
    if (status) REFUSE(status);
    bool has_slices = image->type == CL_MEM_OBJECT_IMAGE3D ||
                      image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
                      image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    if (!image_row_pitch || (has_slices && !image_slice_pitch)) REFUSE(CL_INVALID_VALUE);
    void *pointer = map(&order, &m, map_flags, errcode_ret);
    *image_row_pitch = m.host.row_bytes;
    if (image_slice_pitch) *image_slice_pitch = has_slices ? m.host.slice_bytes : 0;
    return pointer;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue command_queue, cl_mem memobj, void *mapped_ptr,
                               EVENT_PARAMS)
{
    LOCKED;
    Order order = ORDER(CL_COMMAND_UNMAP_MEM_OBJECT, false);
    cl_int status = transfer_check(&order, memobj, memory_is_image(memobj), 0);
    if (status) return status;
    LIST_FOR (mapped, memobj->maps) {
        if (mapped->host.host != mapped_ptr) continue;
        cl_event command = command_new(&order, copy_to_device, sizeof *mapped);
        *(Mapped *)command->details = *mapped;
        *mapped = memobj->maps.at[--memobj->maps.count];
        command_hold(command, memobj);
        return command_submit(&order, command);
    }
    return CL_INVALID_VALUE;
}
