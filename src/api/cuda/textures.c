/* CUDA arrays and texture objects. An array is plain rows in device memory. A texture object is a
 * description, also in device memory, by which kernels read such rows. */
#include "api/cuda/calls.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct cudaArray {
    char *data;
    struct cudaChannelFormatDesc format;
    size_t width, height, row_bytes;
};

/* The number of channels, or 0 unless there are one, two or four, all of one supported size. */
static int channels_of(struct cudaChannelFormatDesc f)
{
    bool is_size =
        f.f == cudaChannelFormatKindFloat ? f.x == 32 : f.x == 8 || f.x == 16 || f.x == 32;
    if (!is_size || f.f >= cudaChannelFormatKindNone) return 0;
    if (f.z || f.w) return f.y == f.x && f.z == f.x && f.w == f.x ? 4 : 0;
    return !f.y ? 1 : f.y == f.x ? 2 : 0;
}

static size_t texel_bytes(struct cudaChannelFormatDesc format)
{
    return (size_t)(channels_of(format) * format.x / CHAR_BIT);
}

/* ---- Arrays ---- */

cudaError_t cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *format,
                            size_t width, size_t height, unsigned flags)
{
    if (!array || !format || !width || width > INT_MAX || height > INT_MAX)
        return cuda_set_error(cudaErrorInvalidValue);
    if (!channels_of(*format)) return cuda_set_error(cudaErrorInvalidChannelDescriptor);
    struct cudaArray made = {NULL, *format, width, height ? height : 1,
                             width * texel_bytes(*format)};
    cudaError_t error = cuda_check_flags("cudaMallocArray", flags,
                                         cudaArraySurfaceLoadStore | cudaArrayTextureGather);
    if (!error) error = cudaMalloc((void **)&made.data, made.row_bytes * made.height);
    if (error) return error;
    if (!(*array = malloc(sizeof made))) {
        cudaFree((void *)made.data);
        return cuda_set_error(cudaErrorMemoryAllocation);
    }
    **array = made;
    return cudaSuccess;
}

cudaError_t cudaFreeArray(cudaArray_t array)
{
    cudaError_t error = cudaFree(array ? array->data : NULL);
    free(array);
    return error;
}

cudaError_t cudaGetChannelDesc(struct cudaChannelFormatDesc *format, cudaArray_const_t array)
{
    if (!format || !array) return cuda_set_error(cudaErrorInvalidValue);
    *format = array->format;
    return cudaSuccess;
}

static char *within(cudaArray_const_t array, size_t x_bytes, size_t y)
{
    return array ? array->data + y * array->row_bytes + x_bytes : NULL;
}

/* A row that is too long would run on into the next, which the copy's own bounds check would
 * miss. */
static cudaError_t check_rectangle(cudaArray_const_t array, size_t x_bytes, size_t y, size_t width,
                                   size_t height)
{
    if (array && x_bytes <= array->row_bytes && width <= array->row_bytes - x_bytes &&
        y <= array->height && height <= array->height - y)
        return cudaSuccess;
    return cuda_skip(cudaErrorInvalidValue,
                     "a copy did nothing: %zu rows of %zu bytes, from byte %zu of row %zu on, are "
                     "not in its array",
                     height, width, x_bytes, y);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x_bytes, size_t y, const void *from,
                                size_t pitch, size_t width, size_t height, enum cudaMemcpyKind kind)
{
    cudaError_t error = check_rectangle(to, x_bytes, y, width, height);
    return error ? error
                 : cudaMemcpy2D(within(to, x_bytes, y), to->row_bytes, from, pitch, width, height,
                                kind);
}

cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t from, size_t x_bytes,
                                  size_t y, size_t width, size_t height, enum cudaMemcpyKind kind)
{
    cudaError_t error = check_rectangle(from, x_bytes, y, width, height);
    return error ? error
                 : cudaMemcpy2D(to, pitch, within(from, x_bytes, y), from->row_bytes, width, height,
                                kind);
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x_bytes, size_t y, const void *from,
                              size_t size, enum cudaMemcpyKind kind)
{
    return cudaMemcpy(within(to, x_bytes, y), from, size, kind);
}

cudaError_t cudaMemcpyFromArray(void *to, cudaArray_const_t from, size_t x_bytes, size_t y,
                                size_t size, enum cudaMemcpyKind kind)
{
    return cudaMemcpy(to, within(from, x_bytes, y), size, kind);
}

/* ---- Objects ---- */

/* Describes any resource as an array. Linear memory ends with its allocation at the latest,
 * whatever size the program gives. */
static struct cudaArray array_of(const struct cudaResourceDesc *r)
{
    if (r->resType == cudaResourceTypeArray && r->res.array.array) return *r->res.array.array;
    if (r->resType == cudaResourceTypePitch2D)
        return (struct cudaArray){r->res.pitch2D.devPtr, r->res.pitch2D.desc, r->res.pitch2D.width,
                                  r->res.pitch2D.height, r->res.pitch2D.pitchInBytes};
    if (r->resType != cudaResourceTypeLinear) return (struct cudaArray){0};
    struct cudaArray row = {r->res.linear.devPtr, r->res.linear.desc, 0, 1,
                            r->res.linear.sizeInBytes};
    const Block *block = block_at((uintptr_t)row.data);
    if (block && row.row_bytes > block->span.end - (uintptr_t)row.data)
        row.row_bytes = block->span.end - (uintptr_t)row.data;
    row.width = channels_of(row.format) ? row.row_bytes / texel_bytes(row.format) : 0;
    return row;
}

static cudaError_t describe(struct TroikaTexture *t, const struct cudaResourceDesc *resource,
                            const struct cudaTextureDesc *reading)
{
    struct cudaArray a = array_of(resource);
    const Block *block = block_at((uintptr_t)a.data);
    bool is_linear = resource->resType == cudaResourceTypeLinear,
         is_float = a.format.f == cudaChannelFormatKindFloat;
    if (!block || a.width > INT_MAX || a.height > INT_MAX) return cudaErrorInvalidValue;
    if (!channels_of(a.format)) return cudaErrorInvalidChannelDescriptor;
    *t = (struct TroikaTexture){
        (unsigned char *)a.data,
        (long)a.row_bytes,
        {(int)a.width, (int)a.height},
        .channels = channels_of(a.format),
        .channel_bytes = a.format.x / CHAR_BIT,
        .kind = (int)a.format.f,
        .is_filtered = !is_linear && reading->filterMode == cudaFilterModeLinear,
        .has_unit_coordinates = !is_linear && reading->normalizedCoords,
        .has_unit_values = !is_float && reading->readMode == cudaReadModeNormalizedFloat};
    for (int d = 0; d < COUNT_OF(t->size); d++) {
        enum cudaTextureAddressMode mode = reading->addressMode[d];
        bool repeats = mode == cudaAddressModeWrap || mode == cudaAddressModeMirror;
        t->address_mode[d] =
            (int)(repeats && !t->has_unit_coordinates ? cudaAddressModeClamp : mode);
    }
    if (!is_linear) memcpy(t->border, reading->borderColor, sizeof t->border);
    if (t->has_unit_values && t->channel_bytes == 4) return cudaErrorInvalidNormSetting;
    return t->is_filtered && !is_float && !t->has_unit_values ? cudaErrorInvalidFilterSetting
                                                              : cudaSuccess;
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture,
                                    const struct cudaResourceDesc *resource,
                                    const struct cudaTextureDesc *reading, const void *view)
{
    ENTER_CUDA;
    struct TroikaTexture description;
    cudaError_t error = !texture || !resource || !reading ? cudaErrorInvalidValue
                        : view                            ? cudaErrorNotSupported
                               : describe(&description, resource, reading);
    if (error) return cuda_skip(error, "a texture was not made");
    if (reading->sRGB && description.has_unit_values)
        return cuda_skip(
            cudaErrorNotSupported,
            "a texture was not made: sRGB is not supported; convert the colours in the kernel");
    void *made = NULL;
    error = cudaMalloc(&made, sizeof description);
    *texture = made;
    return error ? error
                 : cudaMemcpy(made, &description, sizeof description, cudaMemcpyHostToDevice);
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture)
{
    return cudaFree((void *)texture);
}
