/* The OpenCL loader, opened at run time, and the devices that it knows. */
#ifndef TROIKA_DEVICE_OPENCL_API_H
#define TROIKA_DEVICE_OPENCL_API_H

#include "base/arena.h"
#include "base/error.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

// clang-format off
#define OPENCL_FUNCTIONS(X)                                                                \
    X(GetPlatformIDs) X(GetPlatformInfo) X(GetDeviceIDs) X(GetDeviceInfo)                  \
    X(CreateContext) X(ReleaseContext) X(CreateCommandQueue) X(ReleaseCommandQueue)        \
    X(CreateBuffer) X(ReleaseMemObject)                                                    \
    X(EnqueueReadBuffer) X(EnqueueWriteBuffer) X(EnqueueCopyBuffer)                        \
    X(CreateProgramWithSource) X(CreateProgramWithBinary) X(BuildProgram)                  \
    X(GetProgramInfo) X(GetProgramBuildInfo) X(ReleaseProgram)                             \
    X(CreateKernel) X(SetKernelArg) X(ReleaseKernel) X(EnqueueNDRangeKernel)               \
    X(Flush) X(Finish) X(GetEventProfilingInfo) X(ReleaseEvent)                            \
    X(EnqueueMarkerWithWaitList) X(EnqueueBarrierWithWaitList) X(GetEventInfo) X(WaitForEvents)
// clang-format on

#define OPENCL_POINTER(name) __typeof__(cl##name) *name;
typedef struct OpenclApi {
    OPENCL_FUNCTIONS(OPENCL_POINTER)
} OpenclApi;

/* Usable once opencl_list_devices has succeeded. */
extern OpenclApi opencl;

typedef LIST(cl_device_id) OpenclDevices;

/* The devices of every driver but troika's own, GPUs first. Fails if there is none. */
bool opencl_list_devices(Arena *arena, OpenclDevices *devices, Error *err);

/* Device queries. They give "" or 0 if the device does not answer. */
const char *opencl_text(Arena *arena, cl_device_id device, cl_device_info question);
cl_ulong opencl_number(cl_device_id device, cl_device_info question);

/* Whether the status is success; if not, the error says that it came "while `doing`". */
bool opencl_check(cl_int status, const char *doing, Error *err);

#endif
