/* CUDA's keywords. In a .cu file those that `troika cc` acts on stay in the preprocessed text. */
#ifndef TROIKA_CUDA_HOST_DEFINES_H
#define TROIKA_CUDA_HOST_DEFINES_H

#if defined __CUDACC__ && defined TROIKA_TRANSLATING
#define __global__ __attribute__((annotate("global")))
#define __device__ __attribute__((annotate("device")))
#define __host__ __attribute__((annotate("host")))
#define __shared__ __attribute__((annotate("shared")))
#define __constant__ __attribute__((annotate("constant")))
#define __managed__ __attribute__((annotate("managed")))
#define __noinline__
#define __launch_bounds__(...)
#elif defined __CUDACC__
#define __global__ __global__
#define __device__ __device__
#define __host__ __host__
#define __shared__ __shared__
#define __constant__ __constant__
#define __managed__ __managed__
#define __launch_bounds__(...) __launch_bounds__(__VA_ARGS__)
#else
#define __global__
#define __device__
#define __host__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#endif

#define __forceinline__ __inline__
#define __maxnreg__(count)
#define __grid_constant__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define CUDART_CB
#define CUDARTAPI

/* What the runtime offers is that of CUDA 11.8, the last with texture references. */
#define CUDART_VERSION 11080
#define CUDA_VERSION CUDART_VERSION

#endif
