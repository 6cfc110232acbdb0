/* Rewrites kernels into what OpenCL C 1.2 can express. Every pointer gets a named address space.
 * Tables move to the *heap*, the one OpenCL buffer that holds all of the device's memory. Prints
 * and traps become records in a log that the host reads.
 *
 * An adapted kernel takes the heap, the offset of the tables and the offset of the log, and then
 * its own arguments. Each pointer among those becomes two arguments: the heap again, and an
 * offset. */
#ifndef TROIKA_OPT_ADAPT_OPENCL_H
#define TROIKA_OPT_ADAPT_OPENCL_H

#include "base/text.h"
#include "ir/build.h"
#include "ir/limits.h"

enum { ADAPT_ADDED_PARAMS = 3 };

typedef struct OpenclAbilities {
    bool doubles, wide_atomics;

    /* The driver miscompiles barriers that a group may skip; see opencl_serialise.c. */
    bool mistakes_skipped_barriers;
    const IrLimits *limits;
    uint64_t heap_base;
} OpenclAbilities;

typedef struct Adapted {
    IrModule *module;
    Text tables;      /* the bytes of all tables, each aligned */
    IrNodes messages; /* the original prints and traps, for reading the log */

    /* For each kernel: whether to launch its groups with one item, which does the work of all. */
    bool *has_one_item;
} Adapted;

/* Fails if a kernel needs something that this OpenCL device lacks. The original must outlive the
 * result. */
bool opencl_adapt(Arena *arena, const IrModule *original, OpenclAbilities can, Adapted *out,
                  Error *err);

/* ---- For the files opencl_*.c ---- */

/* Whether an item loop has barriers that a group may skip. */
bool opencl_may_skip_barriers(IrNode *items);

/* Makes it a loop of one item, which runs the work of all items in plain loops without barriers. */
bool opencl_serialise_items(IrBuilder *b, IrNode *items, const IrLimits *limits, Error *err);

/* `body` is that of the kernel's item loop. The kernel's parameters and all arrays must have their
 * address spaces already. Returns whether any access goes through a computed address. */
bool opencl_assign_address_spaces(IrBuilder *b, const IrFunc *kernel, IrNode *body, IrVar *heap,
                                  uint64_t heap_base);

#endif
