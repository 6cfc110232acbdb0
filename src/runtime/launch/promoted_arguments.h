/* Promotes sizes and pointers that a kernel would load from memory to arguments.
 *
 * The optimiser can only specialise on arguments, and only knows the buffers of arguments. But
 * programs map `n`, keep it in a global, or keep it with their arrays in a struct. So a kernel that
 * loads such values from fixed places gets a second form that takes them as parameters, and the
 * host reads them before each launch. */
#ifndef TROIKA_RUNTIME_LAUNCH_PROMOTED_ARGUMENTS_H
#define TROIKA_RUNTIME_LAUNCH_PROMOTED_ARGUMENTS_H

#include "runtime/queue.h"

typedef struct Promotion Promotion;

/* Returns NULL if the kernel has no such loads. Otherwise *module is the promoted form, whose first
 * parameters are those of the original. Both live in the arena. */
Promotion *promotion_new(Arena *arena, const IrModule *linked, const IrModule **module);

/* Appends the promoted values to the original's arguments. `applies` becomes false if this launch
 * might change one of those values, if one is not in a buffer, or if reading one is not worth
 * waiting for the device. The original kernel must then run. */
bool promotion_arguments(const Promotion *promotion, Queue *q, IrArg *args, bool *applies,
                         Error *err);

#endif
