/* Links compiled OpenCL programs.
 *
 * An object holds the IR of its kernels only. Its other functions stay source text until a kernel
 * of another object needs them, so those that nothing calls cost nothing. */
#ifndef TROIKA_RUNTIME_PROGRAMS_OPENCL_LINK_H
#define TROIKA_RUNTIME_PROGRAMS_OPENCL_LINK_H

#include "runtime/programs/opencl_c.h"

/* A program with no kernels, to which others can be added. The caller owns it. */
json_t *opencl_link_new(void);
void opencl_link_add(json_t *program, const json_t *other);

/* Builds what the kernels need of the program's sources, and removes the sources. On failure the
 * build's log says why. A name that nothing defines is left for grid_link() to report. */
bool opencl_link_resolve(Arena *arena, OpenclBuild *build, json_t *program);

#endif
