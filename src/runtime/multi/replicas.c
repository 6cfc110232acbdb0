/* A region is cut into stretches, each with the set of those who hold its present contents. */
#include "runtime/multi/replicas.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct Stretch {
    uint64_t start;
    unsigned holders; /* a bit for each; none while nothing has been put there */
    struct Stretch *next;
} Stretch;

typedef struct Region {
    Span span;
    Buffer *replicas[MOST_MEMBERS];
    Arena *arena;
    Stretch *stretches, *spare;
} Region;

static void *at_home(uint64_t address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

bool replicas_alloc(Device *d, size_t size_bytes, DevPtr *out, Error *err)
{
    if (!size_bytes) size_bytes = 1;
    void *home = mmap(NULL, size_bytes + 1, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (home == MAP_FAILED)
        return error_coded(
            err, ERROR_HOST_MEMORY,
            "out of memory: the host has no room for %zu more bytes; map less at a time",
            size_bytes);
    Arena *arena = arena_new();
    Region *r = NEW(arena, Region);
    *out = (uintptr_t)home;
    *r = (Region){{*out, *out + size_bytes}, .arena = arena, .stretches = NEW(arena, Stretch)};
    r->stretches->start = *out;
    spans_add(&((MultiDevice *)d->state)->regions, &r->span);
    return true;
}

void replicas_release(Device *d, DevPtr address)
{
    MultiDevice *multi = d->state;
    Region *r = (Region *)spans_holding(multi->regions, address);
    if (!r) return;
    spans_remove(&multi->regions, &r->span);
    for (int m = 0; m < multi->count; m++) buffer_free(multi->members[m], r->replicas[m]);
    munmap(at_home(address), span_bytes(&r->span) + 1);
    arena_free(r->arena);
}

/* ---- stretches ---- */

static uint64_t end_of(const Region *r, const Stretch *s)
{
    return s->next ? s->next->start : r->span.end;
}

/* The stretch that starts at the address; NULL at the region's end. */
static Stretch *cut_at(Region *r, uint64_t address)
{
    Stretch *s = r->stretches;
    while (s && end_of(r, s) <= address) s = s->next;
    if (!s || s->start == address) return s;
    Stretch *rest = r->spare ? r->spare : NEW(r->arena, Stretch);
    r->spare = r->spare ? rest->next : NULL;
    *rest = (Stretch){address, s->holders, s->next};
    return s->next = rest;
}

static void join_equals(Region *r)
{
    for (Stretch *s = r->stretches, *next; (next = s->next);) {
        if (next->holders != s->holders) {
            s = next;
            continue;
        }
        s->next = next->next;
        next->next = r->spare;
        r->spare = next;
    }
}

#define STRETCHES_FOR(s, r, span)                                                                \
    for (Stretch *after_ = cut_at(r, (span).end), *(s) = cut_at(r, (span).start); (s) != after_; \
         (s) = (s)->next)

static void hand_to(Region *r, Span span, int holder)
{
    STRETCHES_FOR (s, r, span) s->holders = 1U << holder;
    join_equals(r);
}

/* ---- moving bytes ---- */

/* 0 on failure. */
static DevPtr address_on(MultiDevice *multi, Region *r, int member, uint64_t address, Error *err)
{
    Buffer **replica = &r->replicas[member];
    if (!*replica)
        *replica = buffer_new_anywhere(multi->members[member], span_bytes(&r->span), 0, err);
    return *replica ? (*replica)->span.start + (address - r->span.start) : 0;
}

static bool exchange(MultiDevice *multi, Region *r, int holder, Copy copy, Error *err)
{
    if (holder == HOME) {
        void *home = at_home(copy.dev);
        if (home != copy.host)
            memcpy(copy.kind == COPY_IN ? home : copy.host, copy.kind == COPY_IN ? copy.host : home,
                   copy.size_bytes);
        return true;
    }
    Queue *q = multi->members[holder];
    DevPtr address = address_on(multi, r, holder, copy.dev, err);
    return address &&
           (copy.kind == COPY_IN ? queue_write(q, address, copy.host, copy.size_bytes, NULL, err)
                                 : queue_read(q, copy.host, address, copy.size_bytes, NULL, err));
}

/* A CPU's replica is host memory already; any other goes by way of home. */
static bool fetch(MultiDevice *multi, Region *r, const Stretch *s, int to, Error *err)
{
    int from = s->holders & 1U << HOME ? HOME : __builtin_ctz(s->holders);
    Copy copy = {COPY_OUT, s->start, 0, at_home(s->start), end_of(r, s) - s->start};
    if (from != HOME && queue_can_borrow(multi->members[from])) {
        if (!queue_finish(multi->members[from], err)) return false;
        copy.host = at_home(address_on(multi, r, from, s->start, err));
    } else if (!exchange(multi, r, from, copy, err)) {
        return false;
    }
    copy.kind = COPY_IN;
    return exchange(multi, r, to, copy, err);
}

static bool provide(MultiDevice *multi, Region *r, Span span, int holder, Error *err)
{
    STRETCHES_FOR (s, r, span) {
        if (!s->holders || s->holders & 1U << holder) continue;
        if (!fetch(multi, r, s, holder, err)) return false;
        s->holders |= 1U << holder;
    }
    join_equals(r);
    return true;
}

/* New bytes go to whoever had the old ones, who is likely to use them next. */
static bool copy_with_host(MultiDevice *multi, Region *r, const Copy *whole, Error *err)
{
    Span span = {whole->dev, whole->dev + whole->size_bytes};
    STRETCHES_FOR (s, r, span) {
        if (!s->holders && whole->kind == COPY_OUT) continue;
        int holder = s->holders ? __builtin_ctz(s->holders) : multi->lead;
        Copy part = {whole->kind, s->start, 0, (char *)whole->host + (s->start - span.start),
                     end_of(r, s) - s->start};
        if (!exchange(multi, r, holder, part, err)) return false;
        if (whole->kind == COPY_IN) s->holders = 1U << holder;
    }
    join_equals(r);
    return true;
}

bool replicas_copy(DevQueue *q, const Copy *copy, Error *err)
{
    MultiDevice *multi = q->device->state;
    Region *r = (Region *)spans_holding(multi->regions, copy->dev);
    if (!r || copy->size_bytes > r->span.end - copy->dev)
        return error_set(
            err,
            "a copy of %zu bytes goes outside the device's buffers; check its address and size",
            copy->size_bytes);
    if (copy->kind != COPY_WITHIN) return copy_with_host(multi, r, copy, err);
    void *staging = malloc(copy->size_bytes);
    bool ok = staging ? dev_read(q, staging, copy->source, copy->size_bytes, err) &&
                            dev_write(q, copy->dev, staging, copy->size_bytes, err)
                      : error_coded(err, ERROR_HOST_MEMORY,
                                    "out of host memory while copying between buffers");
    free(staging);
    return ok;
}

/* ---- launches ---- */

static Span span_of(const Reach *reach, Range bytes)
{
    uint64_t start = reach->buffer->span.start;
    return (Span){start + (uint64_t)bytes.least, start + (uint64_t)bytes.most + 1};
}

bool replicas_provide(MultiDevice *multi, int member, const Reach *reach, const IrArg *args,
                      IrArg *own, int count, Error *err)
{
    Region *r = (Region *)spans_holding(multi->regions, reach->buffer->allocation);
    if (!address_on(multi, r, member, r->span.start, err)) return false;
    for (int p = 0; p < count; p++)
        if (args[p].buffer_address == r->span.start)
            own[p] = buffer_argument(r->replicas[member],
                                     address_on(multi, r, member, args[p].value.u, err));
    return (range_is_none(reach->reads) ||
            provide(multi, r, span_of(reach, reach->reads), member, err)) &&
           (range_is_none(reach->writes) ||
            provide(multi, r, span_of(reach, reach->writes), member, err));
}

void replicas_note_writes(MultiDevice *multi, int member, const Reach *reach)
{
    if (!range_is_none(reach->writes))
        hand_to((Region *)spans_holding(multi->regions, reach->buffer->allocation),
                span_of(reach, reach->writes), member);
}

bool replicas_bring_home(MultiDevice *multi, Error *err)
{
    for (Span *span = spans_from(multi->regions, 0); span;
         span = spans_from(multi->regions, span->end)) {
        if (!provide(multi, (Region *)span, *span, HOME, err)) return false;
        hand_to((Region *)span, *span, HOME);
    }
    return true;
}
