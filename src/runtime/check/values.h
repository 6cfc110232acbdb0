/* Compares, names and prints single values in the memory images of a check. */
#ifndef TROIKA_RUNTIME_CHECK_VALUES_H
#define TROIKA_RUNTIME_CHECK_VALUES_H

#include "runtime/memory/snapshot.h"

/* The relative tolerance for a floating type. */
double value_tolerance(const RunOptions *options, IrScalar scalar);

/* How far apart two floats are: 0 if they are equal or both NaNs, infinite if only one is. */
long double value_distance(IrScalar scalar, const uint8_t *a, const uint8_t *b);

/* Floats agree within the tolerance plus `slack`; everything else only if it is equal. */
bool values_agree(const RunOptions *options, const Run *run, const uint8_t *a, const uint8_t *b,
                  long double slack);

/* The name of a value, such as "a[3].x". The offset counts from the buffer's first byte, and may
 * lie outside the buffer. */
const char *value_name(Arena *arena, const TypedBuffer *typed, int64_t offset);
const char *value_text(Arena *arena, IrScalar scalar, const uint8_t *bytes);

#endif
