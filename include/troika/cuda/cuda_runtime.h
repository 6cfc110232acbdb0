/* CUDA's runtime, with its overloads for C++. `troika cc` includes it ahead of each .cu file. */
#ifndef TROIKA_CUDA_RUNTIME_H
#define TROIKA_CUDA_RUNTIME_H
#pragma GCC system_header

#include "cuda_runtime_api.h"

#ifdef __cplusplus
extern "C++" {

#include "runtime_overloads.h"

TROIKA_TYPED cudaLaunchKernel(T *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes = 0, TROIKA_STREAM)
{
    return cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared_bytes, stream);
}

#ifdef __CUDACC__
/* Of the arguments of __launch_bounds__; the others only guide the use of registers. */
constexpr long __troika_most_threads(long threads, long = 0, long = 0) { return threads; }

#include "device/threads.h"
#include "texture_references.h"

#include "device/atomics.h"
#include "device/bits.h"
#include "device/math.h"
#include "device/packed.h"
#include "device/textures.h"
#endif

} /* extern "C++" */
#endif
#endif
