/* The table of mappings, and copies that respect attached pointers. */
#include "api/openmp/data/mapping.h"

#include "api/openmp/mistakes/mistakes.h"

#include <stdlib.h>
#include <string.h>

typedef struct Attachment {
    Span span; /* the pointer's own bytes on the host */
    DevPtr value;
    uint64_t host_value; /* saved here while a copy from the device overwrites it */
} Attachment;

int mapping_environment(void)
{
    return openmp.selected;
}

/* Each environment has its own copy of a global, but in the check's reference run only one copy can
 * be placed at the global's host address. So switching environments clears every `home`, and each
 * launch sets it again for the globals that it uses. */
void mapping_select(int environment)
{
    if (environment == openmp.selected) return;
    for (Mapping *m = mapping_after(NULL); m; m = mapping_after(m))
        if (m->owns_buffer) m->buffer->label.home = NULL;
    openmp.selected = environment;
}

Mapping *mapping_find(const void *host, size_t size_bytes)
{
    uintptr_t start = (uintptr_t)host;
    return (Mapping *)spans_overlapping(openmp.environments[openmp.selected], start,
                                        start + (size_bytes ? size_bytes : 1));
}

Mapping *mapping_after(const Mapping *mapping)
{
    uint64_t from = mapping ? mapping->span.end : 0;
    for (int e = mapping ? mapping->environment : 0; e < ENVIRONMENT_COUNT; e++, from = 0) {
        Span *next = spans_from(openmp.environments[e], from);
        if (next) return (Mapping *)next;
    }
    return NULL;
}

Mapping *mapping_of_pointer(const void *host)
{
    uintptr_t address = (uintptr_t)host;
    if (!address) return NULL;
    Mapping *next = (Mapping *)spans_from(openmp.environments[openmp.selected], address);
    if (next && (next->span.start <= address || next->base <= address)) return next;
    Mapping *before = (Mapping *)spans_holding(openmp.environments[openmp.selected], address - 1);
    const char *layout = before && before->buffer ? before->buffer->label.layout : NULL;
    return !layout || *layout == '[' || *layout == '{' ? before : NULL;
}

Mapping *mapping_new(Span host, Buffer *buffer, DevPtr address, Error *err)
{
    Mapping *mapping = openmp.spare_mappings ? openmp.spare_mappings : calloc(1, sizeof *mapping);
    if (!mapping) {
        error_coded(err, ERROR_HOST_MEMORY, "out of host memory");
        return NULL;
    }
    openmp.spare_mappings = mapping->next_spare;
    *mapping = (Mapping){.span = host,
                         .base = host.start,
                         .buffer = buffer,
                         .address = address,
                         .environment = openmp.selected};
    spans_add(&openmp.environments[openmp.selected], &mapping->span);
    return mapping;
}

void mapping_remove(Queue *q, Mapping *mapping)
{
    if (mapping->history) mistakes_unmapped(mapping);
    while (mapping->attachments) {
        Span *attachment = mapping->attachments;
        spans_remove(&mapping->attachments, attachment);
        free(attachment);
    }
    if (mapping->owns_buffer) buffer_free(q, mapping->buffer);
    spans_remove(&openmp.environments[mapping->environment], &mapping->span);
    mapping->next_spare = openmp.spare_mappings;
    openmp.spare_mappings = mapping;
}

static void *host_pointer(const Attachment *attachment)
{
    return (void *)(uintptr_t)attachment->span.start;
}

static bool write_attachment(Queue *q, const Mapping *mapping, const Attachment *a, Error *err)
{
    return queue_write(q, mapping_translate(mapping, host_pointer(a)), &a->value, sizeof a->value,
                       NULL, err);
}

bool mapping_attach(Queue *q, Mapping *mapping, const void *pointer, DevPtr value, Error *err)
{
    Span place = {(uintptr_t)pointer, (uintptr_t)pointer + sizeof(void *)};
    Attachment *a = (Attachment *)spans_overlapping(mapping->attachments, place.start, place.end);
    if (!a) {
        a = malloc(sizeof *a);
        if (!a) return error_coded(err, ERROR_HOST_MEMORY, "out of host memory");
        a->span = place;
        spans_add(&mapping->attachments, &a->span);
    }
    a->value = value;
    return write_attachment(q, mapping, a, err);
}

static Attachment *attachment_in(const Mapping *mapping, uint64_t start, uint64_t end)
{
    return start < end ? (Attachment *)spans_overlapping(mapping->attachments, start, end) : NULL;
}

#define ATTACHMENTS_FOR(a, mapping, range)                                           \
    for (Attachment * (a) = attachment_in(mapping, (range).start, (range).end); (a); \
         (a) = attachment_in(mapping, (a)->span.end, (range).end))

bool mapping_copy(Queue *q, Mapping *mapping, Span host, CopyKind kind, Site *site, Error *err)
{
    void *bytes = (void *)(uintptr_t)host.start;
    DevPtr address = mapping_translate(mapping, bytes);
    if (kind == COPY_IN) {
        if (!queue_write(q, address, bytes, span_bytes(&host), site, err)) return false;
        ATTACHMENTS_FOR (a, mapping, host)
            if (!write_attachment(q, mapping, a, err)) return false;
    } else {
        ATTACHMENTS_FOR (a, mapping, host) memcpy(&a->host_value, host_pointer(a), sizeof(void *));
        if (!queue_read(q, bytes, address, span_bytes(&host), site, err)) return false;
        ATTACHMENTS_FOR (a, mapping, host) memcpy(host_pointer(a), &a->host_value, sizeof(void *));
    }
    return true;
}
