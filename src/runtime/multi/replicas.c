/* Allocates a multi-device's memory, and moves bytes between its replicas. Each allocation is
 * divided into segments, and each segment has the set of holders that have its current contents. */
#include "runtime/multi/replicas.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct Segment {
    uint64_t start;
    unsigned holders; /* a bit for each holder; 0 until the segment is first written */
    struct Segment *next;
} Segment;

typedef struct Allocation {
    Span span;
    Buffer *replicas[MOST_MEMBERS];
    Arena *arena;
    Segment *segments, *free_segments;
} Allocation;

static void *host_pointer(uint64_t address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

bool replicas_alloc(Device *d, size_t size_bytes, DevPtr *out, Error *err)
{
    if (!size_bytes) size_bytes = 1;
    void *host = mmap(NULL, size_bytes + 1, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (host == MAP_FAILED)
        return error_coded(
            err, ERROR_HOST_MEMORY,
            "out of memory: the host has no room for %zu more bytes; map less at a time",
            size_bytes);
    Arena *arena = arena_new();
    Allocation *allocation = NEW(arena, Allocation);
    *out = (uintptr_t)host;
    *allocation =
        (Allocation){{*out, *out + size_bytes}, .arena = arena, .segments = NEW(arena, Segment)};
    allocation->segments->start = *out;
    spans_add(&((MultiDevice *)d->state)->allocations, &allocation->span);
    return true;
}

void replicas_release(Device *d, DevPtr address)
{
    MultiDevice *multi = d->state;
    Allocation *allocation = (Allocation *)spans_holding(multi->allocations, address);
    if (!allocation) return;
    spans_remove(&multi->allocations, &allocation->span);
    for (int m = 0; m < multi->count; m++) buffer_free(multi->members[m], allocation->replicas[m]);
    munmap(host_pointer(address), span_bytes(&allocation->span) + 1);
    arena_free(allocation->arena);
}

/* ---- Segments ---- */

static uint64_t end_of(const Allocation *allocation, const Segment *segment)
{
    return segment->next ? segment->next->start : allocation->span.end;
}

/* Returns the segment that starts at the address, splitting one if necessary; NULL at the
 * allocation's end. */
static Segment *split_at(Allocation *allocation, uint64_t address)
{
    Segment *segment = allocation->segments;
    while (segment && end_of(allocation, segment) <= address) segment = segment->next;
    if (!segment || segment->start == address) return segment;
    Segment *rest =
        allocation->free_segments ? allocation->free_segments : NEW(allocation->arena, Segment);
    allocation->free_segments = allocation->free_segments ? rest->next : NULL;
    *rest = (Segment){address, segment->holders, segment->next};
    return segment->next = rest;
}

static void merge_equal_segments(Allocation *allocation)
{
    for (Segment *segment = allocation->segments, *next; (next = segment->next);) {
        if (next->holders != segment->holders) {
            segment = next;
            continue;
        }
        segment->next = next->next;
        next->next = allocation->free_segments;
        allocation->free_segments = next;
    }
}

#define SEGMENTS_FOR(segment, allocation, span)                   \
    for (Segment *after_ = split_at(allocation, (span).end),      \
                 *(segment) = split_at(allocation, (span).start); \
         (segment) != after_; (segment) = (segment)->next)

static void set_sole_holder(Allocation *allocation, Span span, int holder)
{
    SEGMENTS_FOR (segment, allocation, span) segment->holders = 1U << holder;
    merge_equal_segments(allocation);
}

/* ---- Moving bytes ---- */

/* Translates an address to the member's replica, which is allocated on first use. Returns 0 on
 * failure. */
static DevPtr address_on(MultiDevice *multi, Allocation *allocation, int member, uint64_t address,
                         Error *err)
{
    Buffer **replica = &allocation->replicas[member];
    if (!*replica)
        *replica =
            buffer_new_or_spill(multi->members[member], span_bytes(&allocation->span), 0, err);
    return *replica ? (*replica)->span.start + (address - allocation->span.start) : 0;
}

static bool copy_with_holder(MultiDevice *multi, Allocation *allocation, int holder, Copy copy,
                             Error *err)
{
    if (holder == HOST_HOLDER) {
        void *host = host_pointer(copy.dev);
        if (host != copy.host)
            memcpy(copy.kind == COPY_IN ? host : copy.host, copy.kind == COPY_IN ? copy.host : host,
                   copy.size_bytes);
        return true;
    }
    Queue *q = multi->members[holder];
    DevPtr address = address_on(multi, allocation, holder, copy.dev, err);
    return address &&
           (copy.kind == COPY_IN ? queue_write(q, address, copy.host, copy.size_bytes, NULL, err)
                                 : queue_read(q, copy.host, address, copy.size_bytes, NULL, err));
}

/* Copies a segment to the holder `to`. A CPU's replica is host memory and is read directly; any
 * other is staged through the host memory at the multi-device's own addresses. */
static bool fetch(MultiDevice *multi, Allocation *allocation, const Segment *segment, int to,
                  Error *err)
{
    int from = segment->holders & 1U << HOST_HOLDER ? HOST_HOLDER : __builtin_ctz(segment->holders);
    Copy copy = {COPY_OUT, segment->start, 0, host_pointer(segment->start),
                 end_of(allocation, segment) - segment->start};
    if (from != HOST_HOLDER && queue_can_use_host_memory(multi->members[from])) {
        if (!queue_finish(multi->members[from], err)) return false;
        copy.host = host_pointer(address_on(multi, allocation, from, segment->start, err));
    } else if (!copy_with_holder(multi, allocation, from, copy, err)) {
        return false;
    }
    copy.kind = COPY_IN;
    return copy_with_holder(multi, allocation, to, copy, err);
}

static bool make_current(MultiDevice *multi, Allocation *allocation, Span span, int holder,
                         Error *err)
{
    SEGMENTS_FOR (segment, allocation, span) {
        if (!segment->holders || segment->holders & 1U << holder) continue;
        if (!fetch(multi, allocation, segment, holder, err)) return false;
        segment->holders |= 1U << holder;
    }
    merge_equal_segments(allocation);
    return true;
}

/* An upload goes to a holder of the old contents, which is likely to use the new ones next. */
static bool copy_with_host(MultiDevice *multi, Allocation *allocation, const Copy *whole,
                           Error *err)
{
    Span span = {whole->dev, whole->dev + whole->size_bytes};
    SEGMENTS_FOR (segment, allocation, span) {
        if (!segment->holders && whole->kind == COPY_OUT) continue;
        int holder = segment->holders ? __builtin_ctz(segment->holders) : multi->lead;
        Copy part = {whole->kind, segment->start, 0,
                     (char *)whole->host + (segment->start - span.start),
                     end_of(allocation, segment) - segment->start};
        if (!copy_with_holder(multi, allocation, holder, part, err)) return false;
        if (whole->kind == COPY_IN) segment->holders = 1U << holder;
    }
    merge_equal_segments(allocation);
    return true;
}

bool replicas_copy(DevQueue *q, const Copy *copy, Error *err)
{
    MultiDevice *multi = q->device->state;
    Allocation *allocation = (Allocation *)spans_holding(multi->allocations, copy->dev);
    if (!allocation || copy->size_bytes > allocation->span.end - copy->dev)
        return error_set(
            err,
            "a copy of %zu bytes goes outside the device's buffers; check its address and size",
            copy->size_bytes);
    if (copy->kind != COPY_WITHIN) return copy_with_host(multi, allocation, copy, err);
    void *staging = malloc(copy->size_bytes);
    bool ok = staging ? dev_read(q, staging, copy->source, copy->size_bytes, err) &&
                            dev_write(q, copy->dev, staging, copy->size_bytes, err)
                      : error_coded(err, ERROR_HOST_MEMORY,
                                    "out of host memory while copying between buffers");
    free(staging);
    return ok;
}

/* ---- Launches ---- */

static Span span_of(const BufferFootprint *touched, Range bytes)
{
    uint64_t start = touched->buffer->span.start;
    return (Span){start + (uint64_t)bytes.least, start + (uint64_t)bytes.most + 1};
}

bool replicas_provide(MultiDevice *multi, int member, const BufferFootprint *touched,
                      const IrArg *args, IrArg *member_args, int count, Error *err)
{
    Allocation *allocation =
        (Allocation *)spans_holding(multi->allocations, touched->buffer->allocation);
    if (!address_on(multi, allocation, member, allocation->span.start, err)) return false;
    for (int p = 0; p < count; p++)
        if (args[p].buffer_address == allocation->span.start)
            member_args[p] =
                buffer_argument(allocation->replicas[member],
                                address_on(multi, allocation, member, args[p].value.u, err));
    return (range_is_none(touched->reads) ||
            make_current(multi, allocation, span_of(touched, touched->reads), member, err)) &&
           (range_is_none(touched->writes) ||
            make_current(multi, allocation, span_of(touched, touched->writes), member, err));
}

void replicas_note_writes(MultiDevice *multi, int member, const BufferFootprint *touched)
{
    if (!range_is_none(touched->writes))
        set_sole_holder(
            (Allocation *)spans_holding(multi->allocations, touched->buffer->allocation),
            span_of(touched, touched->writes), member);
}

bool replicas_gather_on_host(MultiDevice *multi, Error *err)
{
    for (Span *span = spans_from(multi->allocations, 0); span;
         span = spans_from(multi->allocations, span->end)) {
        if (!make_current(multi, (Allocation *)span, *span, HOST_HOLDER, err)) return false;
        set_sole_holder((Allocation *)span, *span, HOST_HOLDER);
    }
    return true;
}
