/* Images and samplers, in software (OpenCL 1.2, section 8.2). An image leads to a struct that
 * matches GridImage; the layers of an array are its slices. */

typedef struct {
    uchar *data;
    long row_bytes, slice_bytes;
    int width, height, depth, element_bytes;
    int order, format;
} Image;

/* ---- One texel ---- */

/* Which stored channel gives r, g, b and a; -1 for none. */
FN(int4, channels)(int order)
{
    switch (order) {
    case CLK_R: return (int4)(0, -1, -1, -1);
    case CLK_A: return (int4)(-1, -1, -1, 0);
    case CLK_RG: return (int4)(0, 1, -1, -1);
    case CLK_RA: return (int4)(0, -1, -1, 1);
    case CLK_BGRA: return (int4)(2, 1, 0, 3);
    case CLK_ARGB: return (int4)(1, 2, 3, 0);
    case CLK_INTENSITY: return (int4)(0, 0, 0, 0);
    case CLK_LUMINANCE: return (int4)(0, 0, 0, -1);
    default: return (int4)(0, 1, 2, 3);
    }
}

FN(void, get)(uchar *texel, int format, int channel, float *value)
{
    switch (format) {
    case CLK_SNORM_INT8: *value = max(((char *)texel)[channel] / 127.0f, -1.0f); break;
    case CLK_SNORM_INT16: *value = max(((short *)texel)[channel] / 32767.0f, -1.0f); break;
    case CLK_UNORM_INT8: *value = texel[channel] / 255.0f; break;
    case CLK_UNORM_INT16: *value = ((ushort *)texel)[channel] / 65535.0f; break;
    case CLK_HALF_FLOAT: *value = vload_half(channel, (half *)texel); break;
    default: *value = ((float *)texel)[channel];
    }
}

FN(void, put)(uchar *texel, int format, int channel, float value)
{
    switch (format) {
    case CLK_SNORM_INT8: texel[channel] = convert_char_sat_rte(value * 127); break;
    case CLK_SNORM_INT16: ((short *)texel)[channel] = convert_short_sat_rte(value * 32767); break;
    case CLK_UNORM_INT8: texel[channel] = convert_uchar_sat_rte(value * 255); break;
    case CLK_UNORM_INT16: ((ushort *)texel)[channel] = convert_ushort_sat_rte(value * 65535); break;
    case CLK_HALF_FLOAT: vstore_half(value, channel, (half *)texel); break;
    default: ((float *)texel)[channel] = value;
    }
}

#define WHOLE_CHANNELS(T, Byte, Half, KIND)                                                     \
    FN(void, get)(uchar *texel, int format, int channel, T *value)                              \
    {                                                                                           \
        switch (format) {                                                                       \
        case CLK_##KIND##_INT8: *value = ((Byte *)texel)[channel]; break;                       \
        case CLK_##KIND##_INT16: *value = ((Half *)texel)[channel]; break;                      \
        default: *value = ((T *)texel)[channel];                                                \
        }                                                                                       \
    }                                                                                           \
    FN(void, put)(uchar *texel, int format, int channel, T value)                               \
    {                                                                                           \
        switch (format) {                                                                       \
        case CLK_##KIND##_INT8: ((Byte *)texel)[channel] = convert_##Byte##_sat(value); break;  \
        case CLK_##KIND##_INT16: ((Half *)texel)[channel] = convert_##Half##_sat(value); break; \
        default: ((T *)texel)[channel] = value;                                                 \
        }                                                                                       \
    }

WHOLE_CHANNELS(int, char, short, SIGNED)
WHOLE_CHANNELS(uint, uchar, ushort, UNSIGNED)

FN(uchar *, texel)(const Image *image, int3 at)
{
    bool is_inside = all(at >= 0 && at < (int3)(image->width, image->height, image->depth));
    long offset = at.z * image->slice_bytes + at.y * image->row_bytes + (long)at.x * image->element_bytes;
    return is_inside ? image->data + offset : 0;
}

/* Outside the image lies the border colour. */
#define TEXELS(T)                                                                               \
    FN(T##4, fetch_##T)(const Image *image, int3 at)                                            \
    {                                                                                           \
        uchar *texel = __troika_texel(image, at);                                               \
        int4 from = __troika_channels(image->order);                                            \
        T colour[4] = {0, 0, 0, from.w < 0};                                                    \
        for (int c = 0; c < 4; c++)                                                             \
            if (texel && from[c] >= 0) __troika_get(texel, image->format, from[c], &colour[c]); \
        return vload4(0, colour);                                                               \
    }                                                                                           \
    FN(void, store)(const Image *image, int3 at, T##4 colour)                                   \
    {                                                                                           \
        uchar *texel = __troika_texel(image, at);                                               \
        int4 to = __troika_channels(image->order);                                              \
        for (int c = 3; c >= 0; c--)                                                            \
            if (texel && to[c] >= 0) __troika_put(texel, image->format, to[c], colour[c]);      \
    }

TEXELS(float)
TEXELS(int)
TEXELS(uint)

/* ---- Sampling ---- */

enum { ADDRESSING = 0xe };

FN(float, unnormalised)(float x, int size, uint sampler)
{
    if ((sampler & ADDRESSING) == CLK_ADDRESS_REPEAT) x -= floor(x);
    if ((sampler & ADDRESSING) == CLK_ADDRESS_MIRRORED_REPEAT) x = fabs(x - 2 * rint(0.5f * x));
    return sampler & CLK_NORMALIZED_COORDS_TRUE ? x * size : x;
}

FN(int, addressed)(int i, int size, uint sampler)
{
    if ((sampler & ADDRESSING) == CLK_ADDRESS_CLAMP) return i;
    if ((sampler & ADDRESSING) == CLK_ADDRESS_REPEAT) return i < 0 ? i + size : i >= size ? i - size : i;
    return clamp(i, 0, size - 1);
}

/* The first `rank` coordinates are sampled; the third is otherwise a layer. */
FN(int3, place)(const Image *image, int rank, uint sampler, int3 at)
{
    return (int3)(__troika_addressed(at.x, image->width, sampler),
                  rank > 1 ? __troika_addressed(at.y, image->height, sampler) : 0,
                  __troika_addressed(at.z, image->depth, rank > 2 ? sampler : 0));
}

FN(float3, point)(const Image *image, int rank, uint sampler, float3 at, float shift)
{
    return (float3)(__troika_unnormalised(at.x, image->width, sampler) - shift,
                    rank > 1 ? __troika_unnormalised(at.y, image->height, sampler) - shift : 0,
                    rank > 2 ? __troika_unnormalised(at.z, image->depth, sampler) - shift : rint(at.z));
}

FN(int3, place)(const Image *image, int rank, uint sampler, float3 at)
{
    return __troika_place(image, rank, sampler,
                          convert_int3_sat_rtn(__troika_point(image, rank, sampler, at, 0)));
}

FN(float4, sample)(const Image *image, int rank, uint sampler, float3 at)
{
    if (!(sampler & CLK_FILTER_LINEAR))
        return __troika_fetch_float(image, __troika_place(image, rank, sampler, at));
    float3 point = __troika_point(image, rank, sampler, at, 0.5f), share = point - floor(point);
    float4 sum = 0;
    for (int corner = 0; corner < 1 << rank; corner++) {
        int3 is_far = ((int3)corner & (int3)(1, 2, 4)) != 0;
        float3 weight = is_far ? share : 1 - share;
        int3 place = __troika_place(image, rank, sampler, convert_int3_sat_rtn(point) - is_far);
        sum += weight.x * weight.y * weight.z * __troika_fetch_float(image, place);
    }
    return sum;
}

/* ---- The built-in functions. `N` is the length of a coordinate `p`, and AT makes three of it ---- */

/* These two only change the type; see src/front/opencl/arguments.c. */
#define IMAGE_OF(Kind) PURE const Image *__troika_unwrap(Kind);
PURE uint __troika_unwrap(sampler_t);

#define READ(Kind, rank, N, AT, T, letter)                                          \
    FN(T##4, read_image##letter)(Kind k, int##N p)                                  \
    {                                                                               \
        const Image *image = __troika_unwrap(k);                                    \
        return __troika_fetch_##T(image, __troika_place(image, rank, 0, (int3)AT)); \
    }

#define READ_NEAREST(Kind, rank, Coordinate, N, AT, T, letter)                                 \
    FN(T##4, read_image##letter)(Kind k, sampler_t sampler, Coordinate##N p)                   \
    {                                                                                          \
        const Image *image = __troika_unwrap(k);                                               \
        int3 place = __troika_place(image, rank, __troika_unwrap(sampler), (Coordinate##3)AT); \
        return __troika_fetch_##T(image, place);                                               \
    }

#define WRITE(Kind, N, AT, T, letter)                            \
    FN(void, write_image##letter)(Kind k, int##N p, T##4 colour) \
    {                                                            \
        __troika_store(__troika_unwrap(k), (int3)AT, colour);    \
    }

#define ACCESS(Kind, rank, N, AT, T, letter)                  \
    READ(read_only Kind, rank, N, AT, T, letter)              \
    READ(read_write Kind, rank, N, AT, T, letter)             \
    READ_NEAREST(read_only Kind, rank, int, N, AT, T, letter) \
    WRITE(write_only Kind, N, AT, T, letter)                  \
    WRITE(read_write Kind, N, AT, T, letter)

/* The forms for half convert those for float. */
#define READ_HALF(Kind, params, ...) FN(half4, read_imageh)(Kind k, LIST params) { return convert_half4(__troika_read_imagef(k, __VA_ARGS__)); }
#define WRITE_HALF(Kind, N) FN(void, write_imageh)(Kind k, int##N p, half4 colour) { __troika_write_imagef(k, p, convert_float4(colour)); }

#define HALVES(Kind, N)                                                    \
    READ_HALF(read_only Kind, (int##N p), p)                               \
    READ_HALF(read_write Kind, (int##N p), p)                              \
    READ_HALF(read_only Kind, (sampler_t sampler, int##N p), sampler, p)   \
    READ_HALF(read_only Kind, (sampler_t sampler, float##N p), sampler, p) \
    WRITE_HALF(write_only Kind, N)                                         \
    WRITE_HALF(read_write Kind, N)

#define QUERIES(Kind, Size, ...)                                                        \
    IMAGE_OF(Kind)                                                                      \
    FN(int, get_image_width)(Kind k) { return __troika_unwrap(k)->width; }              \
    FN(int, get_image_height)(Kind k) { return __troika_unwrap(k)->height; }            \
    FN(int, get_image_depth)(Kind k) { return __troika_unwrap(k)->depth; }              \
    FN(size_t, get_image_array_size)(Kind k) { return __troika_unwrap(k)->depth; }      \
    FN(int, get_image_channel_order)(Kind k) { return __troika_unwrap(k)->order; }      \
    FN(int, get_image_channel_data_type)(Kind k) { return __troika_unwrap(k)->format; } \
    FN(Size, get_image_dim)(Kind k)                                                     \
    {                                                                                   \
        const Image *image = __troika_unwrap(k);                                        \
        return (Size)(image->width, image->height __VA_ARGS__);                         \
    }

#define IMAGE(Kind, rank, N, AT, ...)                                                           \
    QUERIES(read_only Kind, __VA_ARGS__)                                                        \
    QUERIES(write_only Kind, __VA_ARGS__)                                                       \
    QUERIES(read_write Kind, __VA_ARGS__)                                                       \
    ACCESS(Kind, rank, N, AT, float, f)                                                         \
    ACCESS(Kind, rank, N, AT, int, i)                                                           \
    ACCESS(Kind, rank, N, AT, uint, ui)                                                         \
    READ_NEAREST(read_only Kind, rank, float, N, AT, int, i)                                    \
    READ_NEAREST(read_only Kind, rank, float, N, AT, uint, ui)                                  \
    FN(float4, read_imagef)(read_only Kind k, sampler_t sampler, float##N p)                    \
    {                                                                                           \
        return __troika_sample(__troika_unwrap(k), rank, __troika_unwrap(sampler), (float3)AT); \
    }                                                                                           \
    HALVES(Kind, N)

IMAGE(image1d_t, 1, , (p, 0, 0), int2, )
IMAGE(image1d_buffer_t, 1, , (p, 0, 0), int2, )
IMAGE(image1d_array_t, 1, 2, (p.x, 0, p.y), int2, )
IMAGE(image2d_t, 2, 2, (p, 0), int2, )
IMAGE(image2d_array_t, 2, 4, (p.xyz), int2, )
IMAGE(image3d_t, 3, 4, (p.xyz), int4, , image->depth, 0)
