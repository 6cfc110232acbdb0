/* Arguments that are too large to pass by value. They are copied to device memory, and the kernel
 * gets their addresses; see ir/grid.h. */
#ifndef TROIKA_RUNTIME_PROGRAMS_LARGE_ARGUMENTS_H
#define TROIKA_RUNTIME_PROGRAMS_LARGE_ARGUMENTS_H

#include "runtime/programs/grid.h"

/* The copies for one launch. Start with zeroes. */
typedef struct LargeArguments {
    Arena *arena; /* NULL if there are none */
    LIST(Buffer *) copies;
} LargeArguments;

/* Uploads the call's large arguments, and replaces each in `arguments` by a pointer to its device
 * address. */
bool large_arguments_send(LargeArguments *large, const GridCall *call, const void **arguments,
                          Error *err);

/* Call this once the launch has been queued, or has failed. */
void large_arguments_release(LargeArguments *large, Queue *queue);

/* The size of an argument after large_arguments_send. */
size_t large_argument_passed_bytes(const GridKernel *kernel, size_t argument);

#endif
