/* Copies through a ring of pinned slots. The host's threads fill or empty one slot while the GPU
 * transfers the others. */
#include "device/cuda/staging.h"

#include "base/thread_pool.h"
#include "device/host_processor.h"

/* Measured on an H100 in a virtual machine with 16 Xeon cores, each of which copies about 2.4 GB/s.
 * Slots of 2 MiB were slower, and so were non-temporal stores. */
enum { SLOTS = 4, SLOT_BYTES = 8 << 20, MOST_THREADS = 12 };

enum { PHASES = 8, LEAST_PIECE_BYTES = 256 << 10, PIECES_PER_COPY = 8 };

struct Staging {
    Arena *arena;
    const CuApi *cu;
    Pool *threads;
    CuStream stream;
    char *pinned;
    CuEvent slot_done[SLOTS];    /* the GPU has finished with the slot */
    CuEvent phase_ended[PHASES]; /* on the default stream */
    unsigned next_slot;
};

static CuResult make_events(const CuApi *cu, CuEvent *events, int count)
{
    CuResult result = 0;
    for (int i = 0; !result && i < count; i++)
        result = cu->new_event(&events[i], CU_EVENT_DISABLE_TIMING);
    return result;
}

Staging *staging_open(const CuApi *cu)
{
    Arena *arena = arena_new();
    Staging *s = NEW(arena, Staging);
    *s = (Staging){arena, cu};
    HostProcessor machine;
    Error ignored;
    if (!host_processor_describe(arena, &machine, &ignored) ||
        cu->alloc_host((void **)&s->pinned, (size_t)SLOTS * SLOT_BYTES, 0) ||
        cu->new_stream(&s->stream, CU_STREAM_NON_BLOCKING) ||
        make_events(cu, s->slot_done, SLOTS) || make_events(cu, s->phase_ended, PHASES)) {
        staging_close(s);
        return NULL;
    }
    int units = machine.limits.units;
    s->threads = pool_new(units < MOST_THREADS ? units : MOST_THREADS, &machine.cores);
    return s;
}

void staging_close(Staging *s)
{
    if (!s) return;
    if (s->threads) pool_free(s->threads);
    if (s->stream) s->cu->synchronise(s->stream);
    if (s->stream) s->cu->free_stream(s->stream);
    for (int i = 0; i < SLOTS && s->slot_done[i]; i++) s->cu->free_event(s->slot_done[i]);
    for (int i = 0; i < PHASES && s->phase_ended[i]; i++) s->cu->free_event(s->phase_ended[i]);
    if (s->pinned) s->cu->free_host(s->pinned);
    arena_free(s->arena);
}

/* ---- Pieces ---- */

typedef struct Piece {
    char *host, *pinned;
    DevPtr dev;
    size_t size_bytes;
    CuEvent done;
} Piece;

/* Even a short copy is cut into several pieces, so that the host's work overlaps the GPU's. */
static size_t piece_bytes(const Copy *copy)
{
    size_t size_bytes = LEAST_PIECE_BYTES;
    while (size_bytes < SLOT_BYTES && size_bytes * PIECES_PER_COPY < copy->size_bytes)
        size_bytes *= 2;
    return size_bytes;
}

static Piece piece_of(const Staging *s, const Copy *copy, size_t index)
{
    size_t most = piece_bytes(copy), offset = index * most, left = copy->size_bytes - offset;
    size_t slot = (s->next_slot + index) % SLOTS;
    return (Piece){(char *)copy->host + offset, s->pinned + slot * SLOT_BYTES, copy->dev + offset,
                   left < most ? left : most, s->slot_done[slot]};
}

static CuResult upload(Staging *s, const Copy *copy, size_t count)
{
    const CuApi *cu = s->cu;
    CuResult result = 0;
    for (size_t i = 0; !result && i < count; i++) {
        Piece p = piece_of(s, copy, i);
        if ((result = cu->await_event(p.done))) break;
        pool_copy(s->threads, p.pinned, p.host, p.size_bytes);
        result = cu->queue_copy_in(p.dev, p.pinned, p.size_bytes, s->stream);
        if (!result) result = cu->record(p.done, s->stream);
    }
    return result ? result : cu->follow_event(NULL, piece_of(s, copy, count - 1).done, 0);
}

static CuResult download(Staging *s, const Copy *copy, size_t count)
{
    const CuApi *cu = s->cu;
    CuResult result = 0;
    for (size_t asked = 0, emptied = 0; !result && emptied < count;) {
        bool has_room = asked < count && asked - emptied < SLOTS;
        Piece p = piece_of(s, copy, has_room ? asked++ : emptied++);
        if (has_room) {
            result = cu->queue_copy_out(p.pinned, p.dev, p.size_bytes, s->stream);
            if (!result) result = cu->record(p.done, s->stream);
        } else if (!(result = cu->await_event(p.done))) {
            pool_copy(s->threads, p.host, p.pinned, p.size_bytes);
        }
    }
    return result;
}

CuResult staging_copy(Staging *s, const Copy *copy, uint64_t phase)
{
    /* The copy waits for the phase that last used the memory. Only the last PHASES phases have
     * events, so if that phase is older, the copy waits for the oldest of them. */
    uint64_t last_use = phase - (copy->idle_phases < PHASES ? copy->idle_phases : PHASES - 1);
    CuResult result = s->cu->record(s->phase_ended[phase % PHASES], NULL);
    if (!result) result = s->cu->follow_event(s->stream, s->phase_ended[last_use % PHASES], 0);
    if (result) return result;
    size_t count = (copy->size_bytes + piece_bytes(copy) - 1) / piece_bytes(copy);
    result = (copy->kind == COPY_IN ? upload : download)(s, copy, count);
    s->next_slot += count;
    return result;
}
