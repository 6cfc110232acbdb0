/* Textures of one and two dimensions, read by ordinary loads. As on NVIDIA's hardware, the weights
 * of linear filtering have eight bits. */
#pragma GCC system_header

/* One channel as the type that the kernel asks for. */
template <class Lane> __device__ inline Lane __troika_channel(cudaTextureObject_t t, const unsigned char *at)
{
    bool is_signed = t->kind == cudaChannelFormatKindSigned;
    if (t->channel_bytes == 4) return sizeof(Lane) == 4 ? *(const Lane *)at : (Lane)*(const int *)at;
    int number = t->channel_bytes == 1 ? (is_signed ? *(const signed char *)at : *at)
                                       : (is_signed ? *(const short *)at : *(const unsigned short *)at);
    if (!t->has_unit_values) return number;
    return fmaxf((float)number / ((1 << (8 * t->channel_bytes - is_signed)) - 1), -1);
}

/* Outside the texture it is the border. */
TROIKA_GENERIC T __troika_texel(cudaTextureObject_t t, int x, int y)
{
    typedef typename TroikaLanes<T>::Lane Lane;
    T texel;
    bool is_inside = (unsigned)x < (unsigned)t->size[0] && (unsigned)y < (unsigned)t->size[1];
    const unsigned char *at = t->data + y * t->row_bytes + (long)x * t->channels * t->channel_bytes;
#pragma unroll
    for (int c = 0; c < TroikaLanes<T>::count; c++)
        ((Lane *)&texel)[c] = is_inside && c < t->channels ? __troika_channel<Lane>(t, at + c * t->channel_bytes)
                                                           : (Lane)t->border[c];
    return texel;
}

TROIKA_DEVICE int __troika_addressed(cudaTextureObject_t t, int d, float position)
{
    int size = t->size[d], mode = t->address_mode[d], i = fminf(fmaxf(position, -1e9f), 1e9f);
    if (mode == cudaAddressModeBorder) return i;
    if (mode == cudaAddressModeClamp) return min(max(i, 0), size - 1);
    int period = mode == cudaAddressModeMirror ? 2 * size : size;
    i = (i % period + period) % period;
    return i < size ? i : period - 1 - i;
}

TROIKA_GENERIC T __troika_sample(cudaTextureObject_t t, float x, float y)
{
    return __troika_texel<T>(t, __troika_addressed(t, 0, x), __troika_addressed(t, 1, y));
}

/* y is in texels already. */
TROIKA_GENERIC T __troika_filtered(cudaTextureObject_t t, float x, float y)
{
    typedef typename TroikaLanes<T>::Lane Lane;
    if (t->has_unit_coordinates) x *= t->size[0];
    if (!std::is_same<Lane, float>::value || !t->is_filtered) return __troika_sample<T>(t, floorf(x), floorf(y));
    float left = floorf(x - 0.5f), top = floorf(y - 0.5f);
    float across = rintf((x - 0.5f - left) * 256) / 256, down = rintf((y - 0.5f - top) * 256) / 256;
    T sum = T();
#pragma unroll
    for (int corner = 0; corner < 4; corner++) {
        float weight = (corner % 2 ? across : 1 - across) * (corner / 2 ? down : 1 - down);
        T texel = __troika_sample<T>(t, left + corner % 2, top + corner / 2);
#pragma unroll
        for (int c = 0; c < TroikaLanes<T>::count; c++)
            if (weight != 0) ((Lane *)&sum)[c] += weight * ((Lane *)&texel)[c];
    }
    return sum;
}

TROIKA_GENERIC T tex1Dfetch(cudaTextureObject_t t, int x) { return __troika_texel<T>(t, x, 0); }
TROIKA_GENERIC T tex1D(cudaTextureObject_t t, float x) { return __troika_filtered<T>(t, x, 0.5f); }
TROIKA_GENERIC T tex2D(cudaTextureObject_t t, float x, float y)
{
    return __troika_filtered<T>(t, x, t->has_unit_coordinates ? y * t->size[1] : y);
}
TROIKA_GENERIC void tex1Dfetch(T *texel, cudaTextureObject_t t, int x) { *texel = tex1Dfetch<T>(t, x); }
TROIKA_GENERIC void tex1D(T *texel, cudaTextureObject_t t, float x) { *texel = tex1D<T>(t, x); }
TROIKA_GENERIC void tex2D(T *texel, cudaTextureObject_t t, float x, float y) { *texel = tex2D<T>(t, x, y); }

#define TROIKA_TEXEL typename TROIKA_REFERENCE::Texel
TROIKA_OF_REFERENCE __device__ TROIKA_TEXEL tex1Dfetch(const TROIKA_REFERENCE &t, int x) { return tex1Dfetch<TROIKA_TEXEL>(t.object, x); }
TROIKA_OF_REFERENCE __device__ TROIKA_TEXEL tex1D(const TROIKA_REFERENCE &t, float x) { return tex1D<TROIKA_TEXEL>(t.object, x); }
TROIKA_OF_REFERENCE __device__ TROIKA_TEXEL tex2D(const TROIKA_REFERENCE &t, float x, float y) { return tex2D<TROIKA_TEXEL>(t.object, x, y); }
