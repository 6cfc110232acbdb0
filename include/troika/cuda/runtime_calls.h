/* The runtime's calls, for C and C++. */

#ifdef __cplusplus
#define TROIKA_OR(value) = value
extern "C" {
#else
#define TROIKA_OR(value)
#endif

#define TROIKA_CALL(name, ...) cudaError_t name(__VA_ARGS__) TROIKA_LINKED(name)
#define TROIKA_STREAM cudaStream_t stream TROIKA_OR(0)

/* ---- Errors and the device ---- */

TROIKA_CALL(cudaGetLastError, void);
TROIKA_CALL(cudaPeekAtLastError, void);
const char *cudaGetErrorName(cudaError_t error) TROIKA_LINKED(cudaGetErrorName);
const char *cudaGetErrorString(cudaError_t error) TROIKA_LINKED(cudaGetErrorString);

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

#ifdef __cplusplus
}
#endif
