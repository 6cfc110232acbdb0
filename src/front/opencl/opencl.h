/* Compiles OpenCL C to a grid program; see ir/grid.h. */
#ifndef TROIKA_FRONT_OPENCL_OPENCL_H
#define TROIKA_FRONT_OPENCL_OPENCL_H

#include "front/front.h"

#include <jansson.h>

/* The text is preprocessed, with its #defines kept and include/troika/opencl/prelude.h first. The
 * caller owns the result, which is NULL on failure. */
json_t *opencl_program(Arena *arena, const FrontInput *in, Error *err);

#endif
