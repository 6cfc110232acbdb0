/* The runtime's overloads for C++. */
#pragma GCC system_header

#ifdef __cplusplus

#include <type_traits>

#define TROIKA_TYPED template <class T> inline cudaError_t
TROIKA_TYPED cudaMalloc(T **pointer, size_t size) { return cudaMalloc((void **)pointer, size); }
TROIKA_TYPED cudaMallocAsync(T **pointer, size_t size, cudaStream_t) { return cudaMalloc(pointer, size); }
TROIKA_TYPED cudaMallocPitch(T **pointer, size_t *pitch, size_t width, size_t height)
{
    return cudaMallocPitch((void **)pointer, pitch, width, height);
}
TROIKA_TYPED cudaMallocManaged(T **pointer, size_t size, unsigned flags = cudaMemAttachGlobal)
{
    return cudaMallocManaged((void **)pointer, size, flags);
}
TROIKA_TYPED cudaHostAlloc(T **pointer, size_t size, unsigned flags)
{
    return cudaHostAlloc((void **)pointer, size, flags);
}
TROIKA_TYPED cudaMallocHost(T **pointer, size_t size, unsigned flags = 0) { return cudaHostAlloc(pointer, size, flags); }
TROIKA_TYPED cudaHostGetDevicePointer(T **pointer, void *host, unsigned flags)
{
    return cudaHostGetDevicePointer((void **)pointer, host, flags);
}
inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags) { return cudaEventCreateWithFlags(event, flags); }

TROIKA_TYPED cudaGetSymbolAddress(void **pointer, const T &symbol) { return cudaGetSymbolAddress(pointer, (const void *)&symbol); }
TROIKA_TYPED cudaGetSymbolSize(size_t *size, const T &symbol) { return cudaGetSymbolSize(size, (const void *)&symbol); }
#define TROIKA_SYMBOL_COPIES(Async) \
    TROIKA_TYPED cudaMemcpyToSymbol##Async(const T &symbol, const void *from, size_t size, size_t offset = 0, \
                                           cudaMemcpyKind kind = cudaMemcpyHostToDevice, TROIKA_STREAM) \
    { \
        return cudaMemcpyToSymbolAsync((const void *)&symbol, from, size, offset, kind, stream); \
    } \
    TROIKA_TYPED cudaMemcpyFromSymbol##Async(void *to, const T &symbol, size_t size, size_t offset = 0, \
                                             cudaMemcpyKind kind = cudaMemcpyDeviceToHost, TROIKA_STREAM) \
    { \
        return cudaMemcpyFromSymbolAsync(to, (const void *)&symbol, size, offset, kind, stream); \
    }
TROIKA_SYMBOL_COPIES()
TROIKA_SYMBOL_COPIES(Async)

TROIKA_TYPED cudaFuncGetAttributes(cudaFuncAttributes *attributes, T *kernel)
{
    return cudaFuncGetAttributes(attributes, (const void *)kernel);
}
TROIKA_TYPED cudaFuncSetAttribute(T *kernel, cudaFuncAttribute attribute, int value)
{
    return cudaFuncSetAttribute((const void *)kernel, attribute, value);
}
TROIKA_TYPED cudaFuncSetCacheConfig(T *kernel, cudaFuncCache preferred)
{
    return cudaFuncSetCacheConfig((const void *)kernel, preferred);
}
TROIKA_TYPED cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, T *kernel, int threads, size_t shared_bytes)
{
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared_bytes);
}
TROIKA_TYPED cudaOccupancyMaxPotentialBlockSize(int *blocks, int *threads, T *kernel, size_t shared_bytes = 0,
                                                int most_threads = 0)
{
    int units = 0;
    cudaFuncAttributes attributes;
    cudaError_t error = cudaFuncGetAttributes(&attributes, kernel);
    if (error) return error;
    *threads = most_threads > 0 && most_threads < 256 ? most_threads : 256;
    if (*threads > attributes.maxThreadsPerBlock) *threads = attributes.maxThreadsPerBlock;
    error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, *threads, shared_bytes);
    if (!error && !(error = cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0))) *blocks *= units;
    return error;
}

/* A vector, or a scalar, as so many lanes of one type. */
template <class T, class = void> struct TroikaLanes {
    typedef T Lane;
    enum { count = 1 };
};
template <class T> struct TroikaLanes<T, decltype(void(T::x))> {
    typedef decltype(T::x) Lane;
    enum { count = sizeof(T) / sizeof(Lane) };
};

template <class T> cudaChannelFormatDesc cudaCreateChannelDesc()
{
    typedef typename TroikaLanes<T>::Lane Lane;
    int bits = 8 * sizeof(Lane), count = TroikaLanes<T>::count;
    return cudaCreateChannelDesc(bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0,
                                 std::is_floating_point<Lane>::value ? cudaChannelFormatKindFloat
                                 : std::is_signed<Lane>::value       ? cudaChannelFormatKindSigned
                                                                     : cudaChannelFormatKindUnsigned);
}

#endif
