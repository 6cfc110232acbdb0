/* Rewrites kernels into what OpenCL C 1.2 can say: every pointer has a named space, tables lie in
 * the heap, and prints and traps are records in a log that the host reads.
 *
 * An adapted kernel takes the heap, the offset of the tables and that of the log, and then its
 * own arguments. Each pointer among those becomes two: the heap again, and an offset. */
#ifndef TROIKA_OPT_ADAPT_OPENCL_H
#define TROIKA_OPT_ADAPT_OPENCL_H

#include "base/text.h"
#include "ir/build.h"
#include "ir/limits.h"

enum { ADAPT_ADDED_PARAMS = 3 };

typedef struct OpenclAbilities {
    bool doubles, wide_atomics;
    bool mistakes_skipped_barriers;
    const IrLimits *limits;
    uint64_t heap_base;
} OpenclAbilities;

typedef struct Adapted {
    IrModule *module;
    Text tables;        /* the bytes of all of them */
    IrNodes messages;   /* the prints and traps as they were, for reading the log */
    bool *has_one_item; /* for each kernel: its groups are launched with one, which does the work of
                           all */
} Adapted;

/* Fails, with the place, on what OpenCL cannot do. The original must outlive the result. */
bool opencl_adapt(Arena *arena, const IrModule *original, OpenclAbilities can, Adapted *out,
                  Error *err);

/* Whether an item loop has barriers that a group may skip. The second makes it a loop of one item,
 * in which the others take turns. */
bool opencl_needs_turns(IrNode *items);
bool opencl_take_turns(IrBuilder *b, IrNode *items, const IrLimits *limits, Error *err);

/* For the body of the item loop, in which every pointer from outside and every array has its space
 * already. Returns whether any access is through a computed address. */
bool opencl_name_spaces(IrBuilder *b, const IrFunc *kernel, IrNode *body, IrVar *heap,
                        uint64_t heap_base);

#endif
