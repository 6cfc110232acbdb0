/* A layout describes the types of the values in some memory. With it the check compares floats with
 * a tolerance, follows pointers, ignores padding and names the element at an offset.
 * include/troika/abi.h defines the notation of the text form. */
#ifndef TROIKA_RUNTIME_MEMORY_LAYOUT_H
#define TROIKA_RUNTIME_MEMORY_LAYOUT_H

#include "base/text.h"
#include "ir/type.h"

typedef struct Layout Layout;

typedef struct LayoutMember {
    const char *name;
    int64_t offset;
    const Layout *layout;
} LayoutMember;

struct Layout {
    int64_t size_bytes;    /* 0 for an array of unknown length */
    IrScalar scalar;       /* IR_VOID unless the layout is a scalar */
    const Layout *element; /* NULL unless the layout is an array */
    LIST(LayoutMember) members;
    bool is_opaque;
};

/* A run of values of one type at a constant stride. Opaque bytes count as values of IR_VOID. */
typedef struct Run {
    int64_t offset, stride, count;
    IrScalar scalar;
} Run;

typedef LIST(Run) Runs;

/* Loops over the offsets of the run's values. */
#define RUN_FOR(offset_, run)                                                              \
    for (int64_t offset_ = (run)->offset, end_ = (offset_) + (run)->count * (run)->stride; \
         (offset_) < end_; (offset_) += (run)->stride)

static inline size_t run_value_bytes(const Run *run)
{
    return run->scalar == IR_VOID ? 1 : (size_t)ir_scalars[run->scalar].size_bytes;
}

/* Text that is NULL, or is not understood, gives an array of opaque bytes. */
const Layout *layout_parse(Arena *arena, const char *text);

/* The innermost element of an array, or the layout itself. */
const Layout *layout_innermost(const Layout *layout);

/* The values in the range of `size_bytes` that starts `start` bytes into the object. Their offsets
 * count from the start of that range. */
Runs layout_runs(Arena *arena, const Layout *layout, int64_t start, int64_t size_bytes);

/* Appends the path to the value at an offset, such as "[3].pos[1]", and returns the value's
 * type. */
IrScalar layout_describe(Text *path, const Layout *layout, int64_t offset);

#endif
