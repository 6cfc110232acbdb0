/* Which buffer a pointer leads to, where the program has only given its address.
 *
 * That need not be the buffer that it points into: a slab is indexed by global numbers through
 * `slab - first`, which may lie anywhere. The order of launches and copies, and what a variant
 * assumes about overlaps, all rest on the answer. */
#ifndef TROIKA_RUNTIME_MEMORY_PROVENANCE_H
#define TROIKA_RUNTIME_MEMORY_PROVENANCE_H

#include "runtime/launch/kernel.h"

/* Corrects the buffers of the arguments that were looked up by address. One whose buffer cannot be
 * told is left with none, and so may reach any. `is_certain` marks the arguments that the caller
 * vouches for, and may be NULL. */
void provenance_resolve(Kernel *kernel, Queue *home, IrArg *args, const bool *is_certain);

#endif
