/* The platform and its devices. The OpenCL loader asks for the devices while it is still starting,
 * so a device is opened only when the program wants more than its type. */
#include "api/opencl/objects.h"

#include "base/settings.h"

#include <stdio.h>
#include <string.h>

#define VERSION "OpenCL 3.0 troika " TROIKA_VERSION

static const char extensions[] =
    "cl_khr_byte_addressable_store cl_khr_fp16 cl_khr_fp64 cl_khr_global_int32_base_atomics "
    "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "
    "cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics "
    "cl_khr_3d_image_writes";

/* The optional parts of OpenCL C 3.0, for which include/troika/opencl/prelude.h defines macros. */
static const char features[] =
    "__opencl_c_3d_image_writes __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst "
    "__opencl_c_atomic_scope_device __opencl_c_fp64 __opencl_c_generic_address_space "
    "__opencl_c_images __opencl_c_int64 __opencl_c_program_scope_global_variables "
    "__opencl_c_read_write_images __opencl_c_work_group_collective_functions";

enum { SMALLEST_MEMORY_BYTES = 1 << 29, MOST_EXTENSIONS = 16 };

cl_platform_id platform_handle(void)
{
    return &opencl_state.platform;
}

static bool is_platform(cl_platform_id platform)
{
    return !platform || platform == platform_handle();
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    if (platforms ? !num_entries : !num_platforms) return CL_INVALID_VALUE;
    if (platforms) *platforms = platform_handle();
    if (num_platforms) *num_platforms = 1;
    return CL_SUCCESS;
}

static cl_int reply_versions(Reply reply, const char *names, cl_uint major)
{
    cl_name_version list[MOST_EXTENSIONS] = {0};
    size_t count = 0;
    for (size_t length; (length = strcspn(names, " ")); names += length + (names[length] == ' ')) {
        list[count].version = CL_MAKE_VERSION(major, 0, 0);
        memcpy(list[count++].name, names, length);
    }
    return reply_bytes(reply, list, count * sizeof *list);
}

static const char *platform_name(void)
{
    return setting_text("TROIKA_OPENCL_NAME", "troika");
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                         size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    Reply reply = {param_value_size, param_value, param_value_size_ret};
    if (!is_platform(platform)) return CL_INVALID_PLATFORM;
    switch (param_name) {
    case CL_PLATFORM_PROFILE: return reply_text(reply, "FULL_PROFILE");
    case CL_PLATFORM_VERSION: return reply_text(reply, VERSION);
    case CL_PLATFORM_NUMERIC_VERSION: return REPLY(cl_version, CL_MAKE_VERSION(3, 0, 0));
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR: return reply_text(reply, platform_name());
    case CL_PLATFORM_EXTENSIONS: return reply_text(reply, "cl_khr_icd");
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return reply_versions(reply, "cl_khr_icd", 1);
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return REPLY(cl_ulong, 0);
    case CL_PLATFORM_ICD_SUFFIX_KHR: return reply_text(reply, "TROIKA");
    default: return CL_INVALID_VALUE;
    }
}

/* ---- Which devices there are ---- */

static cl_device_type type_of(const DeviceOps *kind)
{
    const char *claimed = setting_text("TROIKA_OPENCL_TYPE", "");
    if (!strcmp(claimed, "gpu")) return CL_DEVICE_TYPE_GPU;
    if (!strcmp(claimed, "cpu")) return CL_DEVICE_TYPE_CPU;
    if (!strcmp(claimed, "accelerator")) return CL_DEVICE_TYPE_ACCELERATOR;
    if (*claimed)
        fprintf(stderr,
                "troika: warning: TROIKA_OPENCL_TYPE is '%s'; set it to gpu, cpu or accelerator\n",
                claimed);
    if (kind && kind->is_present) return CL_DEVICE_TYPE_GPU;
    return kind && kind->host_addressable ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_ACCELERATOR;
}

static void add_device(Devices *devices, const char *name)
{
    cl_device_id device = OBJECT_NEW(cl_device_id, OBJECT_DEVICE, NULL);
    device->name = arena_strdup(device->object.arena, name);
    device->type = type_of(dev_kind_named(name));
    LIST_PUSH(device->object.arena, *devices, device);
}

/* Looking for another vendor's GPU would call the OpenCL loader from within itself, so troika's
 * `opencl` device is listed only when TROIKA_DEVICE names it. */
Devices platform_all_devices(void)
{
    Devices *devices = &opencl_state.devices;
    if (devices->count) return *devices;
    const char *named = setting_text("TROIKA_DEVICE", NULL);
    if (named) add_device(devices, named);
    for (const DeviceOps *const *kind = dev_kinds; *kind && !named; kind++)
        if ((*kind)->is_present && !(*kind)->uses_opencl_loader && (*kind)->is_present())
            add_device(devices, (*kind)->name);
    for (const DeviceOps *const *kind = dev_kinds; *kind && !named; kind++)
        if (!(*kind)->is_present) add_device(devices, (*kind)->name);
    return *devices;
}

/* A device that the user has named serves whatever type is asked for. */
cl_int platform_devices(cl_device_type type, Arena *arena, Devices *out)
{
    if (type != CL_DEVICE_TYPE_ALL && (!type || type >= CL_DEVICE_TYPE_CUSTOM << 1))
        return CL_INVALID_DEVICE_TYPE;
    Devices all = platform_all_devices();
    LIST_FOR (device, all)
        if ((*device)->type & type || (device == all.at && type & CL_DEVICE_TYPE_DEFAULT) ||
            setting_text("TROIKA_DEVICE", NULL))
            LIST_PUSH(arena, *out, *device);
    return out->count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices)
{
    LOCKED;
    if (!is_platform(platform)) return CL_INVALID_PLATFORM;
    if (devices ? !num_entries : !num_devices) return CL_INVALID_VALUE;
    Arena *arena = arena_new();
    Devices found = {0};
    cl_int status = platform_devices(device_type, arena, &found);
    for (int i = 0; devices && i < found.count && (cl_uint)i < num_entries; i++)
        devices[i] = found.at[i];
    if (num_devices) *num_devices = (cl_uint)found.count;
    arena_free(arena);
    return status;
}

cl_int clRetainDevice(cl_device_id device)
{
    return object_is(device, OBJECT_DEVICE) ? CL_SUCCESS : CL_INVALID_DEVICE;
}

cl_int clReleaseDevice(cl_device_id device)
{
    return clRetainDevice(device);
}

Queue *device_queue(cl_device_id device)
{
    Error err;
    if (device->queue || device->is_broken) return device->queue;
    device->queue = setting_text("TROIKA_DEVICE", NULL)
                        ? runtime_default_queue(&session_runtime, &err)
                        : runtime_queue_of(&session_runtime, dev_kind_named(device->name), &err);
    device->is_broken = !device->queue;
    if (device->is_broken) error_print(&err);
    return device->queue;
}

/* ---- Device queries ---- */

size_t device_most_items(cl_device_id device)
{
    const IrLimits *limits = device_queue(device) ? &device->queue->device->limits : NULL;
    return limits && limits->max_items > 0 && limits->max_items < MOST_ITEMS
               ? (size_t)limits->max_items
               : MOST_ITEMS;
}

static cl_ulong memory_bytes(cl_device_id device)
{
    size_t known = device_queue(device) ? device->queue->device->memory_bytes : 0;
    return known ? known : SMALLEST_MEMORY_BYTES;
}

cl_ulong device_most_allocation(cl_device_id device)
{
    return memory_bytes(device) /
           (device->queue && queue_can_use_host_memory(device->queue) ? 4 : 2);
}

#define FLOAT_CONFIG                                                               \
    (CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | \
     CL_FP_ROUND_TO_INF | CL_FP_FMA)

#define ATOMIC_ORDERS                                                  \
    (CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | \
     CL_DEVICE_ATOMIC_ORDER_SEQ_CST)
#define ATOMIC_SCOPES (CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE)

/* The answers that are the same for every device. The front end splits vectors into scalars, so no
 * vector width is preferred. The rows without a value are optional features that are off. */
// clang-format off
static const struct {
    cl_device_info name;
    size_t size_bytes;
    cl_ulong value;
} facts[] = {
    {CL_DEVICE_VENDOR_ID, 4, 0x10074}, {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 4, GRID_DIMENSIONS},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, 4, 1}, {CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, 4, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, 4, 1}, {CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, 4, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, 4, 1}, {CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, 4, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, 4, 1}, {CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, 4, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, 4, 1}, {CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 4, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, 4, 1}, {CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, 4, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, 4, 1}, {CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, 4, 1},
    {CL_DEVICE_MAX_CLOCK_FREQUENCY, 4, 0}, {CL_DEVICE_ADDRESS_BITS, 4, 64},
    {CL_DEVICE_IMAGE_SUPPORT, 4, CL_TRUE}, {CL_DEVICE_MAX_SAMPLERS, 4, 16},
    {CL_DEVICE_MAX_READ_IMAGE_ARGS, 4, 128}, {CL_DEVICE_MAX_WRITE_IMAGE_ARGS, 4, 64},
    {CL_DEVICE_IMAGE2D_MAX_WIDTH, 8, IMAGE_MOST_WIDTH}, {CL_DEVICE_IMAGE2D_MAX_HEIGHT, 8, IMAGE_MOST_WIDTH},
    {CL_DEVICE_IMAGE3D_MAX_WIDTH, 8, IMAGE_MOST_DEPTH}, {CL_DEVICE_IMAGE3D_MAX_HEIGHT, 8, IMAGE_MOST_DEPTH},
    {CL_DEVICE_IMAGE3D_MAX_DEPTH, 8, IMAGE_MOST_DEPTH}, {CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, 8, IMAGE_MOST_DEPTH},
    {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, 8, IMAGE_MOST_TEXELS}, {CL_DEVICE_MAX_PARAMETER_SIZE, 8, GRID_MOST_ARGUMENT_BYTES},
    {CL_DEVICE_MEM_BASE_ADDR_ALIGN, 4, 8UL * BASE_ALIGN_BYTES}, {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, 4, BASE_ALIGN_BYTES},
    {CL_DEVICE_SINGLE_FP_CONFIG, 8, FLOAT_CONFIG}, {CL_DEVICE_DOUBLE_FP_CONFIG, 8, FLOAT_CONFIG},
    {CL_DEVICE_HALF_FP_CONFIG, 8, FLOAT_CONFIG},
    {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, 4, CL_READ_WRITE_CACHE}, {CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, 4, 64},
    {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, 8, 1 << 20}, {CL_DEVICE_MAX_CONSTANT_ARGS, 4, 16},
    {CL_DEVICE_LOCAL_MEM_SIZE, 8, LOCAL_BYTES}, {CL_DEVICE_ERROR_CORRECTION_SUPPORT, 4, CL_FALSE},
    {CL_DEVICE_PROFILING_TIMER_RESOLUTION, 8, 1}, {CL_DEVICE_ENDIAN_LITTLE, 4, CL_TRUE},
    {CL_DEVICE_COMPILER_AVAILABLE, 4, CL_TRUE}, {CL_DEVICE_LINKER_AVAILABLE, 4, CL_TRUE},
    {CL_DEVICE_EXECUTION_CAPABILITIES, 8, CL_EXEC_KERNEL},
    {CL_DEVICE_QUEUE_PROPERTIES, 8, CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
    {CL_DEVICE_PRINTF_BUFFER_SIZE, 8, 1 << 20}, {CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, 4, CL_TRUE},
    {CL_DEVICE_PARENT_DEVICE, 8, 0}, {CL_DEVICE_PARTITION_MAX_SUB_DEVICES, 4, 0},
    {CL_DEVICE_PARTITION_PROPERTIES, 8, 0}, {CL_DEVICE_PARTITION_AFFINITY_DOMAIN, 8, 0},
    {CL_DEVICE_PARTITION_TYPE, 0, 0}, {CL_DEVICE_REFERENCE_COUNT, 4, 1},
    {CL_DEVICE_NUMERIC_VERSION, 4, CL_MAKE_VERSION(3, 0, 0)}, {CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, 8, 32},
    {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, 8, ATOMIC_ORDERS | ATOMIC_SCOPES},
    {CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, 8, ATOMIC_ORDERS | ATOMIC_SCOPES | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM},
    {CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, 4, CL_TRUE}, {CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, 4, CL_TRUE},
    {CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, 4, 64}, {CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, 8, 1 << 20},
    {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, 4}, {CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, 4},
    {CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, 8}, {CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, 8},
    {CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, 4}, {CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, 4},
    {CL_DEVICE_MAX_ON_DEVICE_QUEUES, 4}, {CL_DEVICE_MAX_ON_DEVICE_EVENTS, 4}, {CL_DEVICE_SVM_CAPABILITIES, 8},
    {CL_DEVICE_MAX_PIPE_ARGS, 4}, {CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, 4}, {CL_DEVICE_PIPE_MAX_PACKET_SIZE, 4},
    {CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, 4}, {CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, 4},
    {CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, 4}, {CL_DEVICE_MAX_NUM_SUB_GROUPS, 4},
    {CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, 4}, {CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, 4},
    {CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, 8}, {CL_DEVICE_PIPE_SUPPORT, 4},
    {CL_DEVICE_ILS_WITH_VERSION, 0}, {CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, 0},
};
// clang-format on

/* Answers the queries that need an open device. CL_DEVICE_NAME is "NAME : DESCRIPTION", since
 * programs for the FPGA SDK take the text before " :" for the board's name. */
static cl_int reply_about_hardware(cl_device_id device, cl_device_info name, Reply reply)
{
    const Device *opened = device_queue(device) ? device->queue->device : &(Device){0};
    size_t items = device_most_items(device), all_items[] = {items, items, items};
    bool is_host = device->queue && queue_can_use_host_memory(device->queue);
    char title[sizeof opened->description + 100];
    snprintf(title, sizeof title, "%.64s : %s", device->name, opened->description);
    switch (name) {
    case CL_DEVICE_NAME: return reply_text(reply, title);
    case CL_DEVICE_AVAILABLE: return REPLY(cl_bool, !device->is_broken);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return REPLY(cl_uint, opened->limits.units > 0 ? (cl_uint)opened->limits.units : 1);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return REPLY(size_t, items);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return reply_bytes(reply, all_items, sizeof all_items);
    case CL_DEVICE_GLOBAL_MEM_SIZE: return REPLY(cl_ulong, memory_bytes(device));
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return REPLY(cl_ulong, device_most_allocation(device));
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
        return REPLY(cl_ulong, (cl_ulong)opened->limits.cache_bytes);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return REPLY(cl_bool, is_host);
    case CL_DEVICE_LOCAL_MEM_TYPE:
        return REPLY(cl_device_local_mem_type, is_host ? CL_GLOBAL : CL_LOCAL);
    default: return CL_INVALID_VALUE;
    }
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    static const cl_name_version versions[] = {{CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
                                               {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
                                               {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
                                               {CL_MAKE_VERSION(3, 0, 0), "OpenCL C"}};
    LOCKED;
    Reply reply = {param_value_size, param_value, param_value_size_ret};
    if (!object_is(device, OBJECT_DEVICE)) return CL_INVALID_DEVICE;
    for (int i = 0; i < COUNT_OF(facts); i++)
        if (facts[i].name == param_name)
            return reply_bytes(reply, &facts[i].value, facts[i].size_bytes);
    switch (param_name) {
    case CL_DEVICE_TYPE: return REPLY(cl_device_type, device->type);
    case CL_DEVICE_PLATFORM: return REPLY(cl_platform_id, platform_handle());
    case CL_DEVICE_VENDOR: return reply_text(reply, platform_name());
    case CL_DEVICE_PROFILE: return reply_text(reply, "FULL_PROFILE");
    case CL_DEVICE_VERSION: return reply_text(reply, VERSION);
    case CL_DRIVER_VERSION: return reply_text(reply, TROIKA_VERSION);
    case CL_DEVICE_OPENCL_C_VERSION: return reply_text(reply, "OpenCL C 1.2 troika");
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS: return reply_bytes(reply, versions, sizeof versions);
    case CL_DEVICE_OPENCL_C_FEATURES: return reply_versions(reply, features, 3);
    case CL_DEVICE_EXTENSIONS: return reply_text(reply, extensions);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: return reply_versions(reply, extensions, 1);
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return reply_text(reply, "v0000-01-01-00");
    case CL_DEVICE_BUILT_IN_KERNELS:
    case CL_DEVICE_IL_VERSION: return reply_text(reply, "");
    default: return reply_about_hardware(device, param_name, reply);
    }
}
