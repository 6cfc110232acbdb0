/* Reads, writes, copies and fills of buffers and images. Every transfer is a copy from one Box to
 * another. */
#include "api/opencl/objects.h"

#include "runtime/memory/rows.h"

#include <string.h>

typedef struct Transfer {
    Box to, from;
    size_t region[3];
} Transfer;

static bool side_of(Box box, Queue *queue, Rows *rows, Error *err)
{
    uint64_t start = box.memory ? memory_address(box.memory, queue, err) : (uintptr_t)box.host;
    *rows = (Rows){start + box.offset, box.row_bytes, box.slice_bytes, !box.memory};
    return start;
}

bool transfer_box(Queue *queue, Box to, Box from, const size_t *region, Error *err)
{
    Rows target, source;
    return side_of(to, queue, &target, err) && side_of(from, queue, &source, err) &&
           rows_copy(queue, target, source, region, err);
}

static bool transfer(cl_event command, Error *err)
{
    const Transfer *t = command->details;
    return transfer_box(command->queue->device->queue, t->to, t->from, t->region, err);
}

cl_int transfer_check(const Order *order, cl_mem memory, bool is_image, cl_mem_flags forbidden)
{
    cl_int status = command_validate(order);
    if (status) return status;
    if (!(is_image ? memory_is_image : memory_is_buffer)(memory)) return CL_INVALID_MEM_OBJECT;
    if (memory->object.context != order->queue->object.context) return CL_INVALID_CONTEXT;
    return memory->flags & forbidden ? CL_INVALID_OPERATION : CL_SUCCESS;
}

/* The offset of a byte, a row and a slice. False if it overflows. */
static bool offset_in(const Box *box, const size_t *place, size_t *offset)
{
    size_t row_offset, slice_offset;
    return !__builtin_mul_overflow(place[1], box->row_bytes, &row_offset) &&
           !__builtin_mul_overflow(place[2], box->slice_bytes, &slice_offset) &&
           !__builtin_add_overflow(place[0], row_offset, offset) &&
           !__builtin_add_overflow(*offset, slice_offset, offset);
}

/* Fills in the pitches that were given as 0, and checks that the box lies within its buffer. */
static cl_int complete(Box *box, const size_t *origin, const size_t *region)
{
    if (!origin || !region || !region[0] || !region[1] || !region[2] ||
        (!box->memory && !box->host))
        return CL_INVALID_VALUE;
    if (!box->row_bytes) box->row_bytes = region[0];
    size_t least_slice_bytes, extent;
    if (__builtin_mul_overflow(box->row_bytes, region[1], &least_slice_bytes))
        return CL_INVALID_VALUE;
    if (!box->slice_bytes) box->slice_bytes = least_slice_bytes;
    if (box->row_bytes < region[0] || box->slice_bytes < least_slice_bytes ||
        !offset_in(box, origin, &box->offset) ||
        !offset_in(box, (size_t[]){region[0], region[1] - 1, region[2] - 1}, &extent))
        return CL_INVALID_VALUE;
    size_t room = box->memory ? box->memory->size_bytes : SIZE_MAX;
    return box->offset > room || extent > room - box->offset ? CL_INVALID_VALUE : CL_SUCCESS;
}

static size_t row_start(Box box, const size_t *region, size_t row)
{
    return box.memory->offset + box.offset + row % region[1] * box.row_bytes +
           row / region[1] * box.slice_bytes;
}

/* Whether source and destination share a byte. The rows of each are in ascending order, so they are
 * walked together as in a merge. */
static bool overlaps(const Transfer *t)
{
    if (!t->to.memory || !t->from.memory ||
        memory_root(t->to.memory) != memory_root(t->from.memory))
        return false;
    size_t rows = t->region[1] * t->region[2];
    for (size_t i = 0, k = 0; i < rows && k < rows;) {
        size_t a = row_start(t->to, t->region, i), b = row_start(t->from, t->region, k);
        if (a < b + t->region[0] && b < a + t->region[0]) return true;
        ++*(a < b ? &i : &k);
    }
    return false;
}

static cl_int submit(const Order *order, const Transfer *t)
{
    if (overlaps(t)) return CL_MEM_COPY_OVERLAP;
    cl_event command = command_new(order, transfer, sizeof *t);
    *(Transfer *)command->details = *t;
    command_hold(command, t->to.memory);
    command_hold(command, t->from.memory);
    return command_submit(order, command);
}

/* One side of a transfer as the program gave it. */
typedef struct Side {
    Box box;
    const size_t *origin;
    enum { HOST, BUFFER, IMAGE } kind;
} Side;

#define ON_HOST(pointer, origin, ...)                           \
    (Side)                                                      \
    {                                                           \
        {NULL, (char *)(pointer), 0, __VA_ARGS__}, origin, HOST \
    }
#define IN_BUFFER(buffer, origin, ...)                 \
    (Side)                                             \
    {                                                  \
        {buffer, NULL, 0, __VA_ARGS__}, origin, BUFFER \
    }
#define IN_IMAGE(image, origin) \
    (Side)                      \
    {                           \
        {image}, origin, IMAGE  \
    }
#define AT(offset) ((const size_t[]){offset, 0, 0})
#define LINE(size) ((const size_t[]){size, 1, 1})

static cl_int enqueue(Order order, Side to, Side from, const size_t *region)
{
    LOCKED;
    Transfer t = {to.box, from.box};
    cl_int status = CL_SUCCESS;
    if (to.kind)
        status = transfer_check(&order, to.box.memory, to.kind == IMAGE,
                                from.kind ? 0 : HOST_MAY_NOT_WRITE);
    if (from.kind && !status)
        status = transfer_check(&order, from.box.memory, from.kind == IMAGE,
                                to.kind ? 0 : HOST_MAY_NOT_READ);
    if (status || !region) return status ? status : CL_INVALID_VALUE;
    if (to.kind == IMAGE && from.kind == IMAGE &&
        (to.box.memory->image.order != from.box.memory->image.order ||
         to.box.memory->image.format != from.box.memory->image.format))
        return CL_IMAGE_FORMAT_MISMATCH;
    for (int d = 0; d < 3; d++) t.region[d] = region[d];
    if (to.kind == IMAGE) status = image_box(to.box.memory, to.origin, region, &t.to, t.region);
    if (from.kind == IMAGE && !status)
        status = image_box(from.box.memory, from.origin, region, &t.from, t.region);
    if (to.kind != IMAGE && !status) status = complete(&t.to, to.origin, t.region);
    if (from.kind != IMAGE && !status) status = complete(&t.from, from.origin, t.region);
    return status ? status : submit(&order, &t);
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void *ptr, EVENT_PARAMS)
{
    return enqueue(ORDER(CL_COMMAND_READ_BUFFER, blocking_read), ON_HOST(ptr, AT(0), 0),
                   IN_BUFFER(buffer, AT(offset), 0), LINE(size));
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                            size_t offset, size_t size, const void *ptr, EVENT_PARAMS)
{
    return enqueue(ORDER(CL_COMMAND_WRITE_BUFFER, blocking_write), IN_BUFFER(buffer, AT(offset), 0),
                   ON_HOST(ptr, AT(0), 0), LINE(size));
}

cl_int clEnqueueCopyBuffer(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                           size_t src_offset, size_t dst_offset, size_t size, EVENT_PARAMS)
{
    return enqueue(ORDER(CL_COMMAND_COPY_BUFFER, false), IN_BUFFER(dst_buffer, AT(dst_offset), 0),
                   IN_BUFFER(src_buffer, AT(src_offset), 0), LINE(size));
}

cl_int clEnqueueReadBufferRect(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                               const size_t *buffer_origin, const size_t *host_origin,
                               const size_t *region, size_t buffer_row_pitch,
                               size_t buffer_slice_pitch, size_t host_row_pitch,
                               size_t host_slice_pitch, void *ptr, EVENT_PARAMS)
{
    return enqueue(ORDER(CL_COMMAND_READ_BUFFER_RECT, blocking_read),
                   ON_HOST(ptr, host_origin, host_row_pitch, host_slice_pitch),
                   IN_BUFFER(buffer, buffer_origin, buffer_row_pitch, buffer_slice_pitch), region);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue command_queue, cl_mem buffer,
                                cl_bool blocking_write, const size_t *buffer_origin,
                                const size_t *host_origin, const size_t *region,
                                size_t buffer_row_pitch, size_t buffer_slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *ptr,
                                EVENT_PARAMS)
{
    return enqueue(ORDER(CL_COMMAND_WRITE_BUFFER_RECT, blocking_write),
                   IN_BUFFER(buffer, buffer_origin, buffer_row_pitch, buffer_slice_pitch),
                   ON_HOST(ptr, host_origin, host_row_pitch, host_slice_pitch), region);
}

cl_int clEnqueueCopyBufferRect(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                               const size_t *src_origin, const size_t *dst_origin,
                               const size_t *region, size_t src_row_pitch, size_t src_slice_pitch,
                               size_t dst_row_pitch, size_t dst_slice_pitch, EVENT_PARAMS)
{
    return enqueue(ORDER(CL_COMMAND_COPY_BUFFER_RECT, false),
                   IN_BUFFER(dst_buffer, dst_origin, dst_row_pitch, dst_slice_pitch),
                   IN_BUFFER(src_buffer, src_origin, src_row_pitch, src_slice_pitch), region);
}

cl_int clEnqueueReadImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_read,
                          const size_t *origin, const size_t *region, size_t row_pitch,
                          size_t slice_pitch, void *ptr, EVENT_PARAMS)
{
    return enqueue(ORDER(CL_COMMAND_READ_IMAGE, blocking_read),
                   ON_HOST(ptr, AT(0), row_pitch, slice_pitch), IN_IMAGE(image, origin), region);
}

cl_int clEnqueueWriteImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_write,
                           const size_t *origin, const size_t *region, size_t input_row_pitch,
                           size_t input_slice_pitch, const void *ptr, EVENT_PARAMS)
{
    return enqueue(ORDER(CL_COMMAND_WRITE_IMAGE, blocking_write), IN_IMAGE(image, origin),
                   ON_HOST(ptr, AT(0), input_row_pitch, input_slice_pitch), region);
}

cl_int clEnqueueCopyImage(cl_command_queue command_queue, cl_mem src_image, cl_mem dst_image,
                          const size_t *src_origin, const size_t *dst_origin, const size_t *region,
                          EVENT_PARAMS)
{
    return enqueue(ORDER(CL_COMMAND_COPY_IMAGE, false), IN_IMAGE(dst_image, dst_origin),
                   IN_IMAGE(src_image, src_origin), region);
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue command_queue, cl_mem src_image,
                                  cl_mem dst_buffer, const size_t *src_origin, const size_t *region,
                                  size_t dst_offset, EVENT_PARAMS)
{
    return enqueue(ORDER(CL_COMMAND_COPY_IMAGE_TO_BUFFER, false),
                   IN_BUFFER(dst_buffer, AT(dst_offset), 0), IN_IMAGE(src_image, src_origin),
                   region);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue command_queue, cl_mem src_buffer,
                                  cl_mem dst_image, size_t src_offset, const size_t *dst_origin,
                                  const size_t *region, EVENT_PARAMS)
{
    return enqueue(ORDER(CL_COMMAND_COPY_BUFFER_TO_IMAGE, false), IN_IMAGE(dst_image, dst_origin),
                   IN_BUFFER(src_buffer, AT(src_offset), 0), region);
}

/* ---- Filling ---- */

enum { MOST_PATTERN_BYTES = 128 };

typedef struct Fill {
    Box box;
    size_t region[3], pattern_bytes;
    char pattern[MOST_PATTERN_BYTES];
} Fill;

static bool fill(cl_event command, Error *err)
{
    const Fill *f = command->details;
    Queue *queue = command->queue->device->queue;
    Rows rows;
    return side_of(f->box, queue, &rows, err) &&
           rows_fill(queue, rows, f->region, f->pattern, f->pattern_bytes, err);
}

static cl_int submit_fill(const Order *order, const Fill *f)
{
    cl_event command = command_new(order, fill, sizeof *f);
    *(Fill *)command->details = *f;
    command_hold(command, f->box.memory);
    return command_submit(order, command);
}

cl_int clEnqueueFillBuffer(cl_command_queue command_queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, EVENT_PARAMS)
{
    LOCKED;
    Order order = ORDER(CL_COMMAND_FILL_BUFFER, false);
    cl_int status = transfer_check(&order, buffer, false, 0);
    if (status) return status;
    if (!pattern || __builtin_popcountl(pattern_size) != 1 || pattern_size > MOST_PATTERN_BYTES ||
        (offset | size) % pattern_size || offset > buffer->size_bytes ||
        size > buffer->size_bytes - offset)
        return CL_INVALID_VALUE;
    Fill f = {{buffer, NULL, offset}, {size, 1, 1}, pattern_size};
    memcpy(f.pattern, pattern, pattern_size);
    return submit_fill(&order, &f);
}

cl_int clEnqueueFillImage(cl_command_queue command_queue, cl_mem image, const void *fill_color,
                          const size_t *origin, const size_t *region, EVENT_PARAMS)
{
    LOCKED;
    Order order = ORDER(CL_COMMAND_FILL_IMAGE, false);
    Fill f = {0};
    cl_int status = transfer_check(&order, image, true, 0);
    if (!status)
        status = fill_color ? image_box(image, origin, region, &f.box, f.region) : CL_INVALID_VALUE;
    if (status) return status;
    f.pattern_bytes = (size_t)image->image.element_bytes;
    image_encode(image, fill_color, f.pattern);
    return submit_fill(&order, &f);
}
