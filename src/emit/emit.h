/* Prints an optimised module as source code in a language of the C family, without transforming it.
 * Each kernel must be one group loop. On lockstep devices that loop holds the group's arrays and
 * one item loop. */
#ifndef TROIKA_EMIT_EMIT_H
#define TROIKA_EMIT_EMIT_H

#include "ir/ir.h"
#include "ir/limits.h"

typedef struct Dialect Dialect;

/* GNU C. A kernel is `void kernel_N(const IrArg *args, int64_t first_group, int64_t end_group)`.
 * Whoever loads it sets `troika_trap` to a function that takes a message and does not return. */
extern const Dialect emit_c;

/* CUDA C. A kernel is `kernel_N` with the IR's parameters. If the module can trap, whoever loads it
 * points `troika_fault` at a zeroed int with EMIT_FAULT_BYTES of room for the message after it. */
extern const Dialect emit_cuda;
enum { EMIT_FAULT_BYTES = 1024 };

/* A CUDA module prints by NVIDIA's printf, or into a log if `troika_log` points at one. The log
 * starts with these header words. Then comes room for EMIT_LOG_CAPACITY words of records, as
 * ir_format_log reads them; they refer to the prints that emit_prints lists. Last comes as much
 * room again for strings. A record holds a string as 1 plus its offset in that last part. */
enum { EMIT_LOG_USED, EMIT_LOG_STRING_BYTES, EMIT_LOG_CAPACITY, EMIT_LOG_HEADER_WORDS };
IrNodes emit_prints(Arena *arena, const IrModule *module);

/* The declaration of the kernel's *open* array, or NULL. That is CUDA's dynamic shared memory,
 * whose size each launch must give. Sets *fixed_bytes to the size of the group's other arrays. */
const IrNode *emit_open_array(const IrFunc *kernel, const IrLimits *limits, int64_t *fixed_bytes);

/* OpenCL C 1.2, for modules without calls, tables, prints and traps, whose pointers all have named
 * spaces. A kernel is `kernel_N` with the IR's parameters. */
extern const Dialect emit_opencl;

/* Returns NULL if the dialect cannot express something. The N in `kernel_N` is the kernel's index
 * in module->funcs. */
const char *emit_module(Arena *arena, const IrModule *module, const Dialect *dialect,
                        const IrLimits *limits, Error *err);

const char *emit_kernel_name(Arena *arena, int index);
int emit_kernel_index(const IrModule *module, const IrFunc *kernel);

#endif
