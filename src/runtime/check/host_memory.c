/* Reads host memory safely, and estimates where a host object ends. An object ends no later than
 * its pages do, or than the block that malloc gave it.
 *
 * malloc_usable_size needs the start of a block, and a program may map any part of one. So the
 * block is found from glibc's headers: two words before each block, of which the second is the
 * distance to the next header. Under another allocator these words form no chain, and only the
 * pages give a bound. */
#include "runtime/check/host_memory.h"

#include "base/loader/objects.h"

#include "base/file.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* AddressSanitizer's allocator, if the program has it, knows the exact end. */
extern void *asan_first_poisoned(const void *begin,
                                 size_t size_bytes) __asm__("__asan_region_is_poisoned")
    __attribute__((weak));

typedef struct Header {
    /* The last word of the previous block; for a block with its own pages, the padding before the
     * header. */
    size_t before_bytes;

    size_t size_bytes; /* with flags in its lowest bits */
} Header;

enum { HEADER_FLAGS = 7, HAS_OWN_PAGES = 2, PAGES_AT_ONCE = 256 };

static const uintptr_t no_end = UINTPTR_MAX;

bool host_read(void *to, const void *from, size_t size_bytes)
{
    struct iovec local = {to, size_bytes}, remote = {(void *)from, size_bytes};
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size_bytes;
}

void host_swap(void *a, void *b, size_t size_bytes)
{
    uint8_t *left = a, *right = b;
    for (size_t i = 0; i < size_bytes; i++) {
        uint8_t byte = left[i];
        if (byte == right[i]) continue;
        left[i] = right[i];
        right[i] = byte;
    }
}

bool host_is_static(const void *address)
{
    Object object;
    return address && object_at(address, &object);
}

static uintptr_t page_bytes(void)
{
    return (uintptr_t)sysconf(_SC_PAGESIZE);
}

/* The first unreadable page in the range, or `no_end`. This reads one byte of each page. It first
 * reads a byte of its own, to tell an unreadable page from a system call that is not allowed at
 * all. */
static uintptr_t end_of_pages(uintptr_t begin, uintptr_t end)
{
    for (uintptr_t page = begin - begin % page_bytes(); page < end;) {
        char bytes[PAGES_AT_ONCE] = {0};
        struct iovec local = {bytes, sizeof bytes}, remote[PAGES_AT_ONCE] = {{bytes, 1}};
        int count = 1;
        for (; count < PAGES_AT_ONCE && page < end; page += page_bytes())
            remote[count++] = (struct iovec){(void *)page, 1};
        ssize_t got = process_vm_readv(getpid(), &local, 1, remote, (unsigned long)count, 0);
        if (got < count) return got > 0 ? (uintptr_t)remote[got].iov_base : no_end;
    }
    return no_end;
}

/* A large block has pages of its own, with the header in the first. */
static uintptr_t end_of_large_block(uintptr_t pointer, uintptr_t begin)
{
    uintptr_t at = pointer - sizeof(Header);
    Header header;
    if (pointer % sizeof header || !host_read(&header, (void *)at, sizeof header) ||
        (header.size_bytes & HEADER_FLAGS) != HAS_OWN_PAGES)
        return no_end;
    uintptr_t end = at + header.size_bytes - HAS_OWN_PAGES;
    bool is_header = header.before_bytes == at % page_bytes() && end % page_bytes() == 0;
    return is_header && pointer <= begin && begin < end ? end : no_end;
}

/* The first header of the heap that sbrk extends, or 0. */
static uintptr_t heap_start(HeapWalk *walk)
{
    if (walk->has_looked) return walk->start;
    walk->has_looked = true;
    Arena *arena = arena_new();
    Error ignored;
    const char *maps = file_read(arena, "/proc/self/maps", NULL, &ignored);
    const char *line = maps ? strstr(maps, "[heap]\n") : NULL;
    while (line && line > maps && line[-1] != '\n') line--;
    if (line) walk->start = (uintptr_t)strtoull(line, NULL, 16);
    arena_free(arena);
    return walk->start;
}

/* Follows the chain of headers, and returns the first at or after `goal`, or 0 if the chain breaks.
 * Sets *last to the header before that one. */
static uintptr_t follow_headers(uintptr_t at, uintptr_t goal, uintptr_t heap_end, uintptr_t *last)
{
    while (at < goal) {
        size_t size_bytes = ((const Header *)at)->size_bytes & ~(size_t)HEADER_FLAGS;
        if (!size_bytes || size_bytes % sizeof(Header) || size_bytes > heap_end - at) return 0;
        *last = at;
        at += size_bytes;
    }
    return at;
}

/* Programs map the rows of a matrix in order, so the search starts where the last one ended. That
 * header may have been freed since. So if the block seems too short, it is looked up again from the
 * heap's start, and believed only if the chain spans the whole heap. */
static uintptr_t end_of_small_block(HeapWalk *walk, uintptr_t begin, uintptr_t end)
{
    uintptr_t start = heap_start(walk), heap_end = (uintptr_t)sbrk(0), ignored;
    if (!start || begin < start + sizeof(Header) || begin >= heap_end || heap_end % sizeof(Header))
        return no_end;
    uintptr_t goal = begin - sizeof(size_t) + 1;
    if (walk->last && walk->last < goal &&
        follow_headers(walk->last, goal, heap_end, &walk->last) + sizeof(size_t) >= end)
        return no_end;
    uintptr_t next = follow_headers(start, goal, heap_end, &walk->last);
    if (!next || next + sizeof(size_t) >= end) return no_end;
    return follow_headers(next, heap_end, heap_end, &ignored) ? next + sizeof(size_t) : no_end;
}

size_t host_room_bytes(HeapWalk *walk, const void *base, const void *begin, size_t size_bytes)
{
    if (!base || size_bytes > PTRDIFF_MAX) return size_bytes;
    uintptr_t start = (uintptr_t)begin, end = start + size_bytes;
    uintptr_t limit = end_of_large_block((uintptr_t)base, start);
    if (limit == no_end) limit = end_of_small_block(walk, start, end);
    if (limit == no_end) limit = end_of_pages(start, end);
    if (limit < end) end = limit < start ? start : limit;
    const void *poisoned = asan_first_poisoned ? asan_first_poisoned(begin, end - start) : NULL;
    return (poisoned ? (uintptr_t)poisoned : end) - start;
}
