/* The dispatch table through which the OpenCL loader calls the platform, and stubs for the
 * functions that troika does not implement. */
#include "api/opencl/objects.h"

#include <string.h>

__attribute__((visibility("default"))) void *troika_opencl_function(const char *name);

void *troika_opencl_function(const char *name)
{
    void (*function)(void) = NULL;
    if (name && !strcmp(name, "clIcdGetPlatformIDsKHR"))
        function = (void (*)(void))clGetPlatformIDs;
    if (name && !strcmp(name, "clGetPlatformInfo")) function = (void (*)(void))clGetPlatformInfo;
    return *(void **)&function;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *func_name)
{
    return troika_opencl_function(func_name);
}

cl_int clUnloadCompiler(void)
{
    return CL_SUCCESS;
}

cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
    return platform == platform_handle() ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

/* ---- Optional features. These three ignore whatever arguments they are called with. ---- */

static cl_int invalid_operation(void)
{
    return CL_INVALID_OPERATION;
}

static cl_int invalid_value(void)
{
    return CL_INVALID_VALUE;
}

static void *nothing(void)
{
    return NULL;
}

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint pipe_packet_size,
                    cl_uint pipe_max_packets, const cl_pipe_properties *properties,
                    cl_int *errcode_ret)
{
    REFUSE(CL_INVALID_OPERATION);
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info param_name, size_t param_value_size,
                     void *param_value, size_t *param_value_size_ret)
{
    return CL_INVALID_MEM_OBJECT;
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t length,
                                 cl_int *errcode_ret)
{
    REFUSE(CL_INVALID_OPERATION);
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint num_devices,
                                             const cl_device_id *device_list,
                                             const char *kernel_names, cl_int *errcode_ret)
{
    REFUSE(CL_INVALID_VALUE);
}

#define HAS(name) .cl##name = cl##name
#define ANSWERS(name, function) .cl##name = (cl_api_cl##name)(void (*)(void))(function)
#define LACKS(name) ANSWERS(name, invalid_operation)

// clang-format off
const cl_icd_dispatch opencl_dispatch = {
    HAS(GetPlatformIDs), HAS(GetPlatformInfo), HAS(GetDeviceIDs), HAS(GetDeviceInfo),
    HAS(CreateContext), HAS(CreateContextFromType), HAS(RetainContext), HAS(ReleaseContext),
    HAS(GetContextInfo), HAS(CreateCommandQueue), HAS(RetainCommandQueue), HAS(ReleaseCommandQueue),
    HAS(GetCommandQueueInfo), HAS(SetCommandQueueProperty), HAS(CreateBuffer), HAS(CreateImage2D),
    HAS(CreateImage3D), HAS(RetainMemObject), HAS(ReleaseMemObject), HAS(GetSupportedImageFormats),
    HAS(GetMemObjectInfo), HAS(GetImageInfo), HAS(CreateSampler), HAS(RetainSampler),
    HAS(ReleaseSampler), HAS(GetSamplerInfo), HAS(CreateProgramWithSource),
    HAS(CreateProgramWithBinary), HAS(RetainProgram), HAS(ReleaseProgram), HAS(BuildProgram),
    HAS(UnloadCompiler), HAS(GetProgramInfo), HAS(GetProgramBuildInfo), HAS(CreateKernel),
    HAS(CreateKernelsInProgram), HAS(RetainKernel), HAS(ReleaseKernel), HAS(SetKernelArg),
    HAS(GetKernelInfo), HAS(GetKernelWorkGroupInfo), HAS(WaitForEvents), HAS(GetEventInfo),
    HAS(RetainEvent), HAS(ReleaseEvent), HAS(GetEventProfilingInfo), HAS(Flush), HAS(Finish),
    HAS(EnqueueReadBuffer), HAS(EnqueueWriteBuffer), HAS(EnqueueCopyBuffer), HAS(EnqueueReadImage),
    HAS(EnqueueWriteImage), HAS(EnqueueCopyImage), HAS(EnqueueCopyImageToBuffer),
    HAS(EnqueueCopyBufferToImage), HAS(EnqueueMapBuffer), HAS(EnqueueMapImage),
    HAS(EnqueueUnmapMemObject), HAS(EnqueueNDRangeKernel), HAS(EnqueueTask), HAS(EnqueueMarker),
    HAS(EnqueueWaitForEvents), HAS(EnqueueBarrier), HAS(SetEventCallback), HAS(CreateSubBuffer),
    HAS(SetMemObjectDestructorCallback), HAS(CreateUserEvent), HAS(SetUserEventStatus),
    HAS(EnqueueReadBufferRect), HAS(EnqueueWriteBufferRect), HAS(EnqueueCopyBufferRect),
    HAS(RetainDevice), HAS(ReleaseDevice), HAS(CreateImage), HAS(CompileProgram), HAS(LinkProgram),
    HAS(UnloadPlatformCompiler), HAS(GetKernelArgInfo), HAS(EnqueueFillBuffer),
    HAS(EnqueueFillImage), HAS(EnqueueMigrateMemObjects), HAS(EnqueueMarkerWithWaitList),
    HAS(EnqueueBarrierWithWaitList), HAS(GetExtensionFunctionAddressForPlatform),
    HAS(CreateCommandQueueWithProperties), HAS(CreateSamplerWithProperties), HAS(CloneKernel),
    HAS(CreateBufferWithProperties), HAS(CreateImageWithProperties),
    HAS(SetContextDestructorCallback), HAS(CreatePipe), HAS(GetPipeInfo), HAS(CreateProgramWithIL),
    HAS(CreateProgramWithBuiltInKernels),

    LACKS(EnqueueNativeKernel), LACKS(EnqueueSVMFree), LACKS(EnqueueSVMMemcpy),
    LACKS(EnqueueSVMMemFill), LACKS(EnqueueSVMMap), LACKS(EnqueueSVMUnmap),
    LACKS(EnqueueSVMMigrateMem), LACKS(SetKernelArgSVMPointer), LACKS(SetKernelExecInfo),
    LACKS(GetKernelSubGroupInfo), LACKS(GetKernelSubGroupInfoKHR), LACKS(GetDeviceAndHostTimer),
    LACKS(GetHostTimer), LACKS(SetDefaultDeviceCommandQueue), LACKS(SetProgramReleaseCallback),
    LACKS(SetProgramSpecializationConstant), LACKS(SVMFree), LACKS(GetGLObjectInfo),
    LACKS(GetGLTextureInfo), LACKS(EnqueueAcquireGLObjects), LACKS(EnqueueReleaseGLObjects),
    LACKS(GetGLContextInfoKHR),
    ANSWERS(CreateSubDevices, invalid_value), ANSWERS(SVMAlloc, nothing),
    ANSWERS(CreateFromGLBuffer, nothing), ANSWERS(CreateFromGLTexture, nothing),
    ANSWERS(GetExtensionFunctionAddress, troika_opencl_function),
};
// clang-format on
