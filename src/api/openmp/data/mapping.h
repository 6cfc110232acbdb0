/* OpenMP's device data environment: which host memory has a copy on the device, and how often it
 * has been mapped. All of it needs the session's lock. */
#ifndef TROIKA_API_OPENMP_DATA_MAPPING_H
#define TROIKA_API_OPENMP_DATA_MAPPING_H

#include "api/openmp/entry.h"

/* The functions below work on the data environment that is selected. */
int mapping_environment(void);
void mapping_select(int environment);

/* The reference count of a global, and of memory from omp_target_associate_ptr. */
static const int64_t MAPPED_FOR_EVER = INT64_MAX;

typedef struct Mapping {
    Span span;      /* host addresses */
    uintptr_t base; /* of the array or struct, below the span if only a part is mapped */
    Buffer *buffer; /* NULL for associated memory that is not ours */
    DevPtr address; /* of the span's start */
    bool owns_buffer;
    bool is_pointed_at; /* by an attached pointer */
    int environment;
    int64_t references;
    int pins, exclusive_pins,
        paused_references; /* held by regions that wait for their code: see pauses.c */
    /* The values of openmp.step when it was created and last counted. They let a construct change
     * the count once, however many of its items match. */
    uint64_t created_in, counted_in;
    Span *attachments;       /* pointers in it whose device copies differ from the host's */
    struct History *history; /* under TROIKA_CHECK */
    struct Mapping *next_spare;
} Mapping;

/* Whether only paused regions keep it on the device. Accepts NULL. */
static inline bool mapping_is_temporary(const Mapping *mapping)
{
    return mapping && mapping->pins && mapping->references <= mapping->paused_references;
}

static inline DevPtr mapping_translate(const Mapping *mapping, const void *host)
{
    return mapping->address + ((uintptr_t)host - mapping->span.start);
}

static inline uint8_t *mapping_host(const Mapping *mapping)
{
    return (uint8_t *)(uintptr_t)mapping->span.start;
}

/* The lowest mapping that shares a byte with the range; with size 0, that holds the address. */
Mapping *mapping_find(const void *host, size_t size_bytes);

/* The mapping that a pointer belongs to. Besides pointing into it, the pointer may point at the
 * start of an array of which a later part is mapped, or just past the end of anything but a
 * scalar. */
Mapping *mapping_of_pointer(const void *host);

/* Iterates over the mappings of all environments. NULL gives the first. */
Mapping *mapping_after(const Mapping *mapping);

/* Adds a mapping with no references, for a range that is not mapped yet. NULL on failure. */
Mapping *mapping_new(Span host, Buffer *buffer, DevPtr address, Error *err);
void mapping_remove(Queue *q, Mapping *mapping);

/* Makes the device's copy of the pointer at `pointer`, which is in the mapping, hold `value`. */
bool mapping_attach(Queue *q, Mapping *mapping, const void *pointer, DevPtr value, Error *err);

/* Copies a range that is in the mapping. Each side keeps its attached pointers. */
bool mapping_copy(Queue *q, Mapping *mapping, Span host, CopyKind kind, Site *site, Error *err);

#endif
