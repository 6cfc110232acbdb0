/* Texture references: variables of the device that hold a texture object. */
#pragma GCC system_header

#ifdef __CUDACC__

template <class T, int Dimensions = 1, cudaTextureReadMode Mode = cudaReadModeElementType> struct texture {
    typedef typename std::conditional<TroikaLanes<T>::count == 1, float,
        typename std::conditional<TroikaLanes<T>::count == 2, float2, float4>::type>::type Unit;
    typedef typename std::conditional<Mode == cudaReadModeElementType, T, Unit>::type Texel;

    cudaTextureObject_t object = 0;
    int normalized = 0;
    cudaTextureFilterMode filterMode = cudaFilterModePoint;
    cudaTextureAddressMode addressMode[3] = {cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeClamp};
    cudaChannelFormatDesc channelDesc = cudaCreateChannelDesc<T>();
};

#define TROIKA_OF_REFERENCE template <class T, int Dimensions, cudaTextureReadMode Mode>
#define TROIKA_REFERENCE texture<T, Dimensions, Mode>

TROIKA_OF_REFERENCE cudaError_t cudaUnbindTexture(TROIKA_REFERENCE &t)
{
    cudaTextureObject_t bound = t.object;
    t.object = 0;
    return cudaDestroyTextureObject(bound);
}

TROIKA_OF_REFERENCE cudaError_t __troika_bind_texture(TROIKA_REFERENCE &t, const cudaResourceDesc &resource)
{
    cudaTextureDesc reading = {{t.addressMode[0], t.addressMode[1]}, t.filterMode, Mode, 0, {}, t.normalized};
    cudaUnbindTexture(t);
    cudaError_t error = cudaCreateTextureObject(&t.object, &resource, &reading, 0);
    return error ? error : cudaMemcpyToSymbol(t, &t, sizeof t);
}

TROIKA_OF_REFERENCE cudaError_t cudaBindTexture(size_t *offset, TROIKA_REFERENCE &t, const void *data,
                                                const cudaChannelFormatDesc &format, size_t size = ~0u)
{
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {(void *)data, format, size};
    if (offset) *offset = 0;
    return __troika_bind_texture(t, resource);
}
TROIKA_OF_REFERENCE cudaError_t cudaBindTexture(size_t *offset, TROIKA_REFERENCE &t, const void *data, size_t size = ~0u)
{
    return cudaBindTexture(offset, t, data, t.channelDesc, size);
}
TROIKA_OF_REFERENCE cudaError_t cudaBindTexture(size_t *offset, TROIKA_REFERENCE *t, const void *data,
                                                const cudaChannelFormatDesc *format, size_t size = ~0u)
{
    return cudaBindTexture(offset, *t, data, *format, size);
}

TROIKA_OF_REFERENCE cudaError_t cudaBindTexture2D(size_t *offset, TROIKA_REFERENCE &t, const void *data,
                                                  const cudaChannelFormatDesc &format, size_t width, size_t height, size_t pitch)
{
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    resource.res.pitch2D = {(void *)data, format, width, height, pitch};
    if (offset) *offset = 0;
    return __troika_bind_texture(t, resource);
}
TROIKA_OF_REFERENCE cudaError_t cudaBindTexture2D(size_t *offset, TROIKA_REFERENCE &t, const void *data, size_t width,
                                                  size_t height, size_t pitch)
{
    return cudaBindTexture2D(offset, t, data, t.channelDesc, width, height, pitch);
}

TROIKA_OF_REFERENCE cudaError_t cudaBindTextureToArray(TROIKA_REFERENCE &t, cudaArray_const_t array,
                                                       const cudaChannelFormatDesc & = cudaChannelFormatDesc())
{
    cudaResourceDesc resource = {cudaResourceTypeArray};
    resource.res.array.array = (cudaArray_t)array;
    return __troika_bind_texture(t, resource);
}

#endif
