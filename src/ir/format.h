/* What an IR_PRINT prints, for devices whose printing is done by the host. */
#ifndef TROIKA_IR_FORMAT_H
#define TROIKA_IR_FORMAT_H

#include "base/text.h"
#include "ir/ir.h"

/* Returns the bytes from a device address to the end of its buffer, or at least up to a NUL.
 * Returns NULL for a bad address. */
typedef const char *IrStringAt(void *context, uint64_t address, size_t *size_bytes);

/* Appends what printf would make of the format and of `args`, one for each kid of `print`. */
bool ir_format(Text *out, const IrNode *print, const IrValue *args, IrStringAt *string_at,
               void *context, Error *err);

/* The same for `count` words that kernels have logged: for each print its position among `prints`,
 * and a word for each argument. */
bool ir_format_log(Text *out, const uint64_t *words, uint64_t count, IrNodes prints,
                   IrStringAt *string_at, void *context, Error *err);

/* Whether this kid of the print is the argument of a %s. */
bool ir_format_takes_string(const IrNode *print, int kid);

#endif
