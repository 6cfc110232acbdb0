/* malloc, operator new and OpenMP's allocators, on the device heap of ir/heap.h.
 *
 * A bitmap has a bit for each unit of the heap. A thread looks for a run of clear bits and sets
 * them atomically; if another thread has set one first, it clears its own and looks again. No
 * thread ever waits for another, which could hang the items of a warp, or those that a CPU runs one
 * after another. Freeing clears the bits, so neighbouring blocks merge by themselves. */
#include "ir/heap.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RELAXED __ATOMIC_RELAXED

/* What precedes each block. No word of it looks like an address, since the runtime relocates all
 * that do when it copies the heap. */
typedef struct Header {
    unsigned first, mark;      /* the first unit, which alignment may put before the header */
    unsigned units, allocator; /* the handle from omp_init_allocator, or 0 */
} Header;

extern Header memory[] __asm__(HEAP_MEMORY);
extern HeapState state __asm__(HEAP_STATE);
_Noreturn void trap(const char *message) __asm__("troika.trap");

_Static_assert(sizeof(Header) == HEAP_UNIT_BYTES, "a header takes one unit");

static const unsigned allocated_mark = 0xa110c8edU, nowhere = ~0U;

enum {
    WORD = HEAP_UNITS_IN_WORD,
    LEAST_WINDOW_UNITS = 4096,
    LARGE_DIVISOR = 64 /* a block is large if it takes this part of the heap */
};

/* ---- The bitmap ---- */

/* The first run of free units from `start` on, or `nowhere`. */
static unsigned find_run(unsigned start, unsigned units)
{
    for (unsigned at = start; start + units <= state.units;) {
        uint64_t word = __atomic_load_n(&state.taken[at / WORD], RELAXED) >> at % WORD;
        unsigned clear = word ? (unsigned)__builtin_ctzll(word) : WORD - at % WORD;
        at += clear;
        if (at - start >= units) return start;
        if (word) start = at += (unsigned)__builtin_ctzll(~(word >> clear));
    }
    return nowhere;
}

/* The bits from `at` up to `end`, as far as they lie in the word of `at`. */
static unsigned mask_of(unsigned at, unsigned end)
{
    return (end - at < WORD ? (1U << (end - at)) - 1 : ~0U) << at % WORD;
}

static unsigned next_word(unsigned at)
{
    return (at | (WORD - 1)) + 1;
}

static void clear_bits(unsigned first, unsigned end)
{
    for (unsigned at = first; at < end; at = next_word(at))
        __atomic_fetch_and(&state.taken[at / WORD], ~mask_of(at, end), RELAXED);
}

/* Sets all of the bits, or none. */
static bool claim_bits(unsigned first, unsigned end)
{
    for (unsigned at = first; at < end; at = next_word(at)) {
        unsigned mask = mask_of(at, end);
        unsigned old = __atomic_fetch_or(&state.taken[at / WORD], mask, RELAXED);
        if (!(old & mask)) continue;
        __atomic_fetch_and(&state.taken[at / WORD], old | ~mask, RELAXED);
        clear_bits(first, at);
        return false;
    }
    return true;
}

/* Each attempt starts at a place of its own, which the cursor hands out, so that threads rarely
 * want the same units. The cursor goes round a window of a few times the units in use. That keeps
 * the rest of the heap in one piece. Large blocks are few, and take the lowest place that fits. */
static unsigned claim_run(unsigned units, unsigned used)
{
    unsigned window = 4U << (31 - __builtin_clz(used | LEAST_WINDOW_UNITS / 4));
    bool is_large = units >= state.units / LARGE_DIVISOR;
    for (;;) {
        unsigned ticket = __atomic_fetch_add(&state.cursor, units, RELAXED);
        unsigned start = is_large ? 0 : ticket & (window - 1), first;
        while ((first = find_run(start, units)) == nowhere && start) start = 0;
        if (first == nowhere) return nowhere;
        unsigned skipped = (first - ticket) & (window - 1);
        if (skipped) __atomic_fetch_max(&state.cursor, ticket + skipped + units, RELAXED);
        if (claim_bits(first, first + units)) return first;
    }
}

/* The count of used units turns a request away without a search once the heap is full. It is read
 * before it is raised, so that a hopeless request does not make others fail meanwhile. */
static unsigned take_units(uint64_t wanted)
{
    unsigned first = nowhere, units = (unsigned)wanted;
    if (wanted + __atomic_load_n(&state.used, RELAXED) <= state.units) {
        uint64_t used = wanted + __atomic_fetch_add(&state.used, units, RELAXED);
        if (used <= state.units) first = claim_run(units, (unsigned)used);
        if (first == nowhere) __atomic_fetch_sub(&state.used, units, RELAXED);
    }
    if (first == nowhere) __atomic_fetch_add(&state.refusals, 1, RELAXED);
    return first;
}

/* ---- Blocks ---- */

static bool is_power_of_two(size_t number)
{
    return number && !(number & (number - 1));
}

static uint64_t units_for(size_t size_bytes)
{
    return size_bytes / HEAP_UNIT_BYTES + (size_bytes % HEAP_UNIT_BYTES != 0);
}

/* `alignment` is a power of two. */
static void *allocate(size_t size_bytes, size_t alignment)
{
    uint64_t units = units_for(size_bytes ? size_bytes : 1) + units_for(alignment);
    unsigned first = take_units(units);
    if (first == nowhere) return NULL;

    /* The fences here and in release() order the accesses of a block's successive owners. */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    Header *header = &memory[first];
    if (alignment > HEAP_UNIT_BYTES)
        header += (-(uintptr_t)(header + 1) & (alignment - 1)) / HEAP_UNIT_BYTES;
    *header = (Header){first, allocated_mark, (unsigned)units, 0};
    return header + 1;
}

static Header *header_of(void *block)
{
    Header *header = (Header *)block - 1;
    if (header < memory || header >= memory + state.units)
        trap("this memory was not allocated by device code, so device code cannot free it");
    if (header->mark != allocated_mark)
        trap("this memory has been freed already, or the bytes before it were overwritten");
    return header;
}

static void release(Header *header)
{
    unsigned first = header->first, units = header->units;
    header->mark = 0;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    clear_bits(first, first + units);
    __atomic_fetch_sub(&state.used, units, RELAXED);
}

static size_t capacity_bytes(const Header *header)
{
    return (size_t)(memory + header->first + header->units - (header + 1)) * HEAP_UNIT_BYTES;
}

/* A product that overflows gives a size that no heap has. */
static size_t product(size_t count, size_t size_bytes)
{
    return size_bytes && count > SIZE_MAX / size_bytes ? SIZE_MAX : count * size_bytes;
}

/* These two work on whole words, for which a block always has room. */
static void *zeroed(void *block, size_t size_bytes)
{
    for (size_t i = 0; block && i * sizeof(uint64_t) < size_bytes; i++) ((uint64_t *)block)[i] = 0;
    return block;
}

static void copy_block(void *to, const Header *from, size_t size_bytes)
{
    if (size_bytes > capacity_bytes(from)) size_bytes = capacity_bytes(from);
    for (size_t i = 0; i * sizeof(uint64_t) < size_bytes; i++)
        ((uint64_t *)to)[i] = ((const uint64_t *)(from + 1))[i];
}

/* ---- C ---- */

void *malloc(size_t size_bytes)
{
    return allocate(size_bytes, 1);
}

void *calloc(size_t count, size_t size_bytes)
{
    size_t all_bytes = product(count, size_bytes);
    return zeroed(malloc(all_bytes), all_bytes);
}

void *aligned_alloc(size_t alignment, size_t size_bytes)
{
    return is_power_of_two(alignment) ? allocate(size_bytes, alignment) : NULL;
}

int posix_memalign(void **block, size_t alignment, size_t size_bytes)
{
    enum { NO_MEMORY = 12, INVALID = 22 }; /* Linux's ENOMEM and EINVAL */
    if (!is_power_of_two(alignment) || alignment < sizeof(void *)) return INVALID;
    void *made = allocate(size_bytes, alignment);
    if (made) *block = made;
    return made ? 0 : NO_MEMORY;
}

void free(void *block)
{
    if (block) release(header_of(block));
}

/* As in glibc, a size of 0 frees the block. */
void *realloc(void *block, size_t size_bytes)
{
    Header *old = block ? header_of(block) : NULL;
    if (old && size_bytes <= capacity_bytes(old) && size_bytes > capacity_bytes(old) / 2)
        return block;
    void *moved = old && !size_bytes ? NULL : malloc(size_bytes);
    if (old && moved) copy_block(moved, old, size_bytes);
    if (old && (moved || !size_bytes)) release(old);
    return moved;
}

/* ---- C++ ---- */

#if __SIZEOF_SIZE_T__ == 8
#define SIZE "m"
#else
#define SIZE "j"
#endif
#define ALIGNED "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

static void *or_trap(void *block)
{
    if (!block)
        trap("new has found no room in the device heap; raise TROIKA_HEAP_SIZE, or in CUDA "
             "cudaLimitMallocHeapSize");
    return block;
}

/* Each defines an operator and its form for arrays, under their mangled names. */
#define DEFINE(Result, name, symbol, parameters, body) \
    Result name parameters __asm__(symbol);            \
    Result name parameters                             \
    {                                                  \
        body;                                          \
    }
#define NEW(name, suffix, parameters, block)                             \
    DEFINE(void *, name, "_Znw" SIZE suffix, parameters, return (block)) \
    DEFINE(void *, name##_array, "_Zna" SIZE suffix, parameters, return (block))
#define DELETE(name, suffix, parameters)                         \
    DEFINE(void, name, "_ZdlPv" suffix, parameters, free(block)) \
    DEFINE(void, name##_array, "_ZdaPv" suffix, parameters, free(block))

#pragma GCC diagnostic ignored "-Wunused-parameter"

// clang-format off
NEW(troika_new,                 "",              (size_t bytes),                          or_trap(malloc(bytes)))
NEW(troika_new_aligned,         ALIGNED,         (size_t bytes, size_t align),            or_trap(allocate(bytes, align)))
NEW(troika_new_nothrow,         NOTHROW,         (size_t bytes, void *tag),               malloc(bytes))
NEW(troika_new_aligned_nothrow, ALIGNED NOTHROW, (size_t bytes, size_t align, void *tag), allocate(bytes, align))

DELETE(troika_delete,                 "",              (void *block))
DELETE(troika_delete_sized,           SIZE,            (void *block, size_t bytes))
DELETE(troika_delete_aligned,         ALIGNED,         (void *block, size_t align))
DELETE(troika_delete_sized_aligned,   SIZE ALIGNED,    (void *block, size_t bytes, size_t align))
DELETE(troika_delete_nothrow,         NOTHROW,         (void *block, void *tag))
DELETE(troika_delete_aligned_nothrow, ALIGNED NOTHROW, (void *block, size_t align, void *tag))
// clang-format on

/* ---- OpenMP ----
 *
 * All memory spaces, and so all predefined allocators, are the heap. The handle of any other
 * allocator comes from the unit at which its traits are stored. The constants are those of
 * omp.h. */

typedef uintptr_t Handle;

enum { NULL_ALLOCATOR, DEFAULT_ALLOCATOR, FIRST_OWN_ALLOCATOR = 1024 };
enum { KEY_ALIGNMENT = 2, KEY_POOL_SIZE = 4, KEY_FALLBACK, KEY_FALLBACK_DATA, LAST_KEY = 8 };
enum { FALL_BACK_TO_DEFAULT = 11, FALL_BACK_TO_NULL, FALL_BACK_TO_ABORT, FALL_BACK_TO_ALLOCATOR };

typedef struct Trait {
    int key;
    uintptr_t value;
} Trait;

typedef struct Allocator {
    size_t alignment;
    unsigned pool_units, used_units;
    Handle fallback, fallback_allocator;
} Allocator;

static Allocator *allocator_of(Handle handle)
{
    if (handle - FIRST_OWN_ALLOCATOR >= state.units)
        trap("this allocator was made on the host; call omp_init_allocator in the region");
    return (Allocator *)&memory[handle - FIRST_OWN_ALLOCATOR];
}

Handle omp_init_allocator(uintptr_t space, int count, const Trait *traits)
{
    Allocator made = {1, nowhere, 0, FALL_BACK_TO_DEFAULT, NULL_ALLOCATOR};
    for (int i = 0; i < count; i++) {
        int key = traits[i].key;
        uintptr_t value = traits[i].value;
        if (key < 1 || key > LAST_KEY) return NULL_ALLOCATOR;
        if (value == UINTPTR_MAX) continue; /* omp_atv_default */
        if (key == KEY_ALIGNMENT) made.alignment = value;
        if (key == KEY_POOL_SIZE && units_for(value) < state.units)
            made.pool_units = (unsigned)units_for(value);
        if (key == KEY_FALLBACK) made.fallback = value;
        if (key == KEY_FALLBACK_DATA) made.fallback_allocator = value;
    }
    bool is_valid = is_power_of_two(made.alignment) && made.fallback >= FALL_BACK_TO_DEFAULT &&
                    made.fallback <= FALL_BACK_TO_ALLOCATOR;
    Allocator *allocator = is_valid ? malloc(sizeof made) : NULL;
    if (!allocator) return NULL_ALLOCATOR;
    *allocator = made;
    return FIRST_OWN_ALLOCATOR + 1 + ((Header *)allocator - 1)->first;
}

void omp_destroy_allocator(Handle handle)
{
    if (handle >= FIRST_OWN_ALLOCATOR) free(allocator_of(handle));
}

/* Device code cannot change it, since omp_set_default_allocator is not defined here. */
Handle omp_get_default_allocator(void)
{
    return DEFAULT_ALLOCATOR;
}

/* A pool is charged for a block's units, less that of its header. */
static bool take_from_pool(Allocator *pool, uint64_t units)
{
    unsigned used = __atomic_load_n(&pool->used_units, RELAXED);
    while (used + units <= pool->pool_units)
        if (__atomic_compare_exchange_n(&pool->used_units, &used, used + (unsigned)units, true,
                                        RELAXED, RELAXED))
            return true;
    return false;
}

void *omp_aligned_alloc(size_t alignment, size_t size_bytes, Handle handle)
{
    if (!size_bytes || !is_power_of_two(alignment)) return NULL;
    for (;;) {
        Allocator *own = handle >= FIRST_OWN_ALLOCATOR ? allocator_of(handle) : NULL;
        if (own && own->alignment > alignment) alignment = own->alignment;
        void *block = allocate(size_bytes, alignment);
        if (!own) return block;
        if (block) {
            Header *header = (Header *)block - 1;
            header->allocator = (unsigned)handle;
            if (own->pool_units == nowhere || take_from_pool(own, header->units - 1)) return block;
            release(header);
        }
        if (own->fallback == FALL_BACK_TO_NULL) return NULL;
        if (own->fallback == FALL_BACK_TO_ABORT)
            trap("the allocator has no room, and its fallback is omp_atv_abort_fb");
        handle =
            own->fallback == FALL_BACK_TO_DEFAULT ? DEFAULT_ALLOCATOR : own->fallback_allocator;
    }
}

void *omp_alloc(size_t size_bytes, Handle handle)
{
    return omp_aligned_alloc(1, size_bytes, handle);
}

void *omp_aligned_calloc(size_t alignment, size_t count, size_t size_bytes, Handle handle)
{
    size_t all_bytes = product(count, size_bytes);
    return zeroed(omp_aligned_alloc(alignment, all_bytes, handle), all_bytes);
}

void *omp_calloc(size_t count, size_t size_bytes, Handle handle)
{
    return omp_aligned_calloc(1, count, size_bytes, handle);
}

void omp_free(void *block, Handle ignored)
{
    if (!block) return;
    Header *header = header_of(block);
    if (header->allocator && allocator_of(header->allocator)->pool_units != nowhere)
        __atomic_fetch_sub(&allocator_of(header->allocator)->used_units, header->units - 1,
                           RELAXED);
    release(header);
}

void *omp_realloc(void *block, size_t size_bytes, Handle handle, Handle old_handle)
{
    Header *old = block ? header_of(block) : NULL;
    if (handle == NULL_ALLOCATOR) handle = old ? old->allocator : old_handle;
    void *moved = omp_alloc(size_bytes, handle);
    if (old && moved) copy_block(moved, old, size_bytes);
    if (moved || !size_bytes) omp_free(block, old_handle);
    return moved;
}
