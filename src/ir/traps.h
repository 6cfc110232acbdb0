/* The errors of kernels that have reached an IR_TRAP statement.
 *
 * A trap's only operand is its text. The IR reserves two texts for the traps that a program asks
 * for itself, and those get error codes of their own, since CUDA reports them to the program. */
#ifndef TROIKA_IR_TRAPS_H
#define TROIKA_IR_TRAPS_H

#include "base/error.h"

#define IR_TRAP_ASSERTION "assertion failed: " /* followed by the condition */
#define IR_TRAP_BUILTIN "__builtin_trap was called"

/* Both return false. The second is for generated code, which reports the place and the text as the
 * one message that the first would make of them. */
bool ir_trap_error(Error *err, Place place, const char *text);
bool ir_trap_error_from(Error *err, const char *message);

#endif
