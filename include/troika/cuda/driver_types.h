/* The types and constants of CUDA's runtime calls, with CUDA's numbers. */
#ifndef TROIKA_CUDA_DRIVER_TYPES_H
#define TROIKA_CUDA_DRIVER_TYPES_H

#include "vector_types.h"

#include <stddef.h>

#define TROIKA_CUDA_ERRORS(X) \
    X(cudaSuccess, 0, "no error") \
    X(cudaErrorInvalidValue, 1, "invalid argument") \
    X(cudaErrorMemoryAllocation, 2, "out of memory") \
    X(cudaErrorInitializationError, 3, "initialization error") \
    X(cudaErrorCudartUnloading, 4, "driver shutting down") \
    X(cudaErrorProfilerDisabled, 5, "the profiler is disabled") \
    X(cudaErrorProfilerNotInitialized, 6, "the profiler is not initialized") \
    X(cudaErrorProfilerAlreadyStarted, 7, "the profiler has started already") \
    X(cudaErrorProfilerAlreadyStopped, 8, "the profiler has stopped already") \
    X(cudaErrorInvalidConfiguration, 9, "invalid configuration argument") \
    X(cudaErrorInvalidPitchValue, 12, "invalid pitch argument") \
    X(cudaErrorInvalidSymbol, 13, "invalid device symbol") \
    X(cudaErrorInvalidHostPointer, 16, "invalid host pointer") \
    X(cudaErrorInvalidDevicePointer, 17, "invalid device pointer") \
    X(cudaErrorInvalidTexture, 18, "invalid texture reference") \
    X(cudaErrorInvalidTextureBinding, 19, "the texture is not bound to a pointer") \
    X(cudaErrorInvalidChannelDescriptor, 20, "invalid channel descriptor") \
    X(cudaErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy") \
    X(cudaErrorAddressOfConstant, 22, "invalid address of a constant") \
    X(cudaErrorTextureFetchFailed, 23, "a texture could not be read") \
    X(cudaErrorTextureNotBound, 24, "the texture is not bound") \
    X(cudaErrorSynchronizationError, 25, "incorrect use of __syncthreads") \
    X(cudaErrorInvalidFilterSetting, 26, "linear filtering not supported for non-float type") \
    X(cudaErrorInvalidNormSetting, 27, "read as normalized float not supported for this type") \
    X(cudaErrorMixedDeviceExecution, 28, "device and emulation are mixed") \
    X(cudaErrorNotYetImplemented, 31, "not yet implemented") \
    X(cudaErrorMemoryValueTooLarge, 32, "the value is too large for a 32-bit device") \
    X(cudaErrorInsufficientDriver, 35, "the driver is older than the runtime") \
    X(cudaErrorInvalidSurface, 37, "invalid surface reference") \
    X(cudaErrorDuplicateVariableName, 43, "two variables have one name") \
    X(cudaErrorDuplicateTextureName, 44, "two textures have one name") \
    X(cudaErrorDuplicateSurfaceName, 45, "two surfaces have one name") \
    X(cudaErrorDevicesUnavailable, 46, "the device is busy or unavailable") \
    X(cudaErrorIncompatibleDriverContext, 49, "incompatible driver context") \
    X(cudaErrorMissingConfiguration, 52, "__global__ function call is not configured") \
    X(cudaErrorPriorLaunchFailure, 53, "an earlier launch failed") \
    X(cudaErrorInvalidDeviceFunction, 98, "invalid device function") \
    X(cudaErrorNoDevice, 100, "no CUDA-capable device is detected") \
    X(cudaErrorInvalidDevice, 101, "invalid device ordinal") \
    X(cudaErrorStartupFailure, 127, "the runtime could not start") \
    X(cudaErrorInvalidKernelImage, 200, "invalid kernel image") \
    X(cudaErrorMapBufferObjectFailed, 205, "a buffer object could not be mapped") \
    X(cudaErrorUnmapBufferObjectFailed, 206, "a buffer object could not be unmapped") \
    X(cudaErrorNoKernelImageForDevice, 209, "no kernel image is available for this device") \
    X(cudaErrorECCUncorrectable, 214, "uncorrectable ECC error") \
    X(cudaErrorUnsupportedLimit, 215, "limit is not supported on this architecture") \
    X(cudaErrorDeviceAlreadyInUse, 216, "the device is in use by another thread") \
    X(cudaErrorSharedObjectSymbolNotFound, 302, "a shared object lacks a symbol") \
    X(cudaErrorSharedObjectInitFailed, 303, "a shared object could not be initialized") \
    X(cudaErrorInvalidResourceHandle, 400, "invalid resource handle") \
    X(cudaErrorNotReady, 600, "device not ready") \
    X(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered") \
    X(cudaErrorLaunchOutOfResources, 701, "too many resources requested for launch") \
    X(cudaErrorLaunchTimeout, 702, "the launch timed out and was terminated") \
    X(cudaErrorPeerAccessAlreadyEnabled, 704, "peer access is already enabled") \
    X(cudaErrorPeerAccessNotEnabled, 705, "peer access is not enabled") \
    X(cudaErrorSetOnActiveProcess, 708, "cannot be set while the device is active") \
    X(cudaErrorAssert, 710, "device-side assert triggered") \
    X(cudaErrorTooManyPeers, 711, "too many peers") \
    X(cudaErrorHostMemoryAlreadyRegistered, 712, "this memory range is already mapped") \
    X(cudaErrorHostMemoryNotRegistered, 713, "this pointer is to no registered memory") \
    X(cudaErrorMisalignedAddress, 716, "misaligned address") \
    X(cudaErrorLaunchFailure, 719, "unspecified launch failure") \
    X(cudaErrorNotSupported, 801, "operation not supported") \
    X(cudaErrorUnknown, 999, "unknown error") \
    X(cudaErrorApiFailureBase, 10000, "unknown error of the driver")

#define TROIKA_ENUMERATOR(name, number, text) name = number,
typedef enum cudaError { TROIKA_CUDA_ERRORS(TROIKA_ENUMERATOR) } cudaError_t;

/* ---- Memory ---- */

enum cudaMemcpyKind {
    cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault
};
enum cudaMemoryType {
    cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice, cudaMemoryTypeManaged
};
enum cudaMemoryAdvise {
    cudaMemAdviseSetReadMostly = 1, cudaMemAdviseUnsetReadMostly, cudaMemAdviseSetPreferredLocation,
    cudaMemAdviseUnsetPreferredLocation, cudaMemAdviseSetAccessedBy, cudaMemAdviseUnsetAccessedBy
};

#define cudaHostAllocDefault 0
#define cudaHostAllocPortable 1
#define cudaHostAllocMapped 2
#define cudaHostAllocWriteCombined 4
#define cudaHostRegisterDefault 0
#define cudaHostRegisterPortable 1
#define cudaHostRegisterMapped 2
#define cudaHostRegisterReadOnly 8
#define cudaMemAttachGlobal 1
#define cudaMemAttachHost 2
#define cudaMemAttachSingle 4
#define cudaCpuDeviceId (-1)

struct cudaPointerAttributes {
    enum cudaMemoryType type;
    int device;
    void *devicePointer, *hostPointer;
};
struct cudaPitchedPtr { void *ptr; size_t pitch, xsize, ysize; };
struct cudaExtent { size_t width, height, depth; };
struct cudaPos { size_t x, y, z; };

typedef struct cudaArray *cudaArray_t;
typedef const struct cudaArray *cudaArray_const_t;

struct cudaMemcpy3DParms {
    cudaArray_t srcArray;
    struct cudaPos srcPos;
    struct cudaPitchedPtr srcPtr;
    cudaArray_t dstArray;
    struct cudaPos dstPos;
    struct cudaPitchedPtr dstPtr;
    struct cudaExtent extent;
    enum cudaMemcpyKind kind;
};

/* ---- Streams and events ---- */

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef void (*cudaHostFn_t)(void *data);
typedef void (*cudaStreamCallback_t)(cudaStream_t stream, cudaError_t status, void *data);

#define cudaStreamDefault 0
#define cudaStreamNonBlocking 1
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)
#define cudaEventDefault 0
#define cudaEventBlockingSync 1
#define cudaEventDisableTiming 2

/* ---- Devices and kernels ---- */

#define cudaDeviceScheduleAuto 0
#define cudaDeviceScheduleSpin 1
#define cudaDeviceScheduleYield 2
#define cudaDeviceScheduleBlockingSync 4
#define cudaDeviceBlockingSync 4
#define cudaDeviceMapHost 8
#define cudaDeviceLmemResizeToMax 16

enum cudaComputeMode {
    cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited,
    cudaComputeModeExclusiveProcess
};
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaFuncCache {
    cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual
};
enum cudaSharedMemConfig {
    cudaSharedMemBankSizeDefault, cudaSharedMemBankSizeFourByte, cudaSharedMemBankSizeEightByte
};
enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize = 8, cudaFuncAttributePreferredSharedMemoryCarveout
};

struct cudaFuncAttributes {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, maxDynamicSharedSizeBytes;
};

/* Built programs hold this layout. */
struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem, totalConstMem, memPitch, textureAlignment, texturePitchAlignment;
    size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
    int major, minor, warpSize, multiProcessorCount, regsPerBlock, regsPerMultiprocessor;
    int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
    int maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
    int maxTexture1D, maxTexture1DLinear, maxTexture2D[2], maxTexture3D[3];
    int clockRate, memoryClockRate, memoryBusWidth, l2CacheSize;
    int deviceOverlap, asyncEngineCount, concurrentKernels, kernelExecTimeoutEnabled, integrated;
    int canMapHostMemory, unifiedAddressing, managedMemory, concurrentManagedAccess;
    int pageableMemoryAccess, cooperativeLaunch, streamPrioritiesSupported, computeMode, ECCEnabled;
    int tccDriver, isMultiGpuBoard, pciBusID, pciDeviceID, pciDomainID;
};

/* Each attribute, with its number and the property that answers it. */
#define TROIKA_CUDA_ATTRIBUTES(X) \
    X(cudaDevAttrMaxThreadsPerBlock, 1, maxThreadsPerBlock) \
    X(cudaDevAttrMaxBlockDimX, 2, maxThreadsDim[0]) \
    X(cudaDevAttrMaxBlockDimY, 3, maxThreadsDim[1]) \
    X(cudaDevAttrMaxBlockDimZ, 4, maxThreadsDim[2]) \
    X(cudaDevAttrMaxGridDimX, 5, maxGridSize[0]) \
    X(cudaDevAttrMaxGridDimY, 6, maxGridSize[1]) \
    X(cudaDevAttrMaxGridDimZ, 7, maxGridSize[2]) \
    X(cudaDevAttrMaxSharedMemoryPerBlock, 8, sharedMemPerBlock) \
    X(cudaDevAttrTotalConstantMemory, 9, totalConstMem) \
    X(cudaDevAttrWarpSize, 10, warpSize) \
    X(cudaDevAttrMaxPitch, 11, memPitch) \
    X(cudaDevAttrMaxRegistersPerBlock, 12, regsPerBlock) \
    X(cudaDevAttrClockRate, 13, clockRate) \
    X(cudaDevAttrTextureAlignment, 14, textureAlignment) \
    X(cudaDevAttrGpuOverlap, 15, deviceOverlap) \
    X(cudaDevAttrMultiProcessorCount, 16, multiProcessorCount) \
    X(cudaDevAttrKernelExecTimeout, 17, kernelExecTimeoutEnabled) \
    X(cudaDevAttrIntegrated, 18, integrated) \
    X(cudaDevAttrCanMapHostMemory, 19, canMapHostMemory) \
    X(cudaDevAttrComputeMode, 20, computeMode) \
    X(cudaDevAttrConcurrentKernels, 31, concurrentKernels) \
    X(cudaDevAttrEccEnabled, 32, ECCEnabled) \
    X(cudaDevAttrPciBusId, 33, pciBusID) \
    X(cudaDevAttrPciDeviceId, 34, pciDeviceID) \
    X(cudaDevAttrMemoryClockRate, 36, memoryClockRate) \
    X(cudaDevAttrGlobalMemoryBusWidth, 37, memoryBusWidth) \
    X(cudaDevAttrL2CacheSize, 38, l2CacheSize) \
    X(cudaDevAttrMaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor) \
    X(cudaDevAttrAsyncEngineCount, 40, asyncEngineCount) \
    X(cudaDevAttrUnifiedAddressing, 41, unifiedAddressing) \
    X(cudaDevAttrComputeCapabilityMajor, 75, major) \
    X(cudaDevAttrComputeCapabilityMinor, 76, minor) \
    X(cudaDevAttrMaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor) \
    X(cudaDevAttrMaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor) \
    X(cudaDevAttrManagedMemory, 83, managedMemory) \
    X(cudaDevAttrPageableMemoryAccess, 88, pageableMemoryAccess) \
    X(cudaDevAttrConcurrentManagedAccess, 89, concurrentManagedAccess) \
    X(cudaDevAttrCooperativeLaunch, 95, cooperativeLaunch) \
    X(cudaDevAttrMaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin) \
    X(cudaDevAttrMaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor)

enum cudaDeviceAttr { TROIKA_CUDA_ATTRIBUTES(TROIKA_ENUMERATOR) };

/* ---- Textures ---- */

enum cudaChannelFormatKind {
    cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned, cudaChannelFormatKindFloat,
    cudaChannelFormatKindNone
};
enum cudaResourceType {
    cudaResourceTypeArray, cudaResourceTypeMipmappedArray, cudaResourceTypeLinear, cudaResourceTypePitch2D
};
enum cudaTextureAddressMode {
    cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder
};
enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };

#define cudaArrayDefault 0
#define cudaArraySurfaceLoadStore 2
#define cudaArrayTextureGather 8
#define cudaTextureType1D 1
#define cudaTextureType2D 2

struct cudaChannelFormatDesc {
    int x, y, z, w;
    enum cudaChannelFormatKind f;
};

struct cudaResourceDesc {
    enum cudaResourceType resType;
    union {
        struct { cudaArray_t array; } array;
        struct { void *devPtr; struct cudaChannelFormatDesc desc; size_t sizeInBytes; } linear;
        struct { void *devPtr; struct cudaChannelFormatDesc desc; size_t width, height, pitchInBytes; } pitch2D;
    } res;
};

struct cudaTextureDesc {
    enum cudaTextureAddressMode addressMode[3];
    enum cudaTextureFilterMode filterMode;
    enum cudaTextureReadMode readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords;
    unsigned maxAnisotropy;
};

/* A texture object is the device's address of this, which the texture functions read. */
typedef const struct TroikaTexture {
    const unsigned char *data;
    long row_bytes;
    int size[2], address_mode[2];
    int channels, channel_bytes, kind;
    int is_filtered, has_unit_coordinates, has_unit_values;
    float border[4];
} *cudaTextureObject_t;

#endif
