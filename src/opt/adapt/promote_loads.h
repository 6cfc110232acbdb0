/* Argument promotion: turns loads of sizes and pointers from fixed offsets of a kernel's pointer
 * parameters into further parameters. The caller reads those values before each launch. */
#ifndef TROIKA_OPT_ADAPT_PROMOTE_LOADS_H
#define TROIKA_OPT_ADAPT_PROMOTE_LOADS_H

#include "opt/analysis/summary.h"

/* Every promoted value lies within this many bytes after its parameter. */
enum { PROMOTED_REACH_BYTES = 1024 };

/* A value in memory at a constant offset from a pointer parameter. */
typedef struct ParamField {
    int param;
    int64_t offset_bytes;
    IrType type;
} ParamField;

typedef LIST(ParamField) ParamFields;

typedef struct PromotedKernel {
    const IrModule *module; /* its kernel has the original's parameters, and then the new ones */
    int original_count;
    ParamFields reads;    /* one for each new parameter; fields of one struct are adjacent */
    ParamFields stores;   /* the stores at constant offsets, which `access` leaves out */
    const Access *access; /* for each parameter, old and new */
    bool has_barriers;
} PromotedKernel;

/* Returns false if the kernel has no such loads. The result lives in the arena. It may only be
 * launched with arguments for which neither `stores` nor the writes in `access` reach `reads`. */
bool promote_loads(Arena *arena, const IrModule *linked, PromotedKernel *out);

/* Whether values of these types at the addresses or offsets `a` and `b` share a byte. */
static inline bool promote_values_overlap(int64_t a, IrType a_type, int64_t b, IrType b_type)
{
    return a < b + ir_size_bytes(b_type) && b < a + ir_size_bytes(a_type);
}

#endif
