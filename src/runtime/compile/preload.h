/* Loads at a program's start the code that its last run used, so that first launches need not.
 *
 * Only the time of the work changes: a launch takes loaded code only if it would have made the
 * same. The list is a hint in the cache, and whatever is wrong with it is ignored. */
#ifndef TROIKA_RUNTIME_COMPILE_PRELOAD_H
#define TROIKA_RUNTIME_COMPILE_PRELOAD_H

#include "runtime/compile/code.h"

/* Once in a process. From here on what is noted is kept for the next run. */
void preload_start(Device *device);

void preload_note_kernel(const char *name);
bool preload_expects_kernel(const char *name);

/* Notes an entry of the memo, and gives its code if that is loaded; otherwise NULL. */
Code *preload_take(const Device *device, const char *digest, bool as_written);

#endif
