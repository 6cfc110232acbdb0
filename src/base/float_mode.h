/* The state of a thread's floating-point unit: how it rounds, whether it flushes subnormal numbers
 * to zero, which exceptions trap, and which have been raised. Every launch reads the state, and
 * fegetenv and fesetenv take as long as a small launch does. So it is read straight from the
 * registers, and written only where it differs. */
#ifndef TROIKA_BASE_FLOAT_MODE_H
#define TROIKA_BASE_FLOAT_MODE_H

#include <stdbool.h>
#include <stdint.h>

typedef uint64_t FloatState;

FloatState float_state_read(void);
void float_state_write(FloatState state);

/* The part of a state that changes results. Mode 0 rounds to nearest and keeps subnormals. */
typedef uint64_t FloatMode;

FloatMode float_mode_of(FloatState state);
bool float_mode_rounds_to_nearest(FloatMode mode);

/* Makes this thread compute in the mode, with no traps. Returns the previous state. */
FloatState float_mode_enter(FloatMode mode);

#endif
