/* Preprocessed OpenCL C, prepared for clang. What clang would not understand is recorded here and
 * removed from the text. */
#ifndef TROIKA_FRONT_OPENCL_SOURCE_H
#define TROIKA_FRONT_OPENCL_SOURCE_H

#include "base/arena.h"

#include <stdbool.h>

typedef struct OpenclSource {
    const char *text;
    bool forbids_contraction;
} OpenclSource;

OpenclSource opencl_read_source(Arena *arena, const char *text);

#endif
