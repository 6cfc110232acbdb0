/* CUDA's keywords. In a .cu file those that `troika cc` acts on stay in the preprocessed text. */
#ifndef TROIKA_CUDA_HOST_DEFINES_H
#define TROIKA_CUDA_HOST_DEFINES_H

#ifdef __CUDACC__
#define __global__ __global__
#define __device__ __device__
#define __host__ __host__
#define __shared__ __shared__
#define __constant__ __constant__
#define __managed__ __managed__
#else
#define __global__
#define __device__
#define __host__
#define __shared__
#define __constant__
#define __managed__
#endif

#define __forceinline__ __inline__
#define __launch_bounds__(...)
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
