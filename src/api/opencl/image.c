/* Images and samplers. An image is a buffer with dimensions and a format. Kernels read it through
 * the functions in library/opencl/images.cl. */
#include "api/opencl/objects.h"

#include <CL/cl_half.h>
#include <math.h>
#include <string.h>

/* ---- Formats ---- */

static const struct Channels {
    cl_channel_order name;
    const char *channels; /* in the order in which they are stored */
    bool only_bytes, only_fractions;
} orders[] = {
    {CL_RGBA, "rgba"},
    {CL_R, "r"},
    {CL_A, "a"},
    {CL_RG, "rg"},
    {CL_RA, "ra"},
    {CL_BGRA, "bgra", true},
    {CL_ARGB, "argb", true},
    {CL_INTENSITY, "r", false, true},
    {CL_LUMINANCE, "r", false, true},
};

typedef enum Meaning { UNSIGNED, SIGNED, UNSIGNED_FRACTION, SIGNED_FRACTION, FLOATING } Meaning;

static const struct Format {
    cl_channel_type name;
    int size_bytes;
    Meaning meaning;
} formats[] = {
    {CL_UNORM_INT8, 1, UNSIGNED_FRACTION}, {CL_UNORM_INT16, 2, UNSIGNED_FRACTION},
    {CL_SNORM_INT8, 1, SIGNED_FRACTION},   {CL_SNORM_INT16, 2, SIGNED_FRACTION},
    {CL_SIGNED_INT8, 1, SIGNED},           {CL_SIGNED_INT16, 2, SIGNED},
    {CL_SIGNED_INT32, 4, SIGNED},          {CL_UNSIGNED_INT8, 1, UNSIGNED},
    {CL_UNSIGNED_INT16, 2, UNSIGNED},      {CL_UNSIGNED_INT32, 4, UNSIGNED},
    {CL_HALF_FLOAT, 2, FLOATING},          {CL_FLOAT, 4, FLOATING},
};

static bool find_format(cl_image_format wanted, const struct Channels **order,
                        const struct Format **format)
{
    for (*order = orders; *order < orders + COUNT_OF(orders); ++*order)
        for (*format = formats; *format < formats + COUNT_OF(formats); ++*format)
            if ((*order)->name == wanted.image_channel_order &&
                (*format)->name == wanted.image_channel_data_type)
                return !((*order)->only_bytes && (*format)->size_bytes > 1) &&
                       !((*order)->only_fractions && (*format)->meaning <= SIGNED);
    return false;
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags,
                                  cl_mem_object_type image_type, cl_uint num_entries,
                                  cl_image_format *image_formats, cl_uint *num_image_formats)
{
    if (!object_is(context, OBJECT_CONTEXT)) return CL_INVALID_CONTEXT;
    if (image_type < CL_MEM_OBJECT_IMAGE2D || image_type > CL_MEM_OBJECT_IMAGE1D_BUFFER ||
        (image_formats && !num_entries))
        return CL_INVALID_VALUE;
    cl_uint count = 0;
    for (int i = 0; i < COUNT_OF(orders) * COUNT_OF(formats); i++) {
        const struct Channels *order;
        const struct Format *format;
        cl_image_format each = {orders[i / COUNT_OF(formats)].name,
                                formats[i % COUNT_OF(formats)].name};
        if (!find_format(each, &order, &format)) continue;
        if (image_formats && count < num_entries) image_formats[count] = each;
        count++;
    }
    if (num_image_formats) *num_image_formats = count;
    return CL_SUCCESS;
}

static cl_image_format format_of(cl_mem image)
{
    return (cl_image_format){(cl_channel_order)image->image.order,
                             (cl_channel_type)image->image.format};
}

static int64_t encoded(const struct Format *format, const void *channel)
{
    float real;
    int32_t bits;
    memcpy(&real, channel, sizeof real), memcpy(&bits, channel, sizeof bits);
    if (format->meaning == FLOATING)
        return format->size_bytes == 2 ? cl_half_from_float(real, CL_HALF_RTE) : bits;
    bool is_signed = format->meaning == SIGNED || format->meaning == SIGNED_FRACTION;
    double most = ldexp(1, 8 * format->size_bytes - is_signed) - 1;
    double value = format->meaning > SIGNED ? rintf(real * (float)most)
                   : is_signed              ? (double)bits
                                            : (uint32_t)bits;
    return isnan(value) ? 0 : (int64_t)fmin(fmax(value, is_signed ? -most - 1 : 0), most);
}

void image_encode(cl_mem image, const void *colour, void *texel)
{
    static const char names[] = "rgba";
    const struct Channels *order;
    const struct Format *format;
    if (!find_format(format_of(image), &order, &format)) return;
    for (ptrdiff_t i = 0; order->channels[i]; i++) {
        int64_t bits =
            encoded(format, (const float *)colour + (strchr(names, order->channels[i]) - names));
        memcpy((char *)texel + i * format->size_bytes, &bits, (size_t)format->size_bytes);
    }
}

/* ---- Images ---- */

static bool is_array(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

static bool has_rows(cl_mem_object_type type)
{
    return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

static cl_int read_shape(const cl_image_desc *d, GridImage *image)
{
    cl_mem_object_type type = d->image_type;
    if (type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER || d->num_mip_levels ||
        d->num_samples)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? !memory_is_buffer(d->buffer) : d->buffer != NULL)
        return type == CL_MEM_OBJECT_IMAGE2D ? CL_INVALID_OPERATION : CL_INVALID_IMAGE_DESCRIPTOR;
    bool is_3d = type == CL_MEM_OBJECT_IMAGE3D;
    size_t width = d->image_width, height = has_rows(type) ? d->image_height : 1;
    size_t depth = is_3d ? d->image_depth : is_array(type) ? d->image_array_size : 1;
    size_t most = is_3d ? IMAGE_MOST_DEPTH : d->buffer ? IMAGE_MOST_TEXELS : IMAGE_MOST_WIDTH;
    if (!width || !height || !depth || width > most || height > most || depth > IMAGE_MOST_DEPTH)
        return CL_INVALID_IMAGE_SIZE;
    image->width = (int32_t)width, image->height = (int32_t)height, image->depth = (int32_t)depth;
    image->row_bytes = (int64_t)width * image->element_bytes;
    image->slice_bytes = image->row_bytes * image->height;
    return CL_SUCCESS;
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *image_format,
                                   const cl_image_desc *image_desc, void *host_ptr,
                                   cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    const struct Channels *order;
    const struct Format *format;
    if (!object_is(context, OBJECT_CONTEXT)) REFUSE(CL_INVALID_CONTEXT);
    if (properties && *properties) REFUSE(CL_INVALID_PROPERTY);
    if (!image_format) REFUSE(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    if (!image_desc) REFUSE(CL_INVALID_IMAGE_DESCRIPTOR);
    if (!find_format(*image_format, &order, &format)) REFUSE(CL_IMAGE_FORMAT_NOT_SUPPORTED);
    GridImage shape = {.element_bytes = (int32_t)strlen(order->channels) * format->size_bytes,
                       .order = (int32_t)order->name,
                       .format = (int32_t)format->name};
    cl_mem parent = image_desc->buffer;
    cl_int status = read_shape(image_desc, &shape);
    if (!status)
        status =
            parent ? memory_inherit_flags(&flags, parent) : memory_check_flags(flags, host_ptr);
    if (status) REFUSE(status);
    size_t region[] = {(size_t)shape.row_bytes, (size_t)shape.height, (size_t)shape.depth};
    Box from = {.host = host_ptr,
                .row_bytes = image_desc->image_row_pitch ? image_desc->image_row_pitch : region[0]};
    from.slice_bytes = image_desc->image_slice_pitch && region[2] > 1
                           ? image_desc->image_slice_pitch
                           : from.row_bytes * region[1];
    if (from.row_bytes < region[0] || from.slice_bytes < from.row_bytes * region[1])
        REFUSE(CL_INVALID_IMAGE_DESCRIPTOR);
    if (parent && parent->size_bytes < region[0]) REFUSE(CL_INVALID_IMAGE_SIZE);

    cl_mem image =
        memory_new(context, image_desc->image_type, flags, region[0] * region[1] * region[2]);
    image->image = shape;
    image->properties = object_properties(image->object.arena, properties);
    image->parent = parent ? object_hold(parent) : NULL;
    image->host_row_bytes = from.row_bytes, image->host_slice_bytes = from.slice_bytes;
    if (parent) image->host = parent->host;
    if (!parent) status = memory_fill(image, from, region);
    if (status) object_drop(image);
    return object_result(status ? NULL : image, status, errcode_ret);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                     const cl_image_desc *image_desc, void *host_ptr, cl_int *errcode_ret)
{
    return clCreateImageWithProperties(context, NULL, flags, image_format, image_desc, host_ptr,
                                       errcode_ret);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_row_pitch,
                       void *host_ptr, cl_int *errcode_ret)
{
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, image_width, image_height, 1, 1, image_row_pitch};
    return clCreateImage(context, flags, image_format, &shape, host_ptr, errcode_ret);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *image_format,
                       size_t image_width, size_t image_height, size_t image_depth,
                       size_t image_row_pitch, size_t image_slice_pitch, void *host_ptr,
                       cl_int *errcode_ret)
{
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE3D, image_width,      image_height, image_depth, 1,
                           image_row_pitch,       image_slice_pitch};
    return clCreateImage(context, flags, image_format, &shape, host_ptr, errcode_ret);
}

cl_int clGetImageInfo(cl_mem image, cl_image_info param_name, size_t param_value_size,
                      void *param_value, size_t *param_value_size_ret)
{
    LOCKED;
    Reply reply = {param_value_size, param_value, param_value_size_ret};
    if (!memory_is_image(image)) return CL_INVALID_MEM_OBJECT;
    const GridImage *shape = &image->image;
    cl_image_format format = format_of(image);
    bool is_3d = image->type == CL_MEM_OBJECT_IMAGE3D, has_slices = is_3d || is_array(image->type);
    switch (param_name) {
    case CL_IMAGE_FORMAT: return reply_bytes(reply, &format, sizeof format);
    case CL_IMAGE_ELEMENT_SIZE: return REPLY(size_t, (size_t)shape->element_bytes);
    case CL_IMAGE_ROW_PITCH: return REPLY(size_t, image->host_row_bytes);
    case CL_IMAGE_SLICE_PITCH: return REPLY(size_t, has_slices ? image->host_slice_bytes : 0);
    case CL_IMAGE_WIDTH: return REPLY(size_t, (size_t)shape->width);
    case CL_IMAGE_HEIGHT: return REPLY(size_t, has_rows(image->type) ? (size_t)shape->height : 0);
    case CL_IMAGE_DEPTH: return REPLY(size_t, is_3d ? (size_t)shape->depth : 0);
    case CL_IMAGE_ARRAY_SIZE:
        return REPLY(size_t, is_array(image->type) ? (size_t)shape->depth : 0);
    case CL_IMAGE_BUFFER: return REPLY(cl_mem, image->parent);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES: return REPLY(cl_uint, 0);
    default: return CL_INVALID_VALUE;
    }
}

cl_int image_box(cl_mem image, const size_t *origin, const size_t *region, Box *box, size_t *bytes)
{
    if (!origin || !region) return CL_INVALID_VALUE;
    const GridImage *shape = &image->image;
    size_t whole[] = {(size_t)shape->width, (size_t)shape->height, (size_t)shape->depth}, at[3];
    for (int d = 0; d < 3; d++) {
        int given = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY && d ? 3 - d : d;
        at[d] = origin[given], bytes[d] = region[given];
        if (!bytes[d] || at[d] > whole[d] || bytes[d] > whole[d] - at[d]) return CL_INVALID_VALUE;
    }
    bytes[0] *= (size_t)shape->element_bytes;
    *box = (Box){image, NULL, 0, (size_t)shape->row_bytes, (size_t)shape->slice_bytes};
    box->offset =
        at[0] * (size_t)shape->element_bytes + at[1] * box->row_bytes + at[2] * box->slice_bytes;
    return CL_SUCCESS;
}

/* ---- Samplers ---- */

cl_sampler clCreateSampler(cl_context context, cl_bool normalized_coords,
                           cl_addressing_mode addressing_mode, cl_filter_mode filter_mode,
                           cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    if (!object_is(context, OBJECT_CONTEXT)) REFUSE(CL_INVALID_CONTEXT);
    if (normalized_coords > CL_TRUE || addressing_mode < CL_ADDRESS_NONE ||
        addressing_mode > CL_ADDRESS_MIRRORED_REPEAT ||
        (filter_mode != CL_FILTER_NEAREST && filter_mode != CL_FILTER_LINEAR))
        REFUSE(CL_INVALID_VALUE);
    cl_sampler sampler = OBJECT_NEW(cl_sampler, OBJECT_SAMPLER, context);
    sampler->is_normalised = normalized_coords;
    sampler->addressing = addressing_mode;
    sampler->filter = filter_mode;
    RETURN_HANDLE(sampler);
}

cl_sampler clCreateSamplerWithProperties(cl_context context,
                                         const cl_sampler_properties *sampler_properties,
                                         cl_int *errcode_ret)
{
    LOCKED_TO_CREATE;
    cl_uint values[] = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
    for (const cl_sampler_properties *at = sampler_properties; at && *at; at += 2) {
        if (*at < CL_SAMPLER_NORMALIZED_COORDS || *at > CL_SAMPLER_FILTER_MODE)
            REFUSE(CL_INVALID_VALUE);
        values[*at - CL_SAMPLER_NORMALIZED_COORDS] = (cl_uint)at[1];
    }
    cl_sampler sampler = clCreateSampler(context, values[0], values[1], values[2], errcode_ret);
    if (sampler) sampler->properties = object_properties(sampler->object.arena, sampler_properties);
    return sampler;
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info param_name, size_t param_value_size,
                        void *param_value, size_t *param_value_size_ret)
{
    LOCKED;
    Reply reply = {param_value_size, param_value, param_value_size_ret};
    if (!object_is(sampler, OBJECT_SAMPLER)) return CL_INVALID_SAMPLER;
    switch (param_name) {
    case CL_SAMPLER_REFERENCE_COUNT: return REPLY(cl_uint, sampler->object.references);
    case CL_SAMPLER_CONTEXT: return REPLY(cl_context, sampler->object.context);
    case CL_SAMPLER_NORMALIZED_COORDS: return REPLY(cl_bool, sampler->is_normalised);
    case CL_SAMPLER_ADDRESSING_MODE: return REPLY(cl_addressing_mode, sampler->addressing);
    case CL_SAMPLER_FILTER_MODE: return REPLY(cl_filter_mode, sampler->filter);
    case CL_SAMPLER_PROPERTIES: return REPLY_LIST(sampler->properties);
    default: return CL_INVALID_VALUE;
    }
}
