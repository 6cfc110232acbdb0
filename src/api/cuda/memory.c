/* Allocations of all kinds. */
#include "api/cuda/calls.h"

#include <stdlib.h>
#include <string.h>

/* Programs depend on new memory being zero, as it mostly is on a GPU. Larger blocks of the host's
 * are fresh pages. */
enum { CLEARED_BYTES = 32 << 20 };

static Span *blocks;
static int mirrored_count;

Block *block_at(uint64_t address)
{
    Span *span = spans_holding(blocks, address);
    return (Block *)(span || !address ? span : spans_holding(blocks, address - 1));
}

bool blocks_have_mirrors(void)
{
    return mirrored_count;
}

static bool place_on_device(Queue *q, Block *block, size_t size_bytes)
{
    Error err;
    if (!(block->buffer = buffer_new_padded(q, size_bytes, OVERRUN_BYTES, &err))) return false;
    block->span = (Span){block->buffer->span.start, block->buffer->span.end};
    if (queue_can_borrow(q) && size_bytes <= CLEARED_BYTES)
        memset(pointer_to(block->span.start), 0, size_bytes + OVERRUN_BYTES);
    return true;
}

static bool place_on_host(Queue *q, Block *block, size_t size_bytes, void *host)
{
    Device *d = q->device;
    Error ignored;
    bool is_devices = d->ops->alloc_shared && block->kind != BLOCK_REGISTERED;
    if (size_bytes > PTRDIFF_MAX) return false;
    if (is_devices) {
        if (!d->ops->alloc_shared(d, size_bytes + OVERRUN_BYTES, block->kind == BLOCK_MANAGED,
                                  &host, &ignored))
            return false;
    } else if (!host) {
        if (posix_memalign(&host, DEV_ALIGN_BYTES, size_bytes + OVERRUN_BYTES) != 0) return false;
        if (size_bytes <= CLEARED_BYTES) memset(host, 0, size_bytes + OVERRUN_BYTES);
    }
    block->span = (Span){(uintptr_t)host, (uintptr_t)host + size_bytes};
    if (is_devices || queue_can_borrow(q)) block->buffer = buffer_shared(q, host, size_bytes);
    mirrored_count += block->is_mirrored = !block->buffer;
    return true;
}

Block *block_new(Queue *q, BlockKind kind, size_t size_bytes, void *host)
{
    Block *block = malloc(sizeof *block);
    if (!block) return NULL;
    *block = (Block){.kind = kind};
    if (kind == BLOCK_DEVICE ? place_on_device(q, block, size_bytes)
                             : place_on_host(q, block, size_bytes, host)) {
        spans_add(&blocks, &block->span);
        return block;
    }
    free(block);
    return NULL;
}

void block_free(Queue *q, Block *block)
{
    Device *d = q->device;
    void *host = pointer_to(block->span.start);
    if (block->kind != BLOCK_DEVICE) cuda_finish(q);
    buffer_free(q, block->buffer);
    if (block->kind == BLOCK_MANAGED || block->kind == BLOCK_PINNED) {
        if (d->ops->release_shared)
            d->ops->release_shared(d, host, block->kind == BLOCK_MANAGED);
        else
            free(host);
    }
    mirrored_count -= block->is_mirrored;
    spans_remove(&blocks, &block->span);
    free(block);
}

void blocks_free_all(Queue *q)
{
    while (blocks) block_free(q, (Block *)blocks);
}

/* ---- The calls ---- */

static cudaError_t allocate(void **pointer, BlockKind kind, size_t size_bytes)
{
    ENTERED;
    if (!pointer) return cuda_refuse(cudaErrorInvalidValue);
    const Block *block = size_bytes ? block_new(q, kind, size_bytes, NULL) : NULL;
    *pointer = block ? pointer_to(block->span.start) : NULL;
    return block || !size_bytes
               ? cudaSuccess
               : cuda_drop(cudaErrorMemoryAllocation, "%s cannot hold %zu more bytes",
                           q->device->ops->name, size_bytes);
}

static cudaError_t release(void *pointer, BlockKind first, BlockKind last, cudaError_t otherwise)
{
    ENTERED;
    Block *block = block_at((uintptr_t)pointer);
    if (!pointer) return cudaSuccess;
    if (!block || block->span.start != (uintptr_t)pointer || block->kind < first ||
        block->kind > last || block->is_the_runtimes)
        return cuda_refuse(otherwise);

    /* Programs that have no other call to wait count on this one. Its buffer is given up first, so
     * that launches that are still delayed need not fill it. */
    block_free(q, block);
    return cuda_finish(q);
}

cudaError_t cudaMalloc(void **pointer, size_t size)
{
    return allocate(pointer, BLOCK_DEVICE, size);
}

cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags)
{
    return allocate(pointer, BLOCK_MANAGED, size);
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags)
{
    return allocate(pointer, BLOCK_PINNED, size);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    if (!pitch) return cuda_refuse(cudaErrorInvalidValue);
    size_t size_bytes;
    *pitch = (width + ROW_ALIGN_BYTES - 1) / ROW_ALIGN_BYTES * ROW_ALIGN_BYTES;
    bool is_too_large = *pitch < width || __builtin_mul_overflow(*pitch, height, &size_bytes);
    return cudaMalloc(pointer, is_too_large ? SIZE_MAX : size_bytes);
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *pointer, struct cudaExtent extent)
{
    size_t rows;
    if (!pointer || __builtin_mul_overflow(extent.height, extent.depth, &rows))
        return cuda_refuse(cudaErrorInvalidValue);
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

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned flags)
{
    ENTERED;
    if (!pointer || !size) return cuda_refuse(cudaErrorInvalidValue);
    if (spans_overlapping(blocks, (uintptr_t)pointer, (uintptr_t)pointer + size))
        return cuda_refuse(cudaErrorHostMemoryAlreadyRegistered);
    return block_new(q, BLOCK_REGISTERED, size, pointer) ? cudaSuccess
                                                         : cuda_refuse(cudaErrorMemoryAllocation);
}

cudaError_t cudaHostUnregister(void *pointer)
{
    return release(pointer, BLOCK_REGISTERED, BLOCK_REGISTERED, cudaErrorHostMemoryNotRegistered);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *pointer)
{
    static const enum cudaMemoryType types[] = {cudaMemoryTypeDevice, cudaMemoryTypeManaged,
                                                cudaMemoryTypeHost, cudaMemoryTypeHost};
    ENTERED;
    if (!attributes) return cuda_refuse(cudaErrorInvalidValue);
    const Block *block = (Block *)spans_holding(blocks, (uintptr_t)pointer);
    *attributes = (struct cudaPointerAttributes){
        block ? types[block->kind] : cudaMemoryTypeUnregistered, block ? 0 : -2,
        block ? (void *)pointer : NULL,
        block && block->kind == BLOCK_DEVICE ? NULL : (void *)pointer};
    return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **pointer, void *host, unsigned flags)
{
    ENTERED;
    const Block *block = block_at((uintptr_t)host);
    if (!pointer || !block || block->kind == BLOCK_DEVICE)
        return cuda_refuse(cudaErrorInvalidValue);
    *pointer = host;
    return cudaSuccess;
}
