/* Finds the instructions by which machine code can learn the time without calling a function. */
#ifndef TROIKA_BASE_LOADER_INSTRUCTIONS_H
#define TROIKA_BASE_LOADER_INSTRUCTIONS_H

#include <stdint.h>

/* The start of an instruction at or shortly before the address, or NULL if none is known. */
typedef const uint8_t *InstructionBefore(void *context, const uint8_t *address);

/* What the code does that reads a cycle counter or asks the system, in words; or NULL. Bytes that
 * cannot be decoded, and the code of a processor that is not known, count as such. */
const char *instructions_find_clock(const uint8_t *code, const uint8_t *end,
                                    InstructionBefore *before, void *context);

#endif
