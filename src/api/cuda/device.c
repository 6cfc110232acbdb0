/* Device queries, flags and limits. A program sees one device, which reports the limits of an
 * NVIDIA GPU whatever it really is. */
#include "api/cuda/calls.h"

#include "runtime/memory/device_heap.h"
#include "runtime/multi/multi_device.h"

#include <limits.h>
#include <stdio.h>

const int cuda_most_threads[GRID_DIMENSIONS] = {MOST_THREADS, MOST_THREADS, 64};
const int cuda_most_blocks[GRID_DIMENSIONS] = {INT_MAX, UINT16_MAX, UINT16_MAX};

/* The stack limit is at most what an NVIDIA GPU gives a thread, and the CPU's threads and the
 * interpreter always have that much. */
static const struct {
    size_t usual_bytes, most_bytes;
} limits[LIMIT_COUNT] = {[cudaLimitStackSize] = {1 << 10, 512 << 10},
                         [cudaLimitPrintfFifoSize] = {1 << 20, SIZE_MAX},
                         [cudaLimitMallocHeapSize] = {HEAP_USUAL_CUDA_BYTES, SIZE_MAX}};

static cudaError_t answer(int *out, int value)
{
    if (!out) return cuda_set_error(cudaErrorInvalidValue);
    *out = value;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    return answer(count, 1);
}

cudaError_t cudaGetDevice(int *device)
{
    return answer(device, 0);
}

cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wanted)
{
    return answer(device, 0);
}

cudaError_t cudaDeviceCanAccessPeer(int *can, int device, int peer)
{
    return device || peer ? cuda_set_error(cudaErrorInvalidDevice) : answer(can, false);
}

cudaError_t cudaDriverGetVersion(int *version)
{
    return answer(version, CUDART_VERSION);
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    return answer(version, CUDART_VERSION);
}

cudaError_t cudaSetDevice(int device)
{
    ENTER_CUDA;
    return device ? cuda_set_error(cudaErrorInvalidDevice) : cudaSuccess;
}

/* The clock rates and the bus width are made up, but not zero, since programs divide by them. */
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    ENTER_CUDA;
    if (device || !properties)
        return cuda_set_error(device ? cudaErrorInvalidDevice : cudaErrorInvalidValue);
    *properties = (struct cudaDeviceProp){
        .totalGlobalMem = queue_memory_bytes(q),
        .totalConstMem = 64 << 10,
        .memPitch = INT_MAX,
        .textureAlignment = DEV_ALIGN_BYTES,
        .texturePitchAlignment = ROW_ALIGN_BYTES,
        .sharedMemPerBlock = USUAL_SHARED_BYTES,
        .sharedMemPerBlockOptin = MOST_SHARED_BYTES,
        .sharedMemPerMultiprocessor = MOST_SHARED_BYTES,
        .major = 7,
        .minor = 5,
        .warpSize = IR_SUBGROUP_ITEMS,
        .multiProcessorCount = q->device->limits.units > 1 ? q->device->limits.units : 1,
        .regsPerBlock = 64 << 10,
        .regsPerMultiprocessor = 64 << 10,
        .maxThreadsPerBlock = MOST_THREADS,
        .maxThreadsPerMultiProcessor = THREADS_PER_UNIT,
        .maxBlocksPerMultiProcessor = BLOCKS_PER_UNIT,
        .maxTexture1D = 1 << 17,
        .maxTexture1DLinear = 1 << 28,
        .maxTexture2D = {1 << 17, 1 << 16},
        .clockRate = 1000000,
        .memoryClockRate = 1000000,
        .memoryBusWidth = 256,
        .l2CacheSize = 4 << 20,
        .deviceOverlap = true,
        .asyncEngineCount = 1,
        .canMapHostMemory = true,
        .unifiedAddressing = true,
        .managedMemory = true,
    };
    for (int d = 0; d < GRID_DIMENSIONS; d++) {
        properties->maxThreadsDim[d] = cuda_most_threads[d];
        properties->maxGridSize[d] = cuda_most_blocks[d];
    }
    snprintf(properties->name, sizeof properties->name, "troika %s: %s", q->device->ops->name,
             q->device->description);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    struct cudaDeviceProp properties = {0};
    cudaError_t error = cudaGetDeviceProperties(&properties, device);
    if (error) return error;
#define X(name, number, property) \
    case name: return answer(value, (int)properties.property);
    switch (attribute) {
        TROIKA_CUDA_ATTRIBUTES(X)
    default: return cuda_set_error(cudaErrorInvalidValue);
    }
#undef X
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    ENTER_CUDA;
    size_t all = queue_memory_bytes(q), used = queue_used_bytes(q);
    if (free) *free = used < all ? all - used : 0;
    if (total) *total = all;
    return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    ENTER_CUDA;
    unsigned ways_to_wait =
        cudaDeviceScheduleSpin | cudaDeviceScheduleYield | cudaDeviceScheduleBlockingSync;
    cudaError_t error = cuda_check_flags(
        "cudaSetDeviceFlags", flags, ways_to_wait | cudaDeviceMapHost | cudaDeviceLmemResizeToMax);
    if (!error) cuda_state.device_flags = flags;
    return error;
}

cudaError_t cudaGetDeviceFlags(unsigned *flags)
{
    ENTER_CUDA;
    return answer((int *)flags, (int)cuda_state.device_flags);
}

static bool reserve(const Queue *q, Reserve what, size_t size_bytes, Error *err)
{
    for (int m = 0; q->multi && m < q->multi->count; m++)
        if (!reserve(q->multi->members[m], what, size_bytes, err)) return false;
    Device *d = q->device;
    return !d->ops->reserve || d->ops->reserve(d, what, size_bytes, err);
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value)
{
    ENTER_CUDA;
    if (limit >= COUNT_OF(limits)) return cuda_set_error(cudaErrorUnsupportedLimit);
    if (value > limits[limit].most_bytes)
        return cuda_skip(cudaErrorInvalidValue,
                         "cudaDeviceSetLimit did nothing: that limit is at most %zu bytes",
                         limits[limit].most_bytes);
    cudaError_t error = cuda_finish(q); /* earlier launches run under the old limits */
    if (error) return error;
    Error err;
    bool ok = limit == cudaLimitMallocHeapSize
                  ? device_heap_set_size(q, value, &err)
                  : reserve(q, limit == cudaLimitStackSize ? RESERVE_STACK : RESERVE_PRINTING,
                            value, &err);
    if (!ok)
        return cuda_skip(cudaErrorInvalidValue, "cudaDeviceSetLimit did nothing: %s",
                         error_cause(&err));
    cuda_state.limits[limit].size_bytes = value;
    cuda_state.limits[limit].is_set = true;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit)
{
    ENTER_CUDA;
    if (limit >= COUNT_OF(limits)) return cuda_set_error(cudaErrorUnsupportedLimit);
    if (!value) return cuda_set_error(cudaErrorInvalidValue);
    *value = cuda_state.limits[limit].is_set ? cuda_state.limits[limit].size_bytes
                                             : limits[limit].usual_bytes;
    if (limit == cudaLimitMallocHeapSize) *value = device_heap_size_bytes(q, *value);
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize(void)
{
    ENTER_CUDA;
    return cuda_finish(q);
}

cudaError_t cudaDeviceReset(void)
{
    __attribute__((cleanup(cuda_leave))) Queue *const q = cuda_enter();
    cuda_finish(q);
    files_forget_symbols();
    blocks_free_all(q);
    device_heap_release(q);
    for (int i = 0; i < COUNT_OF(limits); i++) cuda_state.limits[i].is_set = false;
    cuda_state.fault = cudaSuccess;
    return cuda_set_error(cudaSuccess);
}
