/* printf and traps on the opencl device, as records that kernels write to the heap and the host
 * reads back. OpenCL's own printf takes only literal strings and loses output silently, and OpenCL
 * gives a kernel no way to fail. */
#ifndef TROIKA_DEVICE_OPENCL_LOG_H
#define TROIKA_DEVICE_OPENCL_LOG_H

#include "device/opencl/heap.h"
#include "ir/build.h"

typedef struct Log {
    DevPtr address; /* 0 until it is opened */
    uint32_t capacity_words;
} Log;

/* Makes sure that the log has at least that much room. A smaller log is replaced by an empty
 * one. */
bool log_open(Heap *heap, Log *log, size_t size_bytes, Error *err);

/* Waits for the queue, prints what the log holds and empties it. Fails if a kernel has trapped. */
bool log_drain(Heap *heap, Log log, IrNodes messages, Error *err);

#endif
