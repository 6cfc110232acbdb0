/* Sizes and pointers that a kernel would load from memory, passed to it as arguments instead.
 *
 * The optimiser can only specialise on arguments, and only knows the buffers of arguments. But
 * programs map `n`, keep it in a global, or keep it with their arrays in a struct. So a kernel that
 * loads such values from fixed places gets a second, direct form, and each launch reads them. */
#ifndef TROIKA_RUNTIME_LAUNCH_PROMOTED_ARGUMENTS_H
#define TROIKA_RUNTIME_LAUNCH_PROMOTED_ARGUMENTS_H

#include "runtime/queue.h"

typedef struct Promotion Promotion;

/* NULL if the kernel has no such loads. Otherwise *module is the direct form, whose first
 * parameters are those of the original. Both live in the arena. */
Promotion *promotion_new(Arena *arena, const IrModule *linked, const IrModule **module);

/* Appends to the original's arguments. `applies` is false if this launch might change a value that
 * was read, if one is not in a buffer, or if it is not worth waiting for; the original must run
 * then. */
bool promotion_arguments(const Promotion *promotion, Queue *q, IrArg *args, bool *applies,
                         Error *err);

#endif
