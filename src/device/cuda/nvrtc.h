/* NVIDIA's run-time compiler, which needs no GPU. */
#ifndef TROIKA_DEVICE_CUDA_NVRTC_H
#define TROIKA_DEVICE_CUDA_NVRTC_H

#include "ir/ir.h"

typedef struct Nvrtc Nvrtc;

/* NULL if it is not installed. It lives in the arena, and the library stays loaded. */
Nvrtc *nvrtc_open(Arena *arena, Error *err);

/* Whether the cache holds any code from NVRTC, so that a machine without NVRTC may still run. */
bool nvrtc_has_cached_code(Arena *arena);

/* Code that the driver can load on a GPU of this capability (90 for an H100), or NULL. *built says
 * whether it had to be compiled. If `nvrtc` is NULL, only the cache is asked. */
const char *nvrtc_compile(Arena *arena, const Nvrtc *nvrtc, const IrModule *module, int capability,
                          bool *built, Error *err);

#endif
