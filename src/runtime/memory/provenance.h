/* Works out which buffer a pointer argument leads to, where the program has given only an address.
 *
 * That need not be the buffer that the pointer points into. A program may index a slab of an array
 * by global indices through `slab - first`, which can lie anywhere. The order of launches and
 * copies, and what a variant assumes about overlaps, all depend on the answer. */
#ifndef TROIKA_RUNTIME_MEMORY_PROVENANCE_H
#define TROIKA_RUNTIME_MEMORY_PROVENANCE_H

#include "runtime/launch/kernel.h"

/* Corrects the buffers of the arguments that were looked up by address. If an argument's buffer
 * cannot be determined, it is left with none, which means that it may access any. `is_certain`
 * marks the arguments whose buffers the caller knows to be right, and may be NULL. */
void provenance_resolve(Kernel *kernel, Queue *home, IrArg *args, const bool *is_certain);

#endif
