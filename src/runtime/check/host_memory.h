/* Examines host memory that a faulty program names, without trusting that memory to exist. */
#ifndef TROIKA_RUNTIME_CHECK_HOST_MEMORY_H
#define TROIKA_RUNTIME_CHECK_HOST_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Copies host memory. Returns false if some of it cannot be read. */
bool host_read(void *to, const void *from, size_t size_bytes);

/* Swaps two ranges. Only bytes that differ are written, so a range may be read-only if the other
 * equals it. */
void host_swap(void *a, void *b, size_t size_bytes);

/* Whether the address is that of a variable which lives as long as the program. */
bool host_is_static(const void *address);

/* What the searches of malloc's heap have learnt so far. It starts as zeroes. */
typedef struct HeapWalk {
    bool has_looked;
    uintptr_t start, last; /* the heap's first header, and the one at which the last search ended */
} HeapWalk;

/* An upper bound on how many of the `size_bytes` at `begin` belong to one object. `base` is the
 * pointer from which the program reached them. */
size_t host_room_bytes(HeapWalk *walk, const void *base, const void *begin, size_t size_bytes);

#endif
