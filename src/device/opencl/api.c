/* Opens the OpenCL loader once, lists its devices, and turns its error codes into messages. */
#include "device/opencl/api.h"

#include "base/loader/library.h"

#include <pthread.h>
#include <string.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64 };

OpenclApi opencl;

static bool is_loaded;
static Error why_not_loaded;

static void load(void)
{
#define OPENCL_SYMBOL(name) {"cl" #name, offsetof(OpenclApi, name)},
    static const LibrarySymbol symbols[] = {OPENCL_FUNCTIONS(OPENCL_SYMBOL){NULL}};
    static const char *const names[] = {"libOpenCL.so.1", "libOpenCL.so", NULL};
    is_loaded = library_open(names, symbols, &opencl, &why_not_loaded);
}

/* Whether this is troika's own OpenCL platform. That is skipped, since troika running on top of
 * itself would never reach hardware. */
static bool is_our_own(cl_platform_id platform)
{
    char name[256] = "";
    opencl.GetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof name - 1, name, NULL);
    return strcasestr(name, "troika");
}

static void add_devices(Arena *arena, cl_platform_id platform, bool gpus, OpenclDevices *devices)
{
    cl_device_id found[MAX_DEVICES];
    cl_uint count = 0;
    if (is_our_own(platform) ||
        opencl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, found, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < count && i < MAX_DEVICES; i++) {
        bool is_gpu = opencl_number(found[i], CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU;
        if (is_gpu == gpus && opencl_number(found[i], CL_DEVICE_COMPILER_AVAILABLE))
            LIST_PUSH(arena, *devices, found[i]);
    }
}

bool opencl_list_devices(Arena *arena, OpenclDevices *devices, Error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static const char advice[] = "your GPU's OpenCL driver, or pocl-opencl-icd for the CPU";
    pthread_once(&once, load);
    if (!is_loaded)
        return error_set(err, "there is no OpenCL loader (%s); install ocl-icd-libopencl1 and %s",
                         error_cause(&why_not_loaded), advice);

    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (opencl.GetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS) count = 0;
    for (int gpus = 1; gpus >= 0; gpus--)
        for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++)
            add_devices(arena, platforms[i], gpus, devices);
    return devices->count || error_set(err, "no OpenCL driver offers a device; install %s", advice);
}

const char *opencl_text(Arena *arena, cl_device_id device, cl_device_info question)
{
    size_t size_bytes = 0;
    opencl.GetDeviceInfo(device, question, 0, NULL, &size_bytes);
    char *text = arena_alloc(arena, size_bytes + 1);
    opencl.GetDeviceInfo(device, question, size_bytes, text, NULL);
    return text;
}

/* Answers have four or eight bytes, and the host is little-endian. */
cl_ulong opencl_number(cl_device_id device, cl_device_info question)
{
    cl_ulong number = 0;
    opencl.GetDeviceInfo(device, question, sizeof number, &number, NULL);
    return number;
}

bool opencl_check(cl_int status, const char *doing, Error *err)
{
    static const struct {
        cl_int status;
        const char *meaning;
    } meanings[] = {
        {CL_DEVICE_NOT_AVAILABLE, "the device is in use or switched off"},
        {CL_MEM_OBJECT_ALLOCATION_FAILURE, "the device is out of memory; map less data at once"},
        {CL_OUT_OF_HOST_MEMORY, "the host is out of memory"},
        {CL_OUT_OF_RESOURCES, "a kernel needs too much of the device, or has faulted; "
                              "TROIKA_DEVICE=interp finds bad accesses"},
        {CL_INVALID_COMMAND_QUEUE, "a kernel has faulted; TROIKA_DEVICE=interp finds bad accesses"},
        {CL_INVALID_WORK_GROUP_SIZE, "the kernel has more items in a group than the device can "
                                     "run; lower thread_limit or num_threads"},
    };
    if (status == CL_SUCCESS) return true;
    error_set(err, "the OpenCL driver gave error %d while %s", status, doing);
    for (int i = 0; i < COUNT_OF(meanings); i++)
        if (meanings[i].status == status) error_note(err, "%s", meanings[i].meaning);
    return false;
}
