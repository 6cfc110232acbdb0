/* Compiles OpenCL C to a grid program; see ir/grid.h. */
#ifndef TROIKA_FRONT_OPENCL_OPENCL_H
#define TROIKA_FRONT_OPENCL_OPENCL_H

#include "front/front.h"

#include <jansson.h>

/* The text is preprocessed, with its #defines kept and include/troika/opencl/prelude.h first. The
 * caller owns the result, which is NULL on failure.
 *
 * Under the flag -c, the text may use what other files define, and the result's "offers" names what
 * they may use of it. Each flag GRID_EXPORT NAME asks for one of those, in place of the kernels. */
json_t *opencl_program(Arena *arena, const FrontInput *in, Error *err);

#endif
