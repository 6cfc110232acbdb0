/* Kernel launches, and queries about a kernel's attributes and occupancy. */
#include "api/cuda/calls.h"

#include "runtime/compile/preload.h"

enum { MOST_NESTED_LAUNCHES = 16 };

typedef struct Configuration {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
} Configuration;

/* A stack of <<<...>>> configurations, since evaluating a launch's arguments may launch another
 * kernel. */
static _Thread_local Configuration configurations[MOST_NESTED_LAUNCHES];
static _Thread_local unsigned configured;

static int64_t most_dynamic_bytes(const CudaKernel *kernel, const GridKernel *grid)
{
    return kernel->has_shared_limit ? kernel->most_shared_bytes
                                    : USUAL_SHARED_BYTES - grid->shared_bytes;
}

static int most_threads(const GridKernel *grid)
{
    json_int_t bound = json_integer_value(json_object_get(grid->description, GRID_MOST_ITEMS));
    return bound > 0 && bound < MOST_THREADS ? (int)bound : MOST_THREADS;
}

static cudaError_t lay_out(GridCall *call, const CudaKernel *kernel, Configuration c)
{
    const unsigned blocks[] = {c.grid.x, c.grid.y, c.grid.z},
                   threads[] = {c.block.x, c.block.y, c.block.z};
    const char *name = call->kernel->name;
    bool fits = (uint64_t)c.block.x * c.block.y * c.block.z <= MOST_THREADS;
    for (int d = 0; d < GRID_DIMENSIONS; d++) {
        if (!blocks[d] || !threads[d]) return cuda_set_error(cudaErrorInvalidConfiguration);
        fits &= blocks[d] <= (unsigned)cuda_most_blocks[d] &&
                threads[d] <= (unsigned)cuda_most_threads[d];
        call->geometry[GRID_GROUPS + d] = blocks[d];
        call->geometry[GRID_ITEMS + d] = threads[d];
    }
    call->geometry[GRID_RANK] = GRID_DIMENSIONS;
    call->geometry[GRID_SHARED_BYTES] = (int64_t)c.shared_bytes;
    if (!fits)
        return cuda_skip(
            cudaErrorInvalidConfiguration,
            "%s was not launched: %ux%ux%u blocks of %ux%ux%u threads are more than CUDA allows",
            name, c.grid.x, c.grid.y, c.grid.z, c.block.x, c.block.y, c.block.z);
    unsigned all_threads = c.block.x * c.block.y * c.block.z;
    if ((int)all_threads > most_threads(call->kernel))
        return cuda_skip(cudaErrorInvalidValue,
                         "%s was not launched: its __launch_bounds__ allow %d threads, not %u",
                         name, most_threads(call->kernel), all_threads);
    if (c.shared_bytes > MOST_SHARED_BYTES ||
        (c.shared_bytes && (int64_t)c.shared_bytes > most_dynamic_bytes(kernel, call->kernel)))
        return cuda_skip(cudaErrorInvalidValue,
                         "%s was not launched: %zu bytes of shared memory need "
                         "cudaFuncSetAttribute, or are too many",
                         name, c.shared_bytes);
    if (!stream_is_valid(c.stream))
        return cuda_skip(cudaErrorInvalidResourceHandle, "%s was not launched: no such stream",
                         name);
    return cudaSuccess;
}

static DevPtr global_address(void *unused, Queue *q, const char *name, Error *err)
{
    const Block *block = files_symbol_named(q, name);
    if (!block)
        return error_set(
            err, "a kernel uses the variable '%s', which no file defines; link the one that does",
            name);
    return block->span.start;
}

static bool try_launch(CudaKernel *kernel, GridCall call, const void *const *given, Error *err)
{
    static const char unnamed[GRID_MOST_ARGUMENT_BYTES];
    size_t count = json_array_size(call.kernel->arguments);
    const void *arguments[count + 1];
    for (size_t i = 0; i < count; i++) arguments[i] = given[i] ? given[i] : unnamed;
    call.arguments = arguments;

    LargeArguments large = {0};
    call.queue->device->prints_as_cuda = true;
    bool ok =
        large_arguments_send(&large, &call, arguments, err) &&
        (blocks_have_mirrors() ? mirrors_launch(kernel, &call, err) : grid_launch(&call, err));
    call.queue->device->prints_as_cuda = false;
    large_arguments_release(&large, call.queue);
    return ok;
}

static cudaError_t launch(Queue *q, CudaKernel *kernel, Configuration c, const void *const *given)
{
    GridCall call = {files_link(kernel), q, .global = global_address,
                     .may_retry = session_may_unlock()};
    if (!kernel->is_used) preload_note_kernel(session_runtime.preload, call.kernel->name);
    kernel->is_used = true;
    cudaError_t error = lay_out(&call, kernel, c);
    if (error) return error;

    Error err;
    while (!try_launch(kernel, call, given, &err)) {
        if (err.code != ERROR_NEEDS_CODE) return cuda_error_from(false, &err);
        session_await_code();
        if (cuda_state.fault) return cuda_set_error(cuda_state.fault);
    }
    return cudaSuccess;
}

int troika_cuda_configure(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream)
{
    configurations[configured++ % MOST_NESTED_LAUNCHES] =
        (Configuration){grid, block, shared_bytes, stream};
    return 0;
}

void troika_cuda_launch(void **tag, const char *name, const void *const *arguments, int count)
{
    Error err;
    Queue *q = cuda_enter();
    CudaKernel *kernel = *tag;
    if (!configured) {
        error_set(
            &err,
            "'%s' is a kernel, and was called like a function; write %s<<<blocks, threads>>>(...)",
            name, name);
        session_fail(&err);
    }
    if (!kernel || json_array_size(files_link(kernel)->arguments) != (size_t)count) {
        error_set(
            &err,
            "this instance of the kernel '%s' has no device code; see that __CUDA_ARCH__ hides "
            "neither it nor its launch, or instantiate it explicitly",
            name);
        session_fail(&err);
    }
    Configuration c = configurations[--configured % MOST_NESTED_LAUNCHES];
    if (cuda_state.fault)
        cuda_set_error(cuda_state.fault);
    else
        launch(q, kernel, c, arguments);
    session_unlock();
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream)
{
    ENTER_CUDA;
    CudaKernel *kernel = files_kernel_at(function);
    if (!kernel)
        return cuda_skip(cudaErrorInvalidDeviceFunction, "cudaLaunchKernel was given no kernel");
    return launch(q, kernel, (Configuration){grid, block, shared_bytes, stream},
                  (const void *const *)arguments);
}

/* ---- Queries ---- */

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *function)
{
    ENTER_CUDA;
    CudaKernel *kernel = files_kernel_at(function);
    if (!kernel) return cuda_set_error(cudaErrorInvalidDeviceFunction);
    if (!attributes) return cuda_set_error(cudaErrorInvalidValue);
    const GridKernel *grid = files_link(kernel);
    *attributes = (struct cudaFuncAttributes){.sharedSizeBytes = (size_t)grid->shared_bytes,
                                              .maxThreadsPerBlock = most_threads(grid),
                                              .numRegs = 32,
                                              .ptxVersion = 75,
                                              .binaryVersion = 75,
                                              .maxDynamicSharedSizeBytes =
                                                  (int)most_dynamic_bytes(kernel, grid)};
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute attribute, int value)
{
    ENTER_CUDA;
    CudaKernel *kernel = files_kernel_at(function);
    if (!kernel) return cuda_set_error(cudaErrorInvalidDeviceFunction);
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) /* a hint, in per cent */
        return value < -1 || value > 100 ? cuda_set_error(cudaErrorInvalidValue) : cudaSuccess;
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
        return cuda_skip(cudaErrorInvalidValue,
                         "cudaFuncSetAttribute did nothing: there is no attribute %u", attribute);
    if (value < 0 || value + files_link(kernel)->shared_bytes > MOST_SHARED_BYTES)
        return cuda_set_error(cudaErrorInvalidValue);
    kernel->most_shared_bytes = value;
    kernel->has_shared_limit = true;
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                          int threads, size_t shared_bytes)
{
    struct cudaFuncAttributes attributes = {0};
    cudaError_t error = cudaFuncGetAttributes(&attributes, function);
    if (error) return error;
    if (!blocks || threads < 1) return cuda_set_error(cudaErrorInvalidValue);
    *blocks = threads > attributes.maxThreadsPerBlock ? 0 : THREADS_PER_UNIT / threads;
    if (*blocks > BLOCKS_PER_UNIT) *blocks = BLOCKS_PER_UNIT;
    while (*blocks &&
           (size_t)*blocks * (shared_bytes + attributes.sharedSizeBytes) > MOST_SHARED_BYTES)
        --*blocks;
    return cudaSuccess;
}
