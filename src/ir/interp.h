/* The interpreter, which defines what the IR means.
 *
 * It runs every loop in order, and stops at the first thing that has no meaning: an access out of
 * bounds, the use of an uninitialised value, a race between concurrent iterations, a barrier that
 * not all items reach, or a division by zero. docs/ir.md says exactly what counts as each. */
#ifndef TROIKA_IR_INTERP_H
#define TROIKA_IR_INTERP_H

#include "ir/ir.h"

/* Memory with addresses of its own, which are never the host's. */
typedef struct IrMemory IrMemory;

IrMemory *ir_memory_new(void);
void ir_memory_free(IrMemory *memory);

/* While it is lenient, kernels may race, and whatever is uninitialised is zero. The first race is
 * then described in `race`, unless that is NULL. */
void ir_memory_set_lenient(IrMemory *memory, bool lenient, Error *race);

/* The address of the access that has stopped a kernel since the last call, or 0. */
uint64_t ir_memory_take_refused(IrMemory *memory);

/* The new buffer is uninitialised, and aligned for anything. */
bool ir_memory_alloc(IrMemory *memory, uint64_t size_bytes, uint64_t *address, Error *err);
void ir_memory_release(IrMemory *memory, uint64_t address); /* accepts 0 */

/* These fail unless each range lies within one buffer. */
bool ir_memory_write(IrMemory *memory, uint64_t to, const void *host, size_t size_bytes,
                     Error *err);
bool ir_memory_read(IrMemory *memory, void *host, uint64_t from, size_t size_bytes, Error *err);
bool ir_memory_move(IrMemory *memory, uint64_t to, uint64_t from, size_t size_bytes, Error *err);

/* A linked module, made ready to run in one memory. It borrows both. */
typedef struct IrCode IrCode;

IrCode *ir_code_new(const IrModule *linked, IrMemory *memory, Error *err);
void ir_code_free(IrCode *code); /* accepts NULL */

/* Runs a kernel of the code's module to its end. What it prints goes to stdout. */
bool ir_interpret(const IrCode *code, const IrFunc *kernel, const IrArg *args, Error *err);

#endif
