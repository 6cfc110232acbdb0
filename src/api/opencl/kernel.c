/* Kernel objects: creating them, setting their arguments, and queries about them. */
#include "api/opencl/objects.h"

#include <string.h>

static json_t *description_of(cl_kernel kernel, cl_uint index)
{
    return json_array_get(kernel->grid->arguments, index);
}

static const char *text_of(const json_t *argument, const char *key)
{
    const char *text = json_string_value(json_object_get(argument, key));
    return text ? text : "";
}

static size_t bytes_of(const json_t *argument)
{
    return (size_t)json_integer_value(json_object_get(argument, "size_bytes"));
}

static void destroy(void *self)
{
    cl_kernel kernel = self;
    kernel->program->kernel_count--;
    object_drop(kernel->program);
}

static cl_kernel kernel_new(cl_program program, GridKernel *grid)
{
    static const char *const kinds[] = {[ARGUMENT_VALUE] = "value",
                                        [ARGUMENT_BUFFER] = "buffer",
                                        [ARGUMENT_LOCAL] = "local",
                                        [ARGUMENT_IMAGE] = "image",
                                        [ARGUMENT_SAMPLER] = "sampler"};
    cl_kernel kernel = OBJECT_NEW(cl_kernel, OBJECT_KERNEL, program->object.context);
    kernel->object.destroy = destroy;
    kernel->program = object_hold(program);
    program->kernel_count++;
    kernel->grid = grid;
    kernel->argument_count = (int)json_array_size(grid->arguments);
    kernel->arguments = NEW_ARRAY(kernel->object.arena, KernelArgument, kernel->argument_count + 1);
    for (int i = 0; i < kernel->argument_count; i++) {
        KernelArgument *argument = &kernel->arguments[i];
        const json_t *description = description_of(kernel, (cl_uint)i);
        for (ArgumentKind kind = 0; kind <= ARGUMENT_SAMPLER; kind++)
            if (!strcmp(text_of(description, "kind"), kinds[kind])) argument->kind = kind;
        argument->size_bytes = bytes_of(description);
        if (argument->kind && argument->size_bytes < sizeof(GridImage))
            argument->size_bytes = sizeof(GridImage);
        argument->bytes = arena_alloc(kernel->object.arena, argument->size_bytes);
    }
    return kernel;
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    if (!program_is_valid(program)) REFUSE(CL_INVALID_PROGRAM);
    if (!program_is_executable(program)) REFUSE(CL_INVALID_PROGRAM_EXECUTABLE);
    if (!kernel_name) REFUSE(CL_INVALID_VALUE);
    GridKernel *grid = grid_find(program->built, kernel_name);
    if (!grid) REFUSE(CL_INVALID_KERNEL_NAME);
    RETURN_HANDLE(kernel_new(program, grid));
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint num_kernels, cl_kernel *kernels,
                                cl_uint *num_kernels_ret)
{
    LOCKED;
    if (!program_is_valid(program)) return CL_INVALID_PROGRAM;
    if (!program_is_executable(program)) return CL_INVALID_PROGRAM_EXECUTABLE;
    cl_uint count = (cl_uint)program->built->kernels.count;
    if (kernels && num_kernels < count) return CL_INVALID_VALUE;
    for (cl_uint i = 0; kernels && i < count; i++)
        kernels[i] = kernel_new(program, &program->built->kernels.at[i]);
    if (num_kernels_ret) *num_kernels_ret = count;
    return CL_SUCCESS;
}

KernelArgument *kernel_copy_arguments(Arena *arena, cl_kernel kernel)
{
    KernelArgument *copies =
        arena_copy(arena, kernel->arguments, (size_t)(kernel->argument_count + 1) * sizeof *copies);
    for (int i = 0; i < kernel->argument_count; i++)
        copies[i].bytes = arena_copy(arena, copies[i].bytes, copies[i].size_bytes);
    return copies;
}

cl_kernel clCloneKernel(cl_kernel source_kernel, cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    if (!object_is(source_kernel, OBJECT_KERNEL)) REFUSE(CL_INVALID_KERNEL);
    cl_kernel kernel = kernel_new(source_kernel->program, source_kernel->grid);
    kernel->arguments = kernel_copy_arguments(kernel->object.arena, source_kernel);
    RETURN_HANDLE(kernel);
}

/* ---- Arguments ---- */

static cl_int set_memory(KernelArgument *argument, size_t size_bytes, const cl_mem *value)
{
    cl_mem memory = value ? *value : NULL;
    if (size_bytes != sizeof(cl_mem)) return CL_INVALID_ARG_SIZE;
    if (argument->kind == ARGUMENT_IMAGE ? !memory_is_image(memory)
                                         : memory && !memory_is_buffer(memory))
        return value ? CL_INVALID_MEM_OBJECT : CL_INVALID_ARG_VALUE;
    argument->memory = memory;
    return CL_SUCCESS;
}

/* Encodes the sampler in the same bits as the prelude's CLK_ADDRESS_REPEAT and its relatives. */
static cl_int set_sampler(KernelArgument *argument, size_t size_bytes, const cl_sampler *value)
{
    if (size_bytes != sizeof(cl_sampler)) return CL_INVALID_ARG_SIZE;
    if (!value || !object_is(*value, OBJECT_SAMPLER))
        return value ? CL_INVALID_SAMPLER : CL_INVALID_ARG_VALUE;
    *(cl_uint *)argument->bytes = (*value)->is_normalised |
                                  ((*value)->addressing - CL_ADDRESS_NONE) << 1 |
                                  ((*value)->filter - CL_FILTER_NEAREST + 1) << 4;
    return CL_SUCCESS;
}

static cl_int set_argument(KernelArgument *argument, size_t size_bytes, const void *value)
{
    switch (argument->kind) {
    case ARGUMENT_BUFFER:
    case ARGUMENT_IMAGE: return set_memory(argument, size_bytes, (const cl_mem *)value);
    case ARGUMENT_SAMPLER: return set_sampler(argument, size_bytes, (const cl_sampler *)value);
    case ARGUMENT_LOCAL:
        if (value || !size_bytes) return value ? CL_INVALID_ARG_VALUE : CL_INVALID_ARG_SIZE;
        *(size_t *)argument->bytes = size_bytes;
        return CL_SUCCESS;
    default:
        if (!value || size_bytes != argument->size_bytes)
            return value ? CL_INVALID_ARG_SIZE : CL_INVALID_ARG_VALUE;
        memcpy(argument->bytes, value, size_bytes);
        return CL_SUCCESS;
    }
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value)
{
    LOCKED;
    if (!object_is(kernel, OBJECT_KERNEL)) return CL_INVALID_KERNEL;
    if (arg_index >= (cl_uint)kernel->argument_count) return CL_INVALID_ARG_INDEX;
    cl_int status = set_argument(&kernel->arguments[arg_index], arg_size, arg_value);
    kernel->arguments[arg_index].is_set |= !status;
    return status;
}

/* ---- Queries ---- */

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    LOCKED;
    Reply reply = {param_value_size, param_value, param_value_size_ret};
    if (!object_is(kernel, OBJECT_KERNEL)) return CL_INVALID_KERNEL;
    switch (param_name) {
    case CL_KERNEL_FUNCTION_NAME: return reply_text(reply, kernel->grid->name);
    case CL_KERNEL_NUM_ARGS: return REPLY(cl_uint, (cl_uint)kernel->argument_count);
    case CL_KERNEL_REFERENCE_COUNT: return REPLY(cl_uint, kernel->object.references);
    case CL_KERNEL_CONTEXT: return REPLY(cl_context, kernel->object.context);
    case CL_KERNEL_PROGRAM: return REPLY(cl_program, kernel->program);
    case CL_KERNEL_ATTRIBUTES:
        return reply_text(reply, text_of(kernel->grid->description, "attributes"));
    default: return CL_INVALID_VALUE;
    }
}

static cl_uint numbered(const char *word, const char *const *words, cl_uint first)
{
    for (; words[1] && strcmp(*words, word) != 0; words++) first++;
    return first;
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint arg_indx, cl_kernel_arg_info param_name,
                          size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    static const char *const spaces[] = {"global", "local", "constant", "private", NULL};
    static const char *const accesses[] = {"read_only", "write_only", "read_write", "none", NULL};
    LOCKED;
    Reply reply = {param_value_size, param_value, param_value_size_ret};
    if (!object_is(kernel, OBJECT_KERNEL)) return CL_INVALID_KERNEL;
    const json_t *argument = description_of(kernel, arg_indx);
    if (!argument) return CL_INVALID_ARG_INDEX;
    switch (param_name) {
    case CL_KERNEL_ARG_NAME: return reply_text(reply, text_of(argument, "name"));
    case CL_KERNEL_ARG_TYPE_NAME: return reply_text(reply, text_of(argument, "type"));
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return REPLY(cl_uint,
                     numbered(text_of(argument, "space"), spaces, CL_KERNEL_ARG_ADDRESS_GLOBAL));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        return REPLY(cl_uint, numbered(text_of(argument, "access"), accesses,
                                       CL_KERNEL_ARG_ACCESS_READ_ONLY));
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return REPLY(
            cl_kernel_arg_type_qualifier,
            (json_is_true(json_object_get(argument, "const")) ? CL_KERNEL_ARG_TYPE_CONST : 0) |
                (json_is_true(json_object_get(argument, "restrict")) ? CL_KERNEL_ARG_TYPE_RESTRICT
                                                                     : 0) |
                (json_is_true(json_object_get(argument, "volatile")) ? CL_KERNEL_ARG_TYPE_VOLATILE
                                                                     : 0));
    default: return CL_INVALID_VALUE;
    }
}

static cl_ulong kernel_local_bytes(cl_kernel kernel)
{
    cl_ulong size_bytes = (cl_ulong)kernel->grid->shared_bytes;
    for (int i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].kind == ARGUMENT_LOCAL)
            size_bytes += *(size_t *)kernel->arguments[i].bytes;
    return size_bytes;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info param_name, size_t param_value_size,
                                void *param_value, size_t *param_value_size_ret)
{
    LOCKED;
    Reply reply = {param_value_size, param_value, param_value_size_ret};
    if (!object_is(kernel, OBJECT_KERNEL)) return CL_INVALID_KERNEL;
    Devices devices = kernel->program->devices;
    if (!device && devices.count == 1) device = devices.at[0];
    if (!devices_hold(devices, device)) return CL_INVALID_DEVICE;
    const int64_t *items = kernel->grid->items;
    switch (param_name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
        return REPLY(size_t,
                     *items ? (size_t)(items[0] * items[1] * items[2]) : device_most_items(device));
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
        return reply_bytes(reply, items, sizeof kernel->grid->items);
    case CL_KERNEL_LOCAL_MEM_SIZE: return REPLY(cl_ulong, kernel_local_bytes(kernel));
    case CL_KERNEL_PRIVATE_MEM_SIZE: return REPLY(cl_ulong, 0);
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return REPLY(size_t, IR_SUBGROUP_ITEMS);
    default: return CL_INVALID_VALUE;
    }
}
