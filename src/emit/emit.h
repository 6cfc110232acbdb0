/* Prints an optimised module as source code of the C family. It prints what it is given: each
 * kernel is one group loop, which on lockstep devices holds its arrays and one item loop. */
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

/* A module that prints does so by NVIDIA's printf, or into the log that `troika_log` points at.
 * That is these words; then records as ir_format_log reads them, of the prints that emit_prints
 * lists; and then as many words again for strings. A string is logged as 1 plus its offset among
 * those. */
enum { EMIT_LOG_USED, EMIT_LOG_STRING_BYTES, EMIT_LOG_CAPACITY, EMIT_LOG_HEADER_WORDS };
IrNodes emit_prints(Arena *arena, const IrModule *module);

/* The declaration of the kernel's open array, whose bytes each launch must ask for; or NULL.
 * *fixed_bytes become those of the group's other arrays. */
const IrNode *emit_open_array(const IrFunc *kernel, const IrLimits *limits, int64_t *fixed_bytes);

/* OpenCL C 1.2, for modules without calls, tables, prints and traps, whose pointers all have named
 * spaces. A kernel is `kernel_N` with the IR's parameters. */
extern const Dialect emit_opencl;

/* NULL if the dialect cannot express something. N is the kernel's index among module->funcs. */
const char *emit_module(Arena *arena, const IrModule *module, const Dialect *dialect,
                        const IrLimits *limits, Error *err);

const char *emit_kernel_name(Arena *arena, int index);
int emit_kernel_index(const IrModule *module, const IrFunc *kernel);

#endif
