/* Managed and pinned memory on a device that cannot share the host's: a launch is given copies of
 * the blocks that it reaches, and is waited for.
 *
 * Any word in such a block that is an address in another is taken for a pointer. The host's
 * addresses are far from all numbers that programs usually hold. */
#include "api/cuda/calls.h"

#include "runtime/rows.h"

#include <string.h>

typedef struct Mirror {
    Block *block;
    char *image;
    LIST(size_t) pointers; /* offsets of the words that were changed */
} Mirror;

static bool copy(Mirrors *m, const Mirror *mirror, bool to_device, Error *err)
{
    size_t region[] = {span_bytes(&mirror->block->span), 1, 1};
    Rows host = {(uintptr_t)mirror->image, .is_on_host = true},
         device = {mirror->block->buffer->span.start};
    return rows_copy(m->queue, to_device ? device : host, to_device ? host : device, region, err);
}

static bool fill(Mirrors *m, Block *block, Error *err)
{
    size_t size_bytes = span_bytes(&block->span);
    LIST_FOR (each, m->filled)
        if ((*each)->block == block) return true;
    if (!block->buffer &&
        !(block->buffer = buffer_new_padded(m->queue, size_bytes, OVERRUN_BYTES, err)))
        return false;
    Mirror *mirror = NEW(m->arena, Mirror);
    *mirror = (Mirror){block, arena_copy(m->arena, pointer_to(block->span.start), size_bytes)};
    LIST_PUSH(m->arena, m->filled, mirror);
    for (size_t at = 0; at + sizeof(uint64_t) <= size_bytes; at += sizeof(uint64_t)) {
        uint64_t *word = (uint64_t *)(mirror->image + at), was = *word;
        if (!mirrors_fill(m, word, err)) return false;
        if (*word != was) LIST_PUSH(m->arena, mirror->pointers, at);
    }
    return copy(m, mirror, true, err);
}

bool mirrors_fill(Mirrors *m, uint64_t *address, Error *err)
{
    Block *block = block_at(*address);
    if (!block || !block->is_mirrored) return true;
    if (!fill(m, block, err)) return false;
    *address += block->buffer->span.start - block->span.start;
    return true;
}

static void restore(const Mirrors *m, uint64_t *address)
{
    const Buffer *buffer = buffer_at(m->queue, *address);
    LIST_FOR (each, m->filled)
        if (buffer == (*each)->block->buffer)
            *address += (*each)->block->span.start - buffer->span.start;
}

bool mirrors_bring_back(Mirrors *m, Error *err)
{
    LIST_FOR (each, m->filled) {
        const Mirror *mirror = *each;
        if (!copy(m, mirror, false, err)) return false;
        LIST_FOR (at, mirror->pointers) restore(m, (uint64_t *)(mirror->image + *at));
        memcpy(pointer_to(mirror->block->span.start), mirror->image,
               span_bytes(&mirror->block->span));
    }
    return true;
}
