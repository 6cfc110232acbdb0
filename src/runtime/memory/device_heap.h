/* A queue's device heap (see ir/heap.h). It is allocated when a kernel first needs it. */
#ifndef TROIKA_RUNTIME_MEMORY_DEVICE_HEAP_H
#define TROIKA_RUNTIME_MEMORY_DEVICE_HEAP_H

#include "ir/heap.h"
#include "runtime/queue.h"

/* The sizes where neither the program nor the user has chosen one. CUDA's is NVIDIA's own. */
enum { HEAP_USUAL_CUDA_BYTES = 8 << 20, HEAP_USUAL_OPENMP_BYTES = 64 << 20 };

/* Sets *arg to one of the heap's two globals. */
bool device_heap_argument(Queue *q, const char *name, size_t usual_bytes, IrArg *arg, Error *err);

/* The size that the heap has, or will get. */
size_t device_heap_size_bytes(const Queue *q, size_t usual_bytes);

/* Fails if that is too large, or if the heap exists already with another size. */
bool device_heap_set_size(Queue *q, size_t size_bytes, Error *err);

/* Frees the heap with all its blocks, and forgets its size. No launch may be under way. */
void device_heap_release(Queue *q);

#endif
