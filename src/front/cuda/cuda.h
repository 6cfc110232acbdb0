/* Compiles CUDA to plain C++ that carries its kernels as a grid program; see ir/grid.h. */
#ifndef TROIKA_FRONT_CUDA_CUDA_H
#define TROIKA_FRONT_CUDA_CUDA_H

#include "front/front.h"

/* Among a FrontInput's flags, these two stand for nvcc's --use_fast_math and -rdc. */
#define CUDA_FAST_MATH "-D__USE_FAST_MATH__"
#define CUDA_RELOCATABLE "-D__CUDACC_RDC__"

/* The caller preprocesses the file twice, with include/troika/cuda/cuda_runtime.h first: `in` has
 * the text with __CUDA_ARCH__ defined, and `host_text` without. Returns the rewritten host text, or
 * NULL. */
const char *cuda_compile(Arena *arena, const FrontInput *in, const char *host_text, Error *err);

/* False, with an error at `place`, if the header belongs to a library that needs NVIDIA's compiler
 * or runtime. */
bool cuda_accepts_header(const char *path, Place place, Error *err);

/* The same for the header that gcc's or clang's preprocessor says it cannot find. */
bool cuda_accepts_missing_header(Arena *arena, const char *messages, Error *err);

#endif
