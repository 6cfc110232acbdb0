/* The part of CUDA's driver API that troika calls, declared here so that it builds without CUDA. */
#ifndef TROIKA_DEVICE_CUDA_API_H
#define TROIKA_DEVICE_CUDA_API_H

#include "device/device.h"

typedef int CuResult; /* 0 is success */
typedef struct CuContext *CuContext;
typedef struct CuModule *CuModule;
typedef struct CuFunction *CuFunction;
typedef struct CuStream *CuStream;
typedef struct CuEvent *CuEvent;
typedef struct CuGraph *CuGraph;
typedef struct CuGraphExec *CuGraphExec;
typedef struct CuNode *CuNode;

typedef struct CuKernelNode {
    CuFunction function;
    unsigned groups[3], items[3], shared_bytes;
    void **arguments, **extra;
} CuKernelNode;

enum {
    CU_OUT_OF_MEMORY = 2,
    CU_NOT_READY = 600,
    CU_CLOCK_KHZ = 13,
    CU_MULTIPROCESSOR_COUNT = 16,
    CU_MEMORY_CLOCK_KHZ = 36,
    CU_MEMORY_BUS_BITS = 37,
    CU_PAGEABLE_MEMORY_ACCESS = 88,
    CU_KEEPS_REGISTERED_ADDRESSES = 91,
    CU_MOST_SHARED_BYTES = 97,        /* that a block can have if it opts in */
    CU_MOST_DYNAMIC_SHARED_BYTES = 8, /* a function's limit on dynamic shared memory */
    CU_CAPABILITY_MAJOR = 75,
    CU_CAPABILITY_MINOR = 76,
    CU_HOST_ALLOC_DEVICE_MAP = 2,
    CU_HOST_REGISTER_DEVICE_MAP = 2,
    CU_ATTACH_GLOBAL = 1,
    CU_LIMIT_STACK_SIZE = 0,
    CU_LIMIT_PRINTF_FIFO_SIZE = 1,
    CU_STREAM_NON_BLOCKING = 1,
    CU_EVENT_DISABLE_TIMING = 2,
    CU_POINTER_MEMORY_TYPE = 2,
};

/* Each row has troika's name for a function, the driver's symbol, and the parameter types. */
// clang-format off
#define CU_FUNCTIONS(X) \
    X(init,            cuInit,                       unsigned) \
    X(error_string,    cuGetErrorString,             CuResult, const char **) \
    X(device_count,    cuDeviceGetCount,             int *) \
    X(device,          cuDeviceGet,                  int *, int) \
    X(device_name,     cuDeviceGetName,              char *, int, int) \
    X(bus_id,          cuDeviceGetPCIBusId,          char *, int, int) \
    X(memory_size,     cuDeviceTotalMem_v2,          size_t *, int) \
    X(attribute,       cuDeviceGetAttribute,         int *, int, int) \
    X(retain_context,  cuDevicePrimaryCtxRetain,     CuContext *, int) \
    X(release_context, cuDevicePrimaryCtxRelease_v2, int) \
    X(use_context,     cuCtxSetCurrent,              CuContext) \
    X(set_limit,       cuCtxSetLimit,                int, size_t) \
    X(alloc,           cuMemAlloc_v2,                DevPtr *, size_t) \
    X(free,            cuMemFree_v2,                 DevPtr) \
    X(alloc_host,      cuMemHostAlloc,               void **, size_t, unsigned) \
    X(free_host,       cuMemFreeHost,                void *) \
    X(register_host,   cuMemHostRegister_v2,         void *, size_t, unsigned) \
    X(unregister_host, cuMemHostUnregister,          void *) \
    X(alloc_managed,   cuMemAllocManaged,            void **, size_t, unsigned) \
    X(fill,            cuMemsetD8_v2,                DevPtr, unsigned char, size_t) \
    X(queue_fill,      cuMemsetD8Async,              DevPtr, unsigned char, size_t, CuStream) \
    X(copy_in,         cuMemcpyHtoD_v2,              DevPtr, const void *, size_t) \
    X(copy_out,        cuMemcpyDtoH_v2,              void *, DevPtr, size_t) \
    X(copy_within,     cuMemcpyDtoD_v2,              DevPtr, DevPtr, size_t) \
    X(queue_copy,      cuMemcpyDtoDAsync_v2,         DevPtr, DevPtr, size_t, CuStream) \
    X(queue_copy_in,   cuMemcpyHtoDAsync_v2,         DevPtr, const void *, size_t, CuStream) \
    X(queue_copy_out,  cuMemcpyDtoHAsync_v2,         void *, DevPtr, size_t, CuStream) \
    X(pointer_attribute,    cuPointerGetAttribute,        void *, int, DevPtr) \
    X(load,            cuModuleLoadData,             CuModule *, const void *) \
    X(unload,          cuModuleUnload,               CuModule) \
    X(function,        cuModuleGetFunction,          CuFunction *, CuModule, const char *) \
    X(set_function_attribute,   cuFuncSetAttribute,           CuFunction, int, int) \
    X(global,          cuModuleGetGlobal_v2,         DevPtr *, size_t *, CuModule, const char *) \
    X(launch,          cuLaunchKernel,               CuFunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CuStream, void **, void **) \
    X(new_graph,       cuGraphCreate,                CuGraph *, unsigned) \
    X(add_node,        cuGraphAddKernelNode,         CuNode *, CuGraph, const CuNode *, size_t, const CuKernelNode *) \
    X(prepare_graph,   cuGraphInstantiateWithFlags,  CuGraphExec *, CuGraph, unsigned long long) \
    X(run_graph,       cuGraphLaunch,                CuGraphExec, CuStream) \
    X(free_graph,      cuGraphDestroy,               CuGraph) \
    X(free_prepared_graph, cuGraphExecDestroy,       CuGraphExec) \
    X(new_stream,      cuStreamCreate,               CuStream *, unsigned) \
    X(free_stream,     cuStreamDestroy_v2,           CuStream) \
    X(follow_event,    cuStreamWaitEvent,            CuStream, CuEvent, unsigned) \
    X(await_event,     cuEventSynchronize,           CuEvent) \
    X(poll_event,      cuEventQuery,                 CuEvent) \
    X(synchronise,     cuStreamSynchronize,          CuStream) \
    X(new_event,       cuEventCreate,                CuEvent *, unsigned) \
    X(free_event,      cuEventDestroy_v2,            CuEvent) \
    X(record,          cuEventRecord,                CuEvent, CuStream) \
    X(elapsed_ms,      cuEventElapsedTime,           float *, CuEvent, CuEvent)
// clang-format on

typedef struct CuApi {
#define X(field, symbol, ...) CuResult (*field)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
    CU_FUNCTIONS(X)
#undef X
} CuApi;

#endif
