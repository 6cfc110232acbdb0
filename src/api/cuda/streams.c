/* Streams and events. There is one queue, so work that was given earlier is never overtaken. */
#include "api/cuda/calls.h"

#include "base/clock.h"

#include <stdlib.h>

/* Either of the two. The span is the handle's own address, by which a dead one is known. */
typedef struct Handle {
    Span span;
    bool is_event, is_recorded;
    unsigned flags;
    double seconds;
} Handle;

static Handle *handle_at(const void *pointer, bool is_event)
{
    Handle *handle = (Handle *)spans_holding(cuda_state.handles, (uintptr_t)pointer);
    return handle && handle->is_event == is_event ? handle : NULL;
}

static cudaError_t create(void **out, bool is_event, unsigned flags)
{
    ENTERED;
    if (!out) return cuda_refuse(cudaErrorInvalidValue);
    Handle *handle = *out = malloc(sizeof *handle);
    if (!handle) return cuda_refuse(cudaErrorMemoryAllocation);
    *handle = (Handle){{(uintptr_t)handle, (uintptr_t)handle + 1}, is_event, .flags = flags};
    spans_add(&cuda_state.handles, &handle->span);
    return cudaSuccess;
}

static cudaError_t destroy(const void *pointer, bool is_event)
{
    ENTERED;
    Handle *handle = handle_at(pointer, is_event);
    if (!handle) return cuda_refuse(cudaErrorInvalidResourceHandle);
    spans_remove(&cuda_state.handles, &handle->span);
    free(handle);
    return cudaSuccess;
}

/* ---- Streams ---- */

bool stream_is_valid(cudaStream_t stream)
{
    return (uintptr_t)stream <= 2 || handle_at(stream, false); /* the three that always exist */
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    cudaError_t error = cuda_check_flags("cudaStreamCreateWithFlags", flags, cudaStreamNonBlocking);
    return error ? error : create((void **)stream, false, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return destroy(stream, false);
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags)
{
    ENTERED;
    if (!stream_is_valid(stream)) return cuda_refuse(cudaErrorInvalidResourceHandle);
    const Handle *handle = handle_at(stream, false);
    *flags = handle ? handle->flags : cudaStreamDefault;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    ENTERED;
    return stream_is_valid(stream) ? cuda_finish(q) : cuda_refuse(cudaErrorInvalidResourceHandle);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    ENTERED;
    return stream_is_valid(stream) && handle_at(event, true)
               ? cuda_check_flags("cudaStreamWaitEvent", flags, 0)
               : cuda_refuse(cudaErrorInvalidResourceHandle);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data)
{
    cudaError_t error = cudaStreamSynchronize(stream);
    if (!error) function(data);
    return error;
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data,
                                  unsigned flags)
{
    cudaError_t error = cudaStreamSynchronize(stream);
    if (error != cudaErrorInvalidResourceHandle) callback(stream, error, data);
    return error;
}

/* ---- Events ---- */

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    cudaError_t error = cuda_check_flags("cudaEventCreateWithFlags", flags,
                                         cudaEventBlockingSync | cudaEventDisableTiming);
    return error ? error : create((void **)event, true, flags);
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return destroy(event, true);
}

/* One that tells the time waits for the queue, and reads the host's clock. */
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    ENTERED;
    Handle *handle = handle_at(event, true);
    if (!handle || !stream_is_valid(stream)) return cuda_refuse(cudaErrorInvalidResourceHandle);
    if (handle->flags & cudaEventDisableTiming) return cudaSuccess;
    cudaError_t error = cuda_finish(q);
    handle->seconds = clock_seconds();
    handle->is_recorded = true;
    return error;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    ENTERED;
    const Handle *handle = handle_at(event, true);
    if (!handle) return cuda_refuse(cudaErrorInvalidResourceHandle);
    return handle->is_recorded ? cudaSuccess : cuda_finish(q);
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    ENTERED;
    const Handle *first = handle_at(start, true), *last = handle_at(end, true);
    if (!first || !last || !first->is_recorded || !last->is_recorded)
        return cuda_refuse(cudaErrorInvalidResourceHandle);
    if (!milliseconds) return cuda_refuse(cudaErrorInvalidValue);
    *milliseconds = (float)(1e3 * (last->seconds - first->seconds));
    return cudaSuccess;
}
