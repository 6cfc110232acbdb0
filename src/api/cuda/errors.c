/* Entering and leaving each CUDA call, and recording and describing its errors. */
#include "api/cuda/calls.h"

#include "runtime/across/delay.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_WARNINGS = 10 };

CudaState cuda_state = {
    .linker = {"define it __device__ in one file, and build all files with -rdc=true"}};
static _Thread_local cudaError_t last_error;

/* Waits for kernels that the program never waited for, so that they print and appear in the
 * reports. */
static void finish_at_exit(void)
{
    if (getpid() == cuda_state.owner && !session_is_held()) cudaDeviceSynchronize();
}

Queue *cuda_enter(void)
{
    session_start();
    session_lock();
    Error err;
    Queue *q = runtime_default_queue(&session_runtime, &err);
    if (!q) session_fail(&err);
    if (!cuda_state.owner) {
        cuda_state.owner = getpid();
        files_prepare(q);
        atexit(finish_at_exit); /* after the driver's own handlers, so it runs before them */
    }
    files_place_managed(q);
    return q;
}

void cuda_leave(Queue *const *entered)
{
    static ExitWait at_exit = {finish_at_exit};
    if (delay_is_holding(*entered)) session_renew_exit_wait(&at_exit);
    session_unlock();
}

cudaError_t cuda_set_error(cudaError_t error)
{
    return last_error = error;
}

cudaError_t cuda_skip(cudaError_t error, const char *format, ...)
{
    if (cuda_state.warnings++ < MOST_WARNINGS) {
        va_list args;
        va_start(args, format);
        fputs("troika: warning: ", stderr);
        vfprintf(stderr, format, args);
        fprintf(stderr, " (%s)\n", cudaGetErrorName(error));
        va_end(args);
    }
    return cuda_set_error(error);
}

cudaError_t cuda_check_flags(const char *call, unsigned flags, unsigned known)
{
    if (!(flags & ~known)) return cudaSuccess;
    return cuda_skip(cudaErrorInvalidValue, "%s did nothing: it does not take the flags %#x", call,
                     flags & ~known);
}

cudaError_t cuda_error_from(bool ok, const Error *err)
{
    if (ok) return cudaSuccess;
    if (err->code == ERROR_ASSERTION)
        cuda_state.fault = cudaErrorAssert;
    else if (err->code == ERROR_TRAP)
        cuda_state.fault = cudaErrorLaunchFailure;
    else
        session_fail(err);
    error_print(err);
    return cuda_set_error(cuda_state.fault);
}

cudaError_t cuda_finish(Queue *q)
{
    Error err;
    return cuda_error_from(queue_finish(q, &err), &err);
}

cudaError_t cudaPeekAtLastError(void)
{
    session_lock();
    cudaError_t error = cuda_state.fault ? cuda_state.fault : last_error;
    session_unlock();
    return error;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}

static const char *describe(cudaError_t error, bool wants_name)
{
#define X(name, number, text) \
    case name: return wants_name ? #name : (text);
    switch (error) {
        TROIKA_CUDA_ERRORS(X)
    default: return "unrecognized error code";
    }
#undef X
}

const char *cudaGetErrorName(cudaError_t error)
{
    return describe(error, true);
}

const char *cudaGetErrorString(cudaError_t error)
{
    return describe(error, false);
}
