/* Works out how much host memory a new mapping must cover. Items that overlap, and members of one
 * struct, must share an allocation. */
#include "api/openmp/data/extent.h"

#include <stdlib.h>

typedef struct ItemRange {
    uint64_t start, end;
    int item;
} ItemRange;

static int by_start(const void *left, const void *right)
{
    uint64_t a = ((const ItemRange *)left)->start, b = ((const ItemRange *)right)->start;
    return (a > b) - (a < b);
}

/* Sorts the items by address and compares neighbours. A struct member's range is extended to the
 * struct's base, so that it overlaps the other members. */
bool *extent_find_lone(Arena *arena, const Clauses *c)
{
    LIST(ItemRange) sorted = {0};
    for (int i = 0; i < c->construct->item_count; i++) {
        if (!has_storage(c, i)) continue;
        Span span = storage(c, i);
        uint64_t base =
            c->construct->items[i].flags & TROIKA_MEMBER ? (uintptr_t)c->data[i].base : span.start;
        LIST_PUSH(
            arena, sorted,
            {base < span.start ? base : span.start, base < span.end ? span.end : base + 1, i});
    }
    if (sorted.count) qsort(sorted.at, (size_t)sorted.count, sizeof(ItemRange), by_start);
    bool *is_lone = NEW_ARRAY(arena, bool, c->construct->item_count);
    uint64_t reached = 0;
    LIST_FOR (each, sorted) {
        bool is_last = each == sorted.at + sorted.count - 1;
        is_lone[each->item] = reached <= each->start && (is_last || each->end <= each[1].start);
        if (each->end > reached) reached = each->end;
    }
    return is_lone;
}

Extent extent_of(const Clauses *c, int i, bool is_lone)
{
    const TroikaItem *items = c->construct->items;
    Extent own = {storage(c, i), items[i].align_bytes}, joint = own;
    for (int k = 0; !is_lone && k < c->construct->item_count; k++) {
        if (k == i || !has_storage(c, k)) continue;
        Span other = storage(c, k);
        bool is_sibling =
            items[i].flags & items[k].flags & TROIKA_MEMBER && c->data[i].base == c->data[k].base;
        if (!is_sibling && (other.end <= joint.span.start || other.start >= joint.span.end))
            continue;
        own.is_shared = joint.is_shared = true;
        if (items[k].align_bytes > joint.align_bytes) joint.align_bytes = items[k].align_bytes;
        if (contains(joint.span, other)) continue;
        if (other.start < joint.span.start) joint.span.start = other.start;
        if (other.end > joint.span.end) joint.span.end = other.end;
        k = -1; /* start again, since the wider span may overlap items that were skipped */
    }
    bool is_already_mapped = joint.is_shared && mapping_find((void *)(uintptr_t)joint.span.start,
                                                             span_bytes(&joint.span));
    return is_already_mapped ? own : joint;
}
