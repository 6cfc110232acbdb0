/* A snapshot is a host copy of all the device memory that a call can access. It can be placed at
 * other addresses, on another device or on the host, and the pointers in it are then relocated to
 * match. */
#ifndef TROIKA_RUNTIME_MEMORY_SNAPSHOT_H
#define TROIKA_RUNTIME_MEMORY_SNAPSHOT_H

#include "runtime/launch/kernel.h"
#include "runtime/memory/layout.h"

/* A buffer, with the name and the types of its contents, and how the kernel accesses it. */
typedef struct TypedBuffer {
    Buffer *buffer;
    size_t size_bytes;
    const char *name;
    const Layout *layout;
    int64_t start; /* the offset of the buffer within the object that the layout describes */
    Runs runs;
    Access access;
} TypedBuffer;

/* The contents of each of a snapshot's buffers. Pointers among them are always addresses on the
 * call's home device. */
typedef uint8_t **Image;

typedef struct Snapshot {
    Arena *arena;
    Call call;
    LIST(TypedBuffer) buffers; /* in order of address */
    Image before;
    bool has_loose_pointers; /* some pointer's buffer is unknown, so the snapshot has all buffers */
    bool keeps_strays;       /* stray pointers are left as they are, whatever a placement's tag */
} Snapshot;

/* The addresses at which a snapshot's buffers are placed. A stray pointer, which leads into none of
 * the buffers, gets `stray_tag` added. */
typedef struct Placement {
    uint64_t *addresses;
    uint64_t stray_tag;
    uint64_t reach_bytes; /* how far outside a buffer a pointer is still taken to belong to it */
} Placement;

/* Everything lives in the arena. */
bool snapshot_take(Arena *arena, const Call *call, Snapshot *out, Error *err);

/* These return a new image: a copy of `from`, and what the home device holds now. The second
 * returns NULL on failure. */
Image snapshot_copy(const Snapshot *s, Image from);
Image snapshot_read(const Snapshot *s, Error *err);

/* The index of the buffer that a pointer leads into, or -1. */
int snapshot_find(const Snapshot *s, DevPtr pointer);

/* Whether an access that faulted in a placement would have hit some buffer at the original
 * addresses, as an access through `slab - first` does. Such a shifted pointer is relocated with the
 * wrong buffer, or with none. */
bool snapshot_explains_by_shift(const Snapshot *s, Placement at, uint64_t address);

/* The first returns the call's arguments for a placement. The others relocate the pointers in an
 * image to a placement, and back. */
IrArg *snapshot_arguments(const Snapshot *s, Placement to);
void snapshot_relocate(const Snapshot *s, Image image, Placement to);
void snapshot_restore(const Snapshot *s, Image image, Placement from);

/* Runs `kernel`, which has the same parameters as the call's, on its own device and on a copy of
 * `input`. Returns the memory after the run, or NULL. `used` gets the placement, and may be
 * NULL. */
Image snapshot_run(const Snapshot *s, Kernel *kernel, Image input, Placement *used, Error *err);

/* Carries out the call itself and returns the memory after it, or NULL. This is how a kernel runs
 * whose data lives on another device. `used` gets the addresses that the kernel saw. */
Image snapshot_call(const Snapshot *s, Placement *used, Error *err);

#endif
