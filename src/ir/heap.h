/* The device heap, behind malloc and new in device code. The runtime supplies its memory as two
 * globals, and the device library's allocator manages it.
 *
 * The bookkeeping has a buffer of its own. So the analyses can tell the allocator's atomics from
 * the program's, and a store beyond the end of a block cannot damage the bitmap. */
#ifndef TROIKA_IR_HEAP_H
#define TROIKA_IR_HEAP_H

#include <stdbool.h>

#define HEAP_MEMORY "__troika_heap"
#define HEAP_STATE "__troika_heap_state"

static inline bool heap_is_global(const char *name)
{
    return __builtin_strcmp(name, HEAP_MEMORY) == 0 || __builtin_strcmp(name, HEAP_STATE) == 0;
}

enum {
    HEAP_UNIT_BYTES = 16,
    HEAP_UNITS_IN_WORD = 32,
    HEAP_MOST_UNITS = 1 << 29 /* so that no sum of positions and lengths overflows */
};

/* All but `units` start at zero. Built programs carry the allocator, so this layout is part of the
 * interface between them and libtroika. */
typedef struct HeapState {
    unsigned units;    /* the size of the memory; a multiple of HEAP_UNITS_IN_WORD */
    unsigned used;     /* the units that are allocated */
    unsigned cursor;   /* where the next search starts, modulo the part of the heap in use */
    unsigned refusals; /* the requests that have found no room */
    unsigned taken[];  /* a bit for each unit */
} HeapState;

#endif
