/* A copy, on the host, of all the device memory that a call can reach. It can be set up at other
 * addresses, on another device or on the host, with its pointers moved to match. */
#ifndef TROIKA_RUNTIME_MEMORY_SNAPSHOT_H
#define TROIKA_RUNTIME_MEMORY_SNAPSHOT_H

#include "runtime/launch/kernel.h"
#include "runtime/memory/layout.h"

/* One buffer. */
typedef struct TypedBuffer {
    Buffer *buffer;
    size_t size_bytes;
    const char *name;
    const Layout *layout;
    int64_t start; /* how far into the object that the layout describes the buffer begins */
    Runs runs;
    Access access;
} TypedBuffer;

/* The bytes of every piece. Pointers among them are always addresses on the call's home device. */
typedef uint8_t **Image;

typedef struct Snapshot {
    Arena *arena;
    Call call;
    LIST(TypedBuffer) buffers; /* in order of address */
    Image before;
    bool has_loose_pointers; /* that are tied to no buffer, so that it holds them all */
    bool keeps_strays;       /* as they are, whatever a placement's tag */
} Snapshot;

/* Where the pieces are set up. Pointers that lead into none of them get `stray_tag` added. */
typedef struct Placement {
    uint64_t *addresses;
    uint64_t stray_tag;
    uint64_t reach_bytes; /* how far outside a piece a pointer is still known to be its own */
} Placement;

/* Everything lives in the arena. */
bool snapshot_take(Arena *arena, const Call *call, Snapshot *out, Error *err);

/* A new image: a copy of `from`, or what the home device holds now, or NULL. */
Image snapshot_copy(const Snapshot *s, Image from);
Image snapshot_read(const Snapshot *s, Error *err);

/* The piece that a pointer leads into, or -1. */
int snapshot_find(const Snapshot *s, DevPtr pointer);

/* Whether an access that faulted in a placement would have been in some piece at home, as one
 * through `slab - first` is. Such a pointer is moved with the wrong piece, or with none. */
bool snapshot_explains_by_shift(const Snapshot *s, Placement at, uint64_t address);

/* The call's arguments for a placement; the pointers in an image moved to it, and back. */
IrArg *snapshot_arguments(const Snapshot *s, Placement to);
void snapshot_relocate(const Snapshot *s, Image image, Placement to);
void snapshot_restore(const Snapshot *s, Image image, Placement from);

/* Runs a kernel with the call's parameters on its own device, starting from `input`, and returns
 * what it leaves, or NULL. `used` may be NULL. */
Image snapshot_run(const Snapshot *s, Kernel *kernel, Image input, Placement *used, Error *err);

/* Carries out the call itself and returns the memory after it, or NULL. This is how a kernel runs
 * whose data lives on another device. `used` gets the addresses that the kernel saw. */
Image snapshot_call(const Snapshot *s, Placement *used, Error *err);

#endif
