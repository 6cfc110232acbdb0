/* A first-fit allocator over a sorted list of blocks. The main queue is in order, so a freed block
 * can be reused at once: the work that still uses it runs before the work that uses it next. */
#include "device/opencl/heap.h"

#include <inttypes.h>
#include <string.h>

enum { FIRST_OFFSET = 4096, FIRST_SIZE_BYTES = 1 << 20 };

static bool grow(Heap *heap, uint64_t needed_bytes, Error *err)
{
    uint64_t size_bytes = heap->size_bytes ? heap->size_bytes : FIRST_SIZE_BYTES;
    while (size_bytes < needed_bytes) size_bytes *= 2;
    if (size_bytes > heap->limit_bytes) size_bytes = heap->limit_bytes;

    /* The main queue copies the contents to the new buffer, so the other queues must be idle until
     * that is done. */
    LIST_FOR (other, heap->other_queues) opencl.Finish(*other);
    cl_int status;
    cl_mem grown = opencl.CreateBuffer(heap->context, CL_MEM_READ_WRITE, size_bytes, NULL, &status);
    if (status == CL_SUCCESS && heap->blocks.count)
        status = opencl.EnqueueCopyBuffer(heap->queue, heap->buffer, grown, 0, 0,
                                          heap->blocks.at[heap->blocks.count - 1].end - heap->base,
                                          0, NULL, NULL);
    if (status == CL_SUCCESS && heap->other_queues.count) status = opencl.Finish(heap->queue);
    if (status != CL_SUCCESS) {
        if (grown) opencl.ReleaseMemObject(grown);
        return opencl_check(status, "allocating memory", err);
    }
    heap_close(heap);
    heap->buffer = grown;
    heap->size_bytes = size_bytes;
    return true;
}

bool heap_alloc(Heap *heap, size_t size_bytes, DevPtr *out, Error *err)
{
    uint64_t rounded_bytes = (size_bytes / DEV_ALIGN_BYTES + 1) * DEV_ALIGN_BYTES;
    DevPtr start = heap->base + FIRST_OFFSET;
    int at = 0;
    for (; at < heap->blocks.count && heap->blocks.at[at].start - start < rounded_bytes; at++)
        start = heap->blocks.at[at].end;
    uint64_t needed_bytes = start - heap->base + rounded_bytes;
    if (size_bytes > heap->limit_bytes || needed_bytes > heap->limit_bytes)
        return error_coded(err, ERROR_DEVICE_MEMORY,
                           "the OpenCL device has no room for %zu more bytes: all data must fit "
                           "in its largest buffer, of %" PRIu64 " bytes; map less at once",
                           size_bytes, heap->limit_bytes);
    if (needed_bytes > heap->size_bytes && !grow(heap, needed_bytes, err)) return false;

    LIST_PUSH(heap->arena, heap->blocks, {0});
    HeapBlock *block = &heap->blocks.at[at];
    memmove(block + 1, block, (size_t)(heap->blocks.count - 1 - at) * sizeof *block);
    *block = (HeapBlock){start, start + rounded_bytes};
    *out = start;
    return true;
}

static HeapBlock *block_around(const Heap *heap, DevPtr address)
{
    LIST_FOR (block, heap->blocks)
        if (address >= block->start && address < block->end) return block;
    return NULL;
}

void heap_release(Heap *heap, DevPtr start)
{
    HeapBlock *block = block_around(heap, start);
    if (!block) return;
    heap->blocks.count--;
    memmove(block, block + 1,
            (size_t)(heap->blocks.at + heap->blocks.count - block) * sizeof *block);
}

uint64_t heap_bytes_from(const Heap *heap, DevPtr address)
{
    const HeapBlock *block = block_around(heap, address);
    return block ? block->end - address : 0;
}

bool heap_copy(const Heap *heap, cl_command_queue queue, const Copy *copy, Error *err)
{
    uint64_t offset = copy->dev - heap->base;
    cl_int status;
    if (copy->kind == COPY_IN)
        status = opencl.EnqueueWriteBuffer(queue, heap->buffer, CL_TRUE, offset, copy->size_bytes,
                                           copy->host, 0, NULL, NULL);
    else if (copy->kind == COPY_OUT)
        status = opencl.EnqueueReadBuffer(queue, heap->buffer, CL_TRUE, offset, copy->size_bytes,
                                          copy->host, 0, NULL, NULL);
    else
        status =
            opencl.EnqueueCopyBuffer(queue, heap->buffer, heap->buffer, copy->source - heap->base,
                                     offset, copy->size_bytes, 0, NULL, NULL);
    return opencl_check(status, "copying", err);
}

void heap_close(Heap *heap)
{
    if (heap->buffer) opencl.ReleaseMemObject(heap->buffer);
    heap->buffer = NULL;
}
