/* Loads, when a program starts, the code that its last run used, so that first launches need not.
 *
 * Only the time of that work changes: a launch takes preloaded code only if it would have made the
 * same code itself. The list is a hint that is kept in the cache, and a damaged one is ignored. */
#ifndef TROIKA_RUNTIME_COMPILE_PRELOAD_H
#define TROIKA_RUNTIME_COMPILE_PRELOAD_H

#include "runtime/compile/code.h"

typedef struct Preload Preload;

/* Returns NULL where the optimiser's cache is not used. The other functions accept NULL. */
Preload *preload_open(Runtime *runtime, Device *device);
void preload_close(Preload *preload);

/* Stores the list of what this run has used, for the next run. */
void preload_store(Preload *preload);

void preload_note_kernel(Preload *preload, const char *name);
bool preload_expects_kernel(const Preload *preload, const char *name);

/* Notes that an entry of the optimiser's cache is used. If its code was preloaded, the caller takes
 * that code; otherwise the result is NULL. Builds call this, so it does not need the runtime's
 * lock. */
Code *preload_take(Preload *preload, const Device *device, const char *digest, bool as_written);

#endif
