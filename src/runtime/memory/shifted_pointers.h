/* A cheap test of whether a pointer to the very start of an allocation is meant for that
 * allocation, or is a shifted pointer, such as `slab - first`, that happens to land there.
 *
 * Hardly any are shifted, so the test must cost next to nothing. It looks for witnesses (see
 * opt/across/witness.h), and caches the answers for whole ranges of the integer arguments. */
#ifndef TROIKA_RUNTIME_MEMORY_SHIFTED_POINTERS_H
#define TROIKA_RUNTIME_MEMORY_SHIFTED_POINTERS_H

#include "opt/across/witness.h"

typedef struct ShiftCache ShiftCache;

/* Makes the cache for one kernel. It borrows the module, and lives in the arena. */
ShiftCache *shift_cache_new(Arena *arena, const IrModule *linked);

/* Returns a witness for each parameter, valid until the next call, or NULL if no pointer may be
 * shifted. Only arguments that equal the address of their buffer are examined. */
const Witness *shift_cache_witnesses(ShiftCache *shift_cache, const IrArg *args);

/* The positions of the kernel's pointers among its parameters. */
typedef LIST(int) Indices;
Indices shift_cache_pointers(const ShiftCache *shift_cache);

static inline bool pointer_may_be_shifted(Witness w)
{
    return w.kind == WITNESS_MISSING || w.kind == WITNESS_OUTSIDE;
}

#endif
