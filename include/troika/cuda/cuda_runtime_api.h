/* CUDA's runtime calls, for C and C++; docs/cuda.md says where they differ from NVIDIA's.
 *
 * The linker knows each as troika_NAME, so that libtroika does not stand in for NVIDIA's runtime in
 * a program that has both. Built programs depend on these signatures. */
#ifndef TROIKA_CUDA_RUNTIME_API_H
#define TROIKA_CUDA_RUNTIME_API_H
#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__

#include "driver_types.h"

#ifdef __cplusplus
#define TROIKA_OR(value) = value
extern "C" {
#else
#define TROIKA_OR(value)
#endif
#pragma GCC visibility push(default)

#define TROIKA_CALL(name, ...) cudaError_t name(__VA_ARGS__) __asm__("troika_" #name)
#define TROIKA_STREAM cudaStream_t stream TROIKA_OR(0)

/* ---- Errors and the device ---- */

TROIKA_CALL(cudaGetLastError, void);
TROIKA_CALL(cudaPeekAtLastError, void);
const char *cudaGetErrorName(cudaError_t error) __asm__("troika_cudaGetErrorName");
const char *cudaGetErrorString(cudaError_t error) __asm__("troika_cudaGetErrorString");

TROIKA_CALL(cudaGetDeviceCount, int *count);
TROIKA_CALL(cudaGetDevice, int *device);
TROIKA_CALL(cudaSetDevice, int device);
TROIKA_CALL(cudaChooseDevice, int *device, const struct cudaDeviceProp *wanted);
TROIKA_CALL(cudaGetDeviceProperties, struct cudaDeviceProp *properties, int device);
TROIKA_CALL(cudaDeviceGetAttribute, int *value, enum cudaDeviceAttr attribute, int device);
TROIKA_CALL(cudaDeviceCanAccessPeer, int *can, int device, int peer);
TROIKA_CALL(cudaSetDeviceFlags, unsigned flags);
TROIKA_CALL(cudaGetDeviceFlags, unsigned *flags);
TROIKA_CALL(cudaDeviceSetLimit, enum cudaLimit limit, size_t value);
TROIKA_CALL(cudaDeviceGetLimit, size_t *value, enum cudaLimit limit);
TROIKA_CALL(cudaDriverGetVersion, int *version);
TROIKA_CALL(cudaRuntimeGetVersion, int *version);
TROIKA_CALL(cudaDeviceSynchronize, void);
TROIKA_CALL(cudaDeviceReset, void);

/* ---- Memory ---- */

TROIKA_CALL(cudaMalloc, void **pointer, size_t size);
TROIKA_CALL(cudaMallocPitch, void **pointer, size_t *pitch, size_t width, size_t height);
TROIKA_CALL(cudaMalloc3D, struct cudaPitchedPtr *pointer, struct cudaExtent extent);
TROIKA_CALL(cudaMallocManaged, void **pointer, size_t size, unsigned flags TROIKA_OR(cudaMemAttachGlobal));
TROIKA_CALL(cudaFree, void *pointer);
TROIKA_CALL(cudaHostAlloc, void **pointer, size_t size, unsigned flags);
TROIKA_CALL(cudaFreeHost, void *pointer);
TROIKA_CALL(cudaHostRegister, void *pointer, size_t size, unsigned flags);
TROIKA_CALL(cudaHostUnregister, void *pointer);
TROIKA_CALL(cudaHostGetDevicePointer, void **pointer, void *host, unsigned flags);
TROIKA_CALL(cudaPointerGetAttributes, struct cudaPointerAttributes *attributes, const void *pointer);
TROIKA_CALL(cudaMemGetInfo, size_t *free, size_t *total);

TROIKA_CALL(cudaMemcpy3DAsync, const struct cudaMemcpy3DParms *copy, TROIKA_STREAM);
TROIKA_CALL(cudaMemcpy2DAsync, void *to, size_t to_pitch, const void *from, size_t from_pitch,
            size_t width, size_t height, enum cudaMemcpyKind kind, TROIKA_STREAM);
TROIKA_CALL(cudaMemcpyAsync, void *to, const void *from, size_t size, enum cudaMemcpyKind kind, TROIKA_STREAM);
TROIKA_CALL(cudaMemset3DAsync, struct cudaPitchedPtr to, int byte, struct cudaExtent extent, TROIKA_STREAM);

TROIKA_CALL(cudaGetSymbolAddress, void **pointer, const void *symbol);
TROIKA_CALL(cudaGetSymbolSize, size_t *size, const void *symbol);
TROIKA_CALL(cudaMemcpyToSymbolAsync, const void *symbol, const void *from, size_t size,
            size_t offset TROIKA_OR(0), enum cudaMemcpyKind kind TROIKA_OR(cudaMemcpyHostToDevice), TROIKA_STREAM);
TROIKA_CALL(cudaMemcpyFromSymbolAsync, void *to, const void *symbol, size_t size,
            size_t offset TROIKA_OR(0), enum cudaMemcpyKind kind TROIKA_OR(cudaMemcpyDeviceToHost), TROIKA_STREAM);

/* ---- Streams and events ---- */

TROIKA_CALL(cudaStreamCreateWithFlags, cudaStream_t *stream, unsigned flags);
TROIKA_CALL(cudaStreamGetFlags, cudaStream_t stream, unsigned *flags);
TROIKA_CALL(cudaStreamDestroy, cudaStream_t stream);
TROIKA_CALL(cudaStreamSynchronize, cudaStream_t stream);
TROIKA_CALL(cudaStreamWaitEvent, cudaStream_t stream, cudaEvent_t event, unsigned flags TROIKA_OR(0));
TROIKA_CALL(cudaStreamAddCallback, cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned flags);
TROIKA_CALL(cudaLaunchHostFunc, cudaStream_t stream, cudaHostFn_t function, void *data);
TROIKA_CALL(cudaEventCreateWithFlags, cudaEvent_t *event, unsigned flags);
TROIKA_CALL(cudaEventDestroy, cudaEvent_t event);
TROIKA_CALL(cudaEventRecord, cudaEvent_t event, TROIKA_STREAM);
TROIKA_CALL(cudaEventSynchronize, cudaEvent_t event);
TROIKA_CALL(cudaEventElapsedTime, float *milliseconds, cudaEvent_t start, cudaEvent_t end);

/* ---- Kernels ---- */

TROIKA_CALL(cudaLaunchKernel, const void *kernel, dim3 grid, dim3 block, void **arguments,
            size_t shared_bytes TROIKA_OR(0), TROIKA_STREAM);
TROIKA_CALL(cudaFuncGetAttributes, struct cudaFuncAttributes *attributes, const void *kernel);
TROIKA_CALL(cudaFuncSetAttribute, const void *kernel, enum cudaFuncAttribute attribute, int value);
TROIKA_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, int *blocks, const void *kernel, int threads,
            size_t shared_bytes);

/* ---- Textures ---- */

TROIKA_CALL(cudaMallocArray, cudaArray_t *array, const struct cudaChannelFormatDesc *format, size_t width,
            size_t height TROIKA_OR(0), unsigned flags TROIKA_OR(0));
TROIKA_CALL(cudaFreeArray, cudaArray_t array);
TROIKA_CALL(cudaGetChannelDesc, struct cudaChannelFormatDesc *format, cudaArray_const_t array);
TROIKA_CALL(cudaMemcpy2DToArray, cudaArray_t to, size_t x_bytes, size_t y, const void *from, size_t pitch,
            size_t width, size_t height, enum cudaMemcpyKind kind);
TROIKA_CALL(cudaMemcpy2DFromArray, void *to, size_t pitch, cudaArray_const_t from, size_t x_bytes, size_t y,
            size_t width, size_t height, enum cudaMemcpyKind kind);
TROIKA_CALL(cudaMemcpyToArray, cudaArray_t to, size_t x_bytes, size_t y, const void *from, size_t size,
            enum cudaMemcpyKind kind);
TROIKA_CALL(cudaMemcpyFromArray, void *to, cudaArray_const_t from, size_t x_bytes, size_t y, size_t size,
            enum cudaMemcpyKind kind);
TROIKA_CALL(cudaCreateTextureObject, cudaTextureObject_t *texture, const struct cudaResourceDesc *resource,
            const struct cudaTextureDesc *reading, const void *view);
TROIKA_CALL(cudaDestroyTextureObject, cudaTextureObject_t texture);

/* ---- What the host code that `troika cc` writes calls ---- */

enum { TROIKA_CUDA_ABI_VERSION = 1 };

/* The host's stand-in for a kernel, and a variable in it that is the runtime's to set. Either is
 * NULL if the host compiler has left it out, or has another name for it. */
typedef struct TroikaCudaKernel {
    const void *function;
    void **tag;
    int index;    /* in the program */
    int is_guess; /* the name may also be that of another file's kernel */
} TroikaCudaKernel;

typedef struct TroikaCudaSymbol {
    const char *symbol, *name, *layout; /* as in a TroikaGlobal */
    void *address;                      /* of the host's variable, which holds its first value */
    size_t size_bytes;
    int is_managed;
} TroikaCudaSymbol;

typedef struct TroikaCudaFile {
    int abi_version;
    const char *program; /* JSON, as for OpenCL */
    int kernel_count;
    const TroikaCudaKernel *kernels;
    int symbol_count;
    const TroikaCudaSymbol *symbols;
} TroikaCudaFile;

void troika_cuda_register(const TroikaCudaFile *file);
void troika_cuda_unregister(const TroikaCudaFile *file);

/* k<<<...>>>(...) is the first, which returns 0, and then a call of the stand-in, which calls the
 * second. An argument that the kernel gives no name is NULL. */
int troika_cuda_configure(dim3 grid, dim3 block, size_t shared_bytes TROIKA_OR(0), TROIKA_STREAM);
void troika_cuda_launch(void **tag, const char *name, const void *const *arguments, int count);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#include "runtime_aliases.h"

#endif
