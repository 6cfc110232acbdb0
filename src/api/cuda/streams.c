/* Streams and events. All streams share one in-order queue, so later work never overtakes earlier
 * work. */
#include "api/cuda/calls.h"

#include "base/clock.h"

#include <stdlib.h>

/* A stream or an event. `span` covers the handle's own address, so that a destroyed handle can be
 * recognised by its absence from cuda_state.handles. */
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
    ENTER_CUDA;
    if (!out) return cuda_set_error(cudaErrorInvalidValue);
    Handle *handle = *out = malloc(sizeof *handle);
    if (!handle) return cuda_set_error(cudaErrorMemoryAllocation);
    *handle = (Handle){{(uintptr_t)handle, (uintptr_t)handle + 1}, is_event, .flags = flags};
    spans_add(&cuda_state.handles, &handle->span);
    return cudaSuccess;
}

static cudaError_t destroy(const void *pointer, bool is_event)
{
    ENTER_CUDA;
    Handle *handle = handle_at(pointer, is_event);
    if (!handle) return cuda_set_error(cudaErrorInvalidResourceHandle);
    spans_remove(&cuda_state.handles, &handle->span);
    free(handle);
    return cudaSuccess;
}

/* ---- Streams ---- */

bool stream_is_valid(cudaStream_t stream)
{
    /* 0, 1 and 2 are the default, legacy and per-thread streams. */
    return (uintptr_t)stream <= 2 || handle_at(stream, false);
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
    ENTER_CUDA;
    if (!stream_is_valid(stream)) return cuda_set_error(cudaErrorInvalidResourceHandle);
    if (!flags) return cuda_set_error(cudaErrorInvalidValue);
    const Handle *handle = handle_at(stream, false);
    *flags = handle ? handle->flags : cudaStreamDefault;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    ENTER_CUDA;
    return stream_is_valid(stream) ? cuda_finish(q)
                                   : cuda_set_error(cudaErrorInvalidResourceHandle);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    ENTER_CUDA;
    return stream_is_valid(stream) && handle_at(event, true)
               ? cuda_check_flags("cudaStreamWaitEvent", flags, 0)
               : cuda_set_error(cudaErrorInvalidResourceHandle);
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

/* An event with timing waits for the queue, and then reads the host's clock. */
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    ENTER_CUDA;
    Handle *handle = handle_at(event, true);
    if (!handle || !stream_is_valid(stream)) return cuda_set_error(cudaErrorInvalidResourceHandle);
    if (handle->flags & cudaEventDisableTiming) return cudaSuccess;
    cudaError_t error = cuda_finish(q);
    handle->seconds = clock_seconds();
    handle->is_recorded = true;
    return error;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    ENTER_CUDA;
    const Handle *handle = handle_at(event, true);
    if (!handle) return cuda_set_error(cudaErrorInvalidResourceHandle);
    return handle->is_recorded ? cudaSuccess : cuda_finish(q);
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    ENTER_CUDA;
    const Handle *first = handle_at(start, true), *last = handle_at(end, true);
    if (!first || !last || !first->is_recorded || !last->is_recorded)
        return cuda_set_error(cudaErrorInvalidResourceHandle);
    if (!milliseconds) return cuda_set_error(cudaErrorInvalidValue);
    *milliseconds = (float)(1e3 * (last->seconds - first->seconds));
    return cudaSuccess;
}
