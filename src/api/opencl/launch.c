/* Enqueues kernels: turns an NDRange into a grid of groups and items, and passes the arguments. */
#include "api/opencl/objects.h"

enum { USUAL_ITEMS = 256, USUAL_ROW = 32 };

bool launch_prepare(cl_event command, Error *err)
{
    KernelRun *run = command->details;
    int count = (int)json_array_size(run->call.kernel->arguments);
    const void **bytes = NEW_ARRAY(command->object.arena, const void *, count + 1);
    for (int i = 0; i < count; i++) {
        KernelArgument *argument = &run->arguments[i];
        bytes[i] = argument->bytes;
        if (!argument->memory) continue;
        /* Its first member is the address, so this serves buffers too. */
        GridImage *image = argument->bytes;
        *image = argument->memory->image;
        image->data = memory_address(argument->memory, run->call.queue, err);
        if (!image->data) return false;
    }
    run->call.arguments = bytes;
    run->call.has_exact_pointers = true;
    return large_arguments_send(&run->large, &run->call, bytes, err);
}

static bool launch(cl_event command, Error *err)
{
    KernelRun *run = command->details;
    if (command->queue->flags & CL_QUEUE_PROFILING_ENABLE) run->call.cost = &command->cost;
    run->call.may_retry = session_may_unlock();
    bool ok = launch_prepare(command, err) && grid_launch(&run->call, err);
    large_arguments_release(&run->large, run->call.queue);
    return ok;
}

static size_t divisor_up_to(size_t number, size_t most)
{
    while (number % most) most--;
    return most;
}

static cl_int lay_out(GridCall *call, size_t most_items, cl_uint rank, const size_t *offset,
                      const size_t *global, const size_t *local)
{
    const int64_t *required = call->kernel->items;
    size_t all_items = 1;
    for (cl_uint d = 0; d < GRID_DIMENSIONS; d++) {
        size_t whole = d < rank ? global[d] : 1, first = offset && d < rank ? offset[d] : 0;
        size_t room = (most_items < USUAL_ITEMS ? most_items : USUAL_ITEMS) / all_items;
        size_t items =
            d >= rank ? 1
            : local   ? local[d]
            : required[d]
                ? (size_t)required[d]
                : divisor_up_to(whole, d == 0 && rank > 1 && room > USUAL_ROW ? USUAL_ROW : room);
        if (whole > SIZE_MAX / 2) return CL_INVALID_GLOBAL_WORK_SIZE;
        if (first > SIZE_MAX - whole) return CL_INVALID_GLOBAL_OFFSET;
        if (items > most_items && !required[d]) return CL_INVALID_WORK_ITEM_SIZE;
        if (!items || whole % items || (required[d] && (size_t)required[d] != items))
            return CL_INVALID_WORK_GROUP_SIZE;
        all_items *= items;
        call->geometry[GRID_GROUPS + d] = (int64_t)(whole / items);
        call->geometry[GRID_ITEMS + d] = (int64_t)items;
        call->geometry[GRID_OFFSET + d] = (int64_t)first;
    }
    call->geometry[GRID_RANK] = rank;
    return all_items > most_items && !*required ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS;
}

static cl_int check(const Order *order, cl_kernel kernel, cl_uint rank)
{
    cl_int status = command_validate(order);
    if (status) return status;
    if (!object_is(kernel, OBJECT_KERNEL)) return CL_INVALID_KERNEL;
    if (kernel->object.context != order->queue->object.context) return CL_INVALID_CONTEXT;
    if (rank < 1 || rank > GRID_DIMENSIONS) return CL_INVALID_WORK_DIMENSION;
    for (int i = 0; i < kernel->argument_count; i++)
        if (!kernel->arguments[i].is_set) return CL_INVALID_KERNEL_ARGS;
    Error err;
    if (grid_link(kernel->grid, &err)) return CL_SUCCESS;
    context_report(kernel->object.context, &err);
    return CL_INVALID_PROGRAM_EXECUTABLE;
}

static cl_int enqueue(Order order, cl_kernel kernel, cl_uint rank, const size_t *offset,
                      const size_t *global, const size_t *local)
{
    LOCKED;
    cl_int status = check(&order, kernel, rank);
    if (status) return status;
    cl_device_id device = order.queue->device;
    GridCall call = {kernel->grid, device->queue, .global = globals_address,
                     .context = kernel->program};
    bool is_empty = !global;
    for (cl_uint d = 0; d < rank && global; d++) is_empty |= !global[d];
    if (is_empty) return command_submit(&order, command_new(&order, NULL, 0));
    status = lay_out(&call, device_most_items(device), rank, offset, global, local);
    if (status) return status;

    cl_event command = command_new(&order, launch, sizeof(KernelRun));
    *(KernelRun *)command->details =
        (KernelRun){kernel->program, call, kernel_copy_arguments(command->object.arena, kernel)};
    command->uses_channels = channels_are_used(kernel->grid);
    command_hold(command, kernel);
    for (int i = 0; i < kernel->argument_count; i++)
        command_hold(command, kernel->arguments[i].memory);
    return command_submit(&order, command);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, EVENT_PARAMS)
{
    return enqueue(ORDER(CL_COMMAND_NDRANGE_KERNEL, false), kernel, work_dim, global_work_offset,
                   global_work_size, local_work_size);
}

cl_int clEnqueueTask(cl_command_queue command_queue, cl_kernel kernel, EVENT_PARAMS)
{
    static const size_t one = 1;
    return enqueue(ORDER(CL_COMMAND_TASK, false), kernel, 1, NULL, &one, &one);
}
