/* Arguments that a kernel reads from the device's memory, and is given only the address of; see
 * ir/grid.h. */
#ifndef TROIKA_RUNTIME_PROGRAMS_LARGE_ARGUMENTS_H
#define TROIKA_RUNTIME_PROGRAMS_LARGE_ARGUMENTS_H

#include "runtime/programs/grid.h"

/* For one launch. Start with zeroes. */
typedef struct LargeArguments {
    Arena *arena; /* NULL if there are none */
    LIST(Buffer *) copies;
} LargeArguments;

/* Sends those among the bytes of the call's arguments, and puts their addresses in their place. */
bool large_arguments_send(LargeArguments *large, const GridCall *call, const void **arguments,
                          Error *err);

/* Once the launch has been queued, or has failed. */
void large_arguments_release(LargeArguments *large, Queue *queue);

/* The size of an argument after large_arguments_send. */
size_t large_argument_passed_bytes(const GridKernel *kernel, size_t argument);

#endif
