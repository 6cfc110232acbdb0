/* Whether pointers to the very starts of allocations mean those, or were shifted there from others.
 * Nearly all do, so the answer must cost next to nothing: it is kept for ranges of arguments. */
#ifndef TROIKA_RUNTIME_MEMORY_SHIFTED_POINTERS_H
#define TROIKA_RUNTIME_MEMORY_SHIFTED_POINTERS_H

#include "opt/across/witness.h"

typedef struct ShiftCache ShiftCache;

/* For one kernel. It borrows the module, and lives in the arena. */
ShiftCache *shift_cache_new(Arena *arena, const IrModule *linked);

/* One for each parameter, which lasts until the next call; or NULL if no pointer is in doubt.
 * Those arguments are asked about that equal the address of their buffer. */
const Witness *shift_cache_witnesses(ShiftCache *shift_cache, const IrArg *args);

/* The positions of the kernel's pointers among its parameters. */
typedef LIST(int) Indices;
Indices shift_cache_pointers(const ShiftCache *shift_cache);

static inline bool pointer_may_be_shifted(Witness w)
{
    return w.kind == WITNESS_MISSING || w.kind == WITNESS_OUTSIDE;
}

#endif
