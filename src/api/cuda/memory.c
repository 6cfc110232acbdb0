/* Allocating and freeing device, managed, pinned and registered memory. */
#include "api/cuda/calls.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Programs depend on new memory being zero, as it mostly is on a GPU. So host memory is cleared up
 * to this size. Larger allocations get fresh pages, which are zero already. */
enum { CLEARED_BYTES = 32 << 20 };

Block *block_at(uint64_t address)
{
    Span *span = spans_holding(cuda_state.blocks, address);
    return (Block *)(span || !address ? span : spans_holding(cuda_state.blocks, address - 1));
}

Block *block_after(uint64_t address)
{
    return (Block *)spans_from(cuda_state.blocks, address);
}

bool blocks_have_mirrors(void)
{
    return cuda_state.mirrored_count;
}

static bool place_on_device(Queue *q, Block *block, size_t size_bytes)
{
    Error err;
    if (!(block->buffer = buffer_new_padded(q, size_bytes, OVERRUN_BYTES, &err))) return false;
    block->span = (Span){block->buffer->span.start, block->buffer->span.end};
    if (queue_can_use_host_memory(q) && size_bytes <= CLEARED_BYTES)
        memset(pointer_to(block->span.start), 0, size_bytes + OVERRUN_BYTES);
    return true;
}

/* Maps host memory for a mirrored block. Such blocks are placed far apart, so that a pointer which
 * the program has moved outside one, as in `slab - first`, does not seem to belong to another. The
 * address is only a hint to mmap. */
static void *map_apart(size_t size_bytes)
{
    enum { FIRST_PLACE = 2048, PLACES = 2048, PLACE_SHIFT = 34 };
    void *hint = pointer_to((FIRST_PLACE + cuda_state.mapped_count++ % PLACES) << PLACE_SHIFT);
    void *host = mmap(hint, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return host == MAP_FAILED ? NULL : host;
}

/* NULL if there is no room. */
static void *take_host_memory(Queue *q, BlockKind kind, size_t size_bytes)
{
    Device *d = q->device;
    size_t padded_bytes = size_bytes + OVERRUN_BYTES;
    void *host;
    if (d->ops->alloc_shared)
        return d->ops->alloc_shared(d, padded_bytes, kind == BLOCK_MANAGED, &host, &(Error){0})
                   ? host
                   : NULL;
    if (!queue_can_use_host_memory(q)) return map_apart(padded_bytes);
    if (posix_memalign(&host, DEV_ALIGN_BYTES, padded_bytes) != 0) return NULL;
    return size_bytes <= CLEARED_BYTES ? memset(host, 0, padded_bytes) : host;
}

static void return_host_memory(Queue *q, const Block *block)
{
    Device *d = q->device;
    void *host = pointer_to(block->span.start);
    if (block->kind == BLOCK_REGISTERED) {
        if (d->ops->unshare && !block->is_mirrored) d->ops->unshare(d, host);
    } else if (d->ops->release_shared) {
        d->ops->release_shared(d, host, block->kind == BLOCK_MANAGED);
    } else if (queue_can_use_host_memory(q)) {
        free(host);
    } else {
        munmap(host, span_bytes(&block->span) + OVERRUN_BYTES);
    }
}

static bool place_on_host(Queue *q, Block *block, size_t size_bytes, void *host)
{
    bool is_shared = queue_can_use_host_memory(q) || (q->device->ops->alloc_shared && !host);
    if (size_bytes > PTRDIFF_MAX) return false;
    if (!host && !(host = take_host_memory(q, block->kind, size_bytes))) return false;
    block->span = (Span){(uintptr_t)host, (uintptr_t)host + size_bytes};
    if (is_shared) block->buffer = buffer_share_host(q, host, size_bytes);
    cuda_state.mirrored_count += block->is_mirrored = !block->buffer;
    return true;
}

/* Ends the program if a device's address range overlaps mirrored host memory. Some devices count
 * their addresses from 0, which is where a program that is not position-independent has its
 * variables and its heap. */
static void refuse_overlap(const Queue *q, const Block *block)
{
    const Block *other =
        (Block *)spans_overlapping(cuda_state.blocks, block->span.start, block->span.end);
    if (!other || other->is_mirrored == block->is_mirrored) return;
    Error err;
    error_set(&err,
              "%p is an address both of %s and of managed or registered memory; link the program "
              "with -pie, which moves the host's addresses away",
              pointer_to(block->span.start), q->device->ops->name);
    session_fail(&err);
}

Block *block_new(Queue *q, BlockKind kind, size_t size_bytes, void *host)
{
    Block *block = malloc(sizeof *block);
    if (!block) return NULL;
    *block = (Block){.kind = kind};
    if (kind == BLOCK_DEVICE ? place_on_device(q, block, size_bytes)
                             : place_on_host(q, block, size_bytes, host)) {
        refuse_overlap(q, block);
        spans_add(&cuda_state.blocks, &block->span);
        return block;
    }
    free(block);
    return NULL;
}

void block_free(Queue *q, Block *block)
{
    if (block->kind != BLOCK_DEVICE) cuda_finish(q);
    buffer_free(q, block->buffer);
    if (block->kind != BLOCK_DEVICE) return_host_memory(q, block);
    cuda_state.mirrored_count -= block->is_mirrored;
    spans_remove(&cuda_state.blocks, &block->span);
    free(block->shadow);
    free(block);
}

void blocks_free_all(Queue *q)
{
    while (cuda_state.blocks) block_free(q, (Block *)cuda_state.blocks);
}

/* ---- The calls ---- */

static cudaError_t allocate(void **pointer, BlockKind kind, size_t size_bytes)
{
    ENTER_CUDA;
    if (!pointer) return cuda_set_error(cudaErrorInvalidValue);
    const Block *block = size_bytes ? block_new(q, kind, size_bytes, NULL) : NULL;
    *pointer = block ? pointer_to(block->span.start) : NULL;
    return block || !size_bytes
               ? cudaSuccess
               : cuda_skip(cudaErrorMemoryAllocation, "%s cannot hold %zu more bytes",
                           q->device->ops->name, size_bytes);
}

static cudaError_t release(void *pointer, BlockKind first, BlockKind last, cudaError_t otherwise)
{
    ENTER_CUDA;
    Block *block = block_at((uintptr_t)pointer);
    if (!pointer) return cudaSuccess;
    if (!block || block->span.start != (uintptr_t)pointer || block->kind < first ||
        block->kind > last || block->is_owned_by_runtime)
        return cuda_set_error(otherwise);

    /* Freeing waits for the device, and programs that never synchronise otherwise rely on that. The
     * buffer is freed before the wait, so that launches that are still delayed need not fill it. */
    block_free(q, block);
    return cuda_finish(q);
}

cudaError_t cudaMalloc(void **pointer, size_t size)
{
    return allocate(pointer, BLOCK_DEVICE, size);
}

cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags)
{
    cudaError_t error =
        cuda_check_flags("cudaMallocManaged", flags, cudaMemAttachGlobal | cudaMemAttachHost);
    return error ? error : allocate(pointer, BLOCK_MANAGED, size);
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags)
{
    cudaError_t error =
        cuda_check_flags("cudaHostAlloc", flags,
                         cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined);
    return error ? error : allocate(pointer, BLOCK_PINNED, size);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    if (!pitch) return cuda_set_error(cudaErrorInvalidValue);
    size_t size_bytes;
    *pitch = (width + ROW_ALIGN_BYTES - 1) / ROW_ALIGN_BYTES * ROW_ALIGN_BYTES;
    bool is_too_large = *pitch < width || __builtin_mul_overflow(*pitch, height, &size_bytes);
    return cudaMalloc(pointer, is_too_large ? SIZE_MAX : size_bytes);
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *pointer, struct cudaExtent extent)
{
    size_t rows;
    if (!pointer || __builtin_mul_overflow(extent.height, extent.depth, &rows))
        return cuda_set_error(cudaErrorInvalidValue);
    *pointer = make_cudaPitchedPtr(NULL, 0, extent.width, extent.height);
    return cudaMallocPitch(&pointer->ptr, &pointer->pitch, extent.width, rows);
}

cudaError_t cudaFree(void *pointer)
{
    return release(pointer, BLOCK_DEVICE, BLOCK_MANAGED, cudaErrorInvalidValue);
}

cudaError_t cudaFreeHost(void *pointer)
{
    return release(pointer, BLOCK_PINNED, BLOCK_PINNED, cudaErrorInvalidValue);
}

/* If the device can reach host memory that is registered with it, the block needs no mirror. This
 * is not done for a __managed__ variable, since kernels would then access it across the bus. */
static void share_in_place(Queue *q, Block *block)
{
    Device *d = q->device;
    void *host = pointer_to(block->span.start);
    size_t size_bytes = span_bytes(&block->span);
    if (!block->is_mirrored || !d->ops->share || !d->ops->share(d, host, size_bytes)) return;
    block->buffer = buffer_share_host(q, host, size_bytes);
    block->is_mirrored = false;
    cuda_state.mirrored_count--;
}

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned flags)
{
    ENTER_CUDA;
    if (!pointer || !size) return cuda_set_error(cudaErrorInvalidValue);
    cudaError_t error = cuda_check_flags("cudaHostRegister", flags,
                                         cudaHostRegisterPortable | cudaHostRegisterMapped |
                                             cudaHostRegisterReadOnly);
    if (error) return error;
    if (spans_overlapping(cuda_state.blocks, (uintptr_t)pointer, (uintptr_t)pointer + size))
        return cuda_set_error(cudaErrorHostMemoryAlreadyRegistered);
    Block *block = block_new(q, BLOCK_REGISTERED, size, pointer);
    if (!block) return cuda_set_error(cudaErrorMemoryAllocation);
    share_in_place(q, block);
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *pointer)
{
    return release(pointer, BLOCK_REGISTERED, BLOCK_REGISTERED, cudaErrorHostMemoryNotRegistered);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer)
{
    static const enum cudaMemoryType types[] = {cudaMemoryTypeDevice, cudaMemoryTypeManaged,
                                                cudaMemoryTypeHost, cudaMemoryTypeHost};
    ENTER_CUDA;
    if (!attributes) return cuda_set_error(cudaErrorInvalidValue);
    const Block *block = (Block *)spans_holding(cuda_state.blocks, (uintptr_t)pointer);
    bool is_managed_variable =
        block && block->is_owned_by_runtime && block->kind == BLOCK_REGISTERED;
    *attributes = (struct cudaPointerAttributes){
        block ? types[is_managed_variable ? BLOCK_MANAGED : block->kind]
              : cudaMemoryTypeUnregistered,
        block ? 0 : -2, block ? (void *)pointer : NULL,
        block && block->kind == BLOCK_DEVICE ? NULL : (void *)pointer};
    return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **pointer, void *host, unsigned flags)
{
    ENTER_CUDA;
    const Block *block = block_at((uintptr_t)host);
    if (!pointer || flags || !block || block->kind == BLOCK_DEVICE)
        return cuda_set_error(cudaErrorInvalidValue);
    *pointer = host;
    return cudaSuccess;
}
