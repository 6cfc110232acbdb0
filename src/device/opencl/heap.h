/* All of a device's memory, in one OpenCL buffer that grows.
 *
 * OpenCL 1.2 has no addresses that outlive a launch. With one buffer, a device address is a base
 * plus an offset into it, and so a pointer can be stored in memory like any other number. */
#ifndef TROIKA_DEVICE_OPENCL_HEAP_H
#define TROIKA_DEVICE_OPENCL_HEAP_H

#include "device/device.h"
#include "device/opencl/api.h"

/* The base on devices with 64-bit addresses. It keeps device addresses distinct from the host's,
 * and from ordinary integers. */
#define HEAP_WIDE_BASE (UINT64_C(1) << 47)

typedef struct HeapBlock {
    DevPtr start, end;
} HeapBlock;

/* Start with the first five members set. */
typedef struct Heap {
    Arena *arena;
    cl_context context;
    cl_command_queue queue; /* the main one */
    uint64_t limit_bytes;   /* the largest buffer that the driver allows */
    DevPtr base;

    cl_mem buffer; /* NULL until the first allocation; replaced when the heap grows */
    uint64_t size_bytes;
    LIST(cl_command_queue) other_queues;
    LIST(HeapBlock) blocks; /* in use, by address */
} Heap;

bool heap_alloc(Heap *heap, size_t size_bytes, DevPtr *out, Error *err);
void heap_release(Heap *heap, DevPtr start); /* accepts 0 */
bool heap_copy(const Heap *heap, cl_command_queue queue, const Copy *copy, Error *err);

/* How many bytes of its block lie from `address` on; 0 if it is in none. */
uint64_t heap_bytes_from(const Heap *heap, DevPtr address);
void heap_close(Heap *heap);

#endif
