/* Finds the instructions by which machine code can learn the time without calling a function. */
#ifndef TROIKA_BASE_LOADER_INSTRUCTIONS_H
#define TROIKA_BASE_LOADER_INSTRUCTIONS_H

#include <stdint.h>

/* The start of an instruction at or shortly before the address, or NULL if none is known. */
typedef const uint8_t *InstructionBefore(void *context, const uint8_t *address);

/* Describes the first instruction that reads a cycle counter or makes a system call, as in "has the
 * instruction rdtsc", or returns NULL. To be safe, a match that cannot be decoded counts as such an
 * instruction, and so does any code for an unknown processor. */
const char *instructions_find_clock(const uint8_t *code, const uint8_t *end,
                                    InstructionBefore *before, void *context);

#endif
