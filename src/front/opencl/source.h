/* Preprocessed OpenCL C, made fit for clang: what it does not know is noted, and blanked. */
#ifndef TROIKA_FRONT_OPENCL_SOURCE_H
#define TROIKA_FRONT_OPENCL_SOURCE_H

#include "front/front.h"
#include "front/syntax/hints.h"

typedef struct OpenclSource {
    const char *text;
    LoopHints hints;
    bool forbids_contraction;
} OpenclSource;

OpenclSource opencl_read_source(Arena *arena, const FrontInput *in);

#endif
