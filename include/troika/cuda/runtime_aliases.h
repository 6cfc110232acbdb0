/* The runtime calls that are cases of others. All work goes into one queue and a copy is complete
 * when it returns, so a stream adds nothing to a call; and hints about caches need no answer. */
#pragma GCC system_header

#define TROIKA_ALIAS static __inline__ cudaError_t
#define TROIKA_KIND enum cudaMemcpyKind

TROIKA_ALIAS cudaThreadSynchronize(void) { return cudaDeviceSynchronize(); }
TROIKA_ALIAS cudaThreadExit(void) { return cudaDeviceReset(); }
TROIKA_ALIAS cudaDeviceSetCacheConfig(enum cudaFuncCache preferred) { return cudaSuccess; }
TROIKA_ALIAS cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig banks) { return cudaSuccess; }
TROIKA_ALIAS cudaProfilerStart(void) { return cudaSuccess; }
TROIKA_ALIAS cudaProfilerStop(void) { return cudaSuccess; }
TROIKA_ALIAS cudaFuncSetCacheConfig(const void *kernel, enum cudaFuncCache preferred)
{
    struct cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, kernel);
}

TROIKA_ALIAS cudaMallocHost(void **pointer, size_t size) { return cudaHostAlloc(pointer, size, 0); }
TROIKA_ALIAS cudaMallocAsync(void **pointer, size_t size, cudaStream_t stream) { return cudaMalloc(pointer, size); }
TROIKA_ALIAS cudaFreeAsync(void *pointer, cudaStream_t stream) { return cudaFree(pointer); }
TROIKA_ALIAS cudaMemPrefetchAsync(const void *pointer, size_t size, int device, TROIKA_STREAM) { return cudaSuccess; }
TROIKA_ALIAS cudaMemAdvise(const void *pointer, size_t size, enum cudaMemoryAdvise advice, int device) { return cudaSuccess; }
TROIKA_ALIAS cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t size TROIKA_OR(0),
                                      unsigned flags TROIKA_OR(cudaMemAttachSingle)) { return cudaSuccess; }

static __inline__ struct cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth)
{
    struct cudaExtent made = {width, height, depth};
    return made;
}
static __inline__ struct cudaPos make_cudaPos(size_t x, size_t y, size_t z)
{
    struct cudaPos made = {x, y, z};
    return made;
}
static __inline__ struct cudaPitchedPtr make_cudaPitchedPtr(void *pointer, size_t pitch, size_t width, size_t height)
{
    struct cudaPitchedPtr made = {pointer, pitch, width, height};
    return made;
}
static __inline__ struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                                     enum cudaChannelFormatKind kind)
{
    struct cudaChannelFormatDesc made = {x, y, z, w, kind};
    return made;
}

TROIKA_ALIAS cudaMemcpy(void *to, const void *from, size_t size, TROIKA_KIND kind)
{
    return cudaMemcpyAsync(to, from, size, kind, 0);
}
TROIKA_ALIAS cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                          size_t height, TROIKA_KIND kind)
{
    return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, 0);
}
TROIKA_ALIAS cudaMemcpy3D(const struct cudaMemcpy3DParms *copy) { return cudaMemcpy3DAsync(copy, 0); }
TROIKA_ALIAS cudaMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset TROIKA_OR(0),
                                TROIKA_KIND kind TROIKA_OR(cudaMemcpyHostToDevice))
{
    return cudaMemcpyToSymbolAsync(symbol, from, size, offset, kind, 0);
}
TROIKA_ALIAS cudaMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset TROIKA_OR(0),
                                  TROIKA_KIND kind TROIKA_OR(cudaMemcpyDeviceToHost))
{
    return cudaMemcpyFromSymbolAsync(to, symbol, size, offset, kind, 0);
}

TROIKA_ALIAS cudaMemset3D(struct cudaPitchedPtr to, int byte, struct cudaExtent extent)
{
    return cudaMemset3DAsync(to, byte, extent, 0);
}
TROIKA_ALIAS cudaMemset2DAsync(void *to, size_t pitch, int byte, size_t width, size_t height, TROIKA_STREAM)
{
    return cudaMemset3DAsync(make_cudaPitchedPtr(to, pitch, width, height), byte,
                             make_cudaExtent(width, height, 1), stream);
}
TROIKA_ALIAS cudaMemset2D(void *to, size_t pitch, int byte, size_t width, size_t height)
{
    return cudaMemset2DAsync(to, pitch, byte, width, height, 0);
}
TROIKA_ALIAS cudaMemsetAsync(void *to, int byte, size_t size, TROIKA_STREAM)
{
    return cudaMemset2DAsync(to, size, byte, size, 1, stream);
}
TROIKA_ALIAS cudaMemset(void *to, int byte, size_t size) { return cudaMemsetAsync(to, byte, size, 0); }

TROIKA_ALIAS cudaStreamCreate(cudaStream_t *stream) { return cudaStreamCreateWithFlags(stream, 0); }
TROIKA_ALIAS cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
{
    return cudaStreamCreateWithFlags(stream, flags);
}
TROIKA_ALIAS cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    if (least) *least = 0;
    if (greatest) *greatest = 0;
    return cudaSuccess;
}
TROIKA_ALIAS cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }
TROIKA_ALIAS cudaEventCreate(cudaEvent_t *event) { return cudaEventCreateWithFlags(event, 0); }
TROIKA_ALIAS cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }
