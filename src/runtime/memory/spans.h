/* Sets of address ranges that do not overlap, searched in logarithmic time.
 *
 * A Span is embedded as the first member of the struct that it stands for, so a set allocates
 * nothing. A set is a pointer to its root, and NULL is the empty set. */
#ifndef TROIKA_RUNTIME_MEMORY_SPANS_H
#define TROIKA_RUNTIME_MEMORY_SPANS_H

#include <stddef.h>
#include <stdint.h>

typedef struct Span {
    uint64_t start, end; /* never empty, and fixed while it is in a set */
    struct Span *below, *above;
} Span;

void spans_add(Span **set, Span *span);
void spans_remove(Span **set, const Span *span);

/* The span that holds the address, or else the next one above it, or NULL. */
static inline Span *spans_from(Span *set, uint64_t address)
{
    Span *next = NULL;
    while (set) {
        if (address < set->end) next = set;
        if (address >= set->start && address < set->end) break;
        set = address < set->start ? set->below : set->above;
    }
    return next;
}

/* The lowest span that shares a byte with [start, end), or NULL. */
static inline Span *spans_overlapping(Span *set, uint64_t start, uint64_t end)
{
    Span *span = spans_from(set, start);
    return span && span->start < end ? span : NULL;
}

static inline Span *spans_holding(Span *set, uint64_t address)
{
    return spans_overlapping(set, address, address + 1);
}

static inline size_t span_bytes(const Span *span)
{
    return span->end - span->start;
}

#endif
