/* Rectangular copies and fills of up to three dimensions, as OpenCL and CUDA have them. `region`
 * has three numbers: the bytes in a row, the rows in a slice, and the slices. */
#ifndef TROIKA_RUNTIME_MEMORY_ROWS_H
#define TROIKA_RUNTIME_MEMORY_ROWS_H

#include "runtime/queue.h"

typedef struct Rows {
    uint64_t start;
    size_t row_bytes, slice_bytes; /* the pitches: from the start of one to that of the next */
    bool is_on_host;
} Rows;

bool rows_copy(Queue *q, Rows to, Rows from, const size_t *region, Error *err);

/* A row must hold a whole number of patterns. */
bool rows_fill(Queue *q, Rows to, const size_t *region, const void *pattern, size_t pattern_bytes,
               Error *err);

#endif
