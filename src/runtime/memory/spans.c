/* Adds spans to a set and removes them. The set is a treap: a search tree by address that is also a
 * heap by a hash of the address, which keeps it shallow in whatever order spans come and go. */
#include "runtime/memory/spans.h"

static uint64_t rank(const Span *span)
{
    uint64_t mixed = span->start * 0x9e3779b97f4a7c15U;
    return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U;
}

void spans_add(Span **set, Span *span)
{
    while (*set && rank(*set) > rank(span))
        set = span->start < (*set)->start ? &(*set)->below : &(*set)->above;

    /* The new span takes this subtree's place, and splits it into its two sides. */
    Span *rest = *set, **below = &span->below, **above = &span->above;
    *set = span;
    while (rest) {
        if (rest->start < span->start) {
            *below = rest;
            below = &rest->above;
            rest = rest->above;
        } else {
            *above = rest;
            above = &rest->below;
            rest = rest->below;
        }
    }
    *below = *above = NULL;
}

void spans_remove(Span **set, const Span *span)
{
    while (*set != span) set = span->start < (*set)->start ? &(*set)->below : &(*set)->above;

    Span *below = span->below, *above = span->above;
    while (below && above) {
        if (rank(below) > rank(above)) {
            *set = below;
            set = &below->above;
            below = below->above;
        } else {
            *set = above;
            set = &above->below;
            above = above->below;
        }
    }
    *set = below ? below : above;
}
