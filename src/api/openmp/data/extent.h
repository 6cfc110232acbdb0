/* The host memory that an item names, and how much its new mapping must hold. */
#ifndef TROIKA_API_OPENMP_DATA_EXTENT_H
#define TROIKA_API_OPENMP_DATA_EXTENT_H

#include "api/openmp/data/clauses.h"

static inline bool has_storage(const Clauses *c, int i)
{
    return c->construct->items[i].kind == TROIKA_MAP && c->data[i].size_bytes;
}

static inline Span storage(const Clauses *c, int i)
{
    uintptr_t start = (uintptr_t)c->data[i].begin;
    return (Span){start, start + c->data[i].size_bytes};
}

static inline bool contains(Span outer, Span inner)
{
    return outer.start <= inner.start && inner.end <= outer.end;
}

typedef struct Extent {
    Span span;
    unsigned align_bytes;
    bool is_shared; /* another item lies in it too */
} Extent;

/* For each item, whether it certainly shares its mapping with no other. This spares extent_of a
 * search for every item of a long list, such as the rows of a matrix. */
bool *extent_find_lone(Arena *arena, const Clauses *c);

Extent extent_of(const Clauses *c, int i, bool is_lone);

#endif
