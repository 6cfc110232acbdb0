/* cudaMemcpy, cudaMemset and their relatives. Each is treated as a three-dimensional copy or fill,
 * of rows in slices. When the call returns, the host may read or reuse its memory. */
#include "api/cuda/calls.h"

#include "runtime/memory/rows.h"

#include <string.h>

typedef struct Side {
    const char *role;
    Rows rows;
    bool is_declared_on_device;
} Side;

static bool is_empty(const size_t *region)
{
    return !region[0] || !region[1] || !region[2];
}

/* Finds out whether one side of a copy is on the host or the device, and checks its bounds. As with
 * CUDA's unified addressing, the address decides, and not the cudaMemcpyKind. */
static cudaError_t locate(Side *side, const size_t *region, const char *call)
{
    Rows *rows = &side->rows;
    const Block *block = block_at(rows->start);
    if (block && rows->start == block->span.end && block_is_on_host(block)) block = NULL;
    rows->is_on_host = block_is_on_host(block);
    if (region[0] > rows->row_bytes && region[1] * region[2] > 1)
        return cuda_skip(cudaErrorInvalidPitchValue,
                         "%s did nothing: the pitch of its %s is less than the width", call,
                         side->role);
    if (!rows->start || (!block && side->is_declared_on_device))
        return cuda_skip(cudaErrorInvalidValue, "%s did nothing: its %s, %p, is not %s", call,
                         side->role, pointer_to(rows->start),
                         rows->start ? "in the device's memory" : "an address");
    size_t reach =
        region[0] + (region[1] - 1) * rows->row_bytes + (region[2] - 1) * rows->slice_bytes;
    if (block && block->kind != BLOCK_REGISTERED && reach > block->span.end - rows->start)
        return cuda_skip(cudaErrorInvalidValue,
                         "%s did nothing: it reaches %zu bytes, and its %s has %zu", call, reach,
                         side->role, (size_t)(block->span.end - rows->start));
    return cudaSuccess;
}

static cudaError_t copy(Rows to, Rows from, const size_t *region, enum cudaMemcpyKind kind,
                        cudaStream_t stream)
{
    ENTER_CUDA;
    if (kind > cudaMemcpyDefault)
        return cuda_skip(cudaErrorInvalidMemcpyDirection,
                         "cudaMemcpy did nothing: %u is no direction", kind);
    if (!stream_is_valid(stream))
        return cuda_skip(cudaErrorInvalidResourceHandle, "cudaMemcpy did nothing: no such stream");
    if (is_empty(region)) return cudaSuccess;
    bool is_within = kind == cudaMemcpyDeviceToDevice;
    Side target = {"destination", to, is_within || kind == cudaMemcpyHostToDevice},
         source = {"source", from, is_within || kind == cudaMemcpyDeviceToHost};
    cudaError_t error = locate(&target, region, "cudaMemcpy");
    if (!error) error = locate(&source, region, "cudaMemcpy");

    /* A running kernel may still be using pinned memory that this copy is about to access. */
    bool may_be_in_use = (target.rows.is_on_host && block_at(to.start)) ||
                         (source.rows.is_on_host && block_at(from.start));

    /* As in CUDA, an upload outside a stream first waits for all kernels. Programs' timers rely on
     * that. */
    bool is_plain_upload = source.rows.is_on_host && !stream;
    if (!error && (may_be_in_use || is_plain_upload)) error = cuda_finish(q);
    Error err;
    if (!error) error = cuda_error_from(rows_copy(q, target.rows, source.rows, region, &err), &err);
    return error || !target.rows.is_on_host || stream ? error : cuda_finish(q);
}

static Rows rows_of(struct cudaPitchedPtr pointer, struct cudaPos at)
{
    size_t slice_bytes = pointer.pitch * pointer.ysize;
    return (Rows){(uintptr_t)pointer.ptr + at.x + at.y * pointer.pitch + at.z * slice_bytes,
                  pointer.pitch, slice_bytes};
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *p, cudaStream_t stream)
{
    if (!p || p->srcArray || p->dstArray)
        return cuda_skip(cudaErrorNotSupported,
                         "cudaMemcpy3D did nothing: it takes no arrays; use cudaMemcpy2DToArray");
    return copy(rows_of(p->dstPtr, p->dstPos), rows_of(p->srcPtr, p->srcPos),
                (size_t[]){p->extent.width, p->extent.height, p->extent.depth}, p->kind, stream);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    return copy((Rows){(uintptr_t)to, to_pitch}, (Rows){(uintptr_t)from, from_pitch},
                (size_t[]){width, height, 1}, kind, stream);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return cudaMemcpy2DAsync(to, size, from, size, size, 1, kind, stream);
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr to, int byte, struct cudaExtent extent,
                              cudaStream_t stream)
{
    ENTER_CUDA;
    const size_t region[] = {extent.width, extent.height, extent.depth};
    if (!stream_is_valid(stream))
        return cuda_skip(cudaErrorInvalidResourceHandle, "cudaMemset did nothing: no such stream");
    if (is_empty(region)) return cudaSuccess;
    Side target = {"destination", rows_of(to, (struct cudaPos){0}), true};
    cudaError_t error = locate(&target, region, "cudaMemset");
    Error err;
    if (!error && !target.rows.is_on_host)
        return cuda_error_from(
            rows_fill(q, target.rows, region, &(uint8_t){(uint8_t)byte}, 1, &err), &err);
    if (!error) error = cuda_finish(q);
    for (size_t z = 0; !error && z < extent.depth; z++)
        for (size_t y = 0; y < extent.height; y++)
            memset(pointer_to(rows_of(to, (struct cudaPos){0, y, z}).start), byte, extent.width);
    return error;
}

/* ---- Symbols ---- */

static cudaError_t find_symbol(const void *symbol, Span *found)
{
    ENTER_CUDA;
    const Block *block = files_symbol_at(q, symbol);
    if (!block)
        return cuda_skip(
            cudaErrorInvalidSymbol,
            "%p is no variable of the device; pass the variable itself, not its address or name",
            symbol);
    *found = block->span;
    return cudaSuccess;
}

cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol)
{
    if (!pointer) return cuda_set_error(cudaErrorInvalidValue);
    Span found = {0};
    cudaError_t error = find_symbol(symbol, &found);
    if (!error) *pointer = pointer_to(found.start);
    return error;
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol)
{
    if (!size) return cuda_set_error(cudaErrorInvalidValue);
    Span found = {0};
    cudaError_t error = find_symbol(symbol, &found);
    if (!error) *size = span_bytes(&found);
    return error;
}

static cudaError_t find_part(const void *symbol, size_t offset, size_t size_bytes, void **part)
{
    Span found = {0};
    cudaError_t error = find_symbol(symbol, &found);
    if (error) return error;
    if (offset > span_bytes(&found) || size_bytes > span_bytes(&found) - offset)
        return cuda_skip(cudaErrorInvalidValue,
                         "a copy of %zu bytes from byte %zu on did nothing: the variable has %zu",
                         size_bytes, offset, span_bytes(&found));
    *part = pointer_to(found.start + offset);
    return cudaSuccess;
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size,
                                    size_t offset, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    void *to = NULL;
    cudaError_t error = find_part(symbol, offset, size, &to);
    return error ? error : cudaMemcpyAsync(to, from, size, kind, stream);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream)
{
    void *from = NULL;
    cudaError_t error = find_part(symbol, offset, size, &from);
    return error ? error : cudaMemcpyAsync(to, from, size, kind, stream);
}
