/* What a device can do and what its work costs, as data. Passes consult these limits and never the
 * name of the device. */
#ifndef TROIKA_IR_LIMITS_H
#define TROIKA_IR_LIMITS_H

#include <stdbool.h>
#include <stdint.h>

/* How a device runs code, which decides the form in which it gets a kernel. */
typedef enum IrExecution {
    IR_AS_WRITTEN, /* the kernel untouched, in one launch */
    IR_PIPELINES,  /* one simplified kernel, in one launch; the device builds its loops */
    IR_THREADS,    /* launches of groups, each run by one thread, with vectors and no barriers */
    IR_LOCKSTEP    /* launches of groups whose items all run the same scalar code at once */
} IrExecution;

/* Estimates for decisions that are made before anything has been timed: which launches to fuse, and
 * how to divide the first launch among several devices. */
typedef struct IrCosts {
    int64_t memory_bytes_per_ns; /* the bandwidth of the device's main memory; at least 1 */
    int64_t operations_per_ns;   /* the rate of arithmetic over the whole device */
    int launch_ns;               /* the overhead of one launch */
    int local_access_operations; /* an access to a group's array costs as much as this many */
    int row_start_elements;      /* starting a row of a tile costs as much as this many */
} IrCosts;

typedef struct IrLimits {
    IrExecution execution;
    int units;             /* threads, or multiprocessors */
    int max_items;         /* in one group */
    int lockstep_items;    /* items whose accesses go to memory together: a warp */
    int vector_bytes;      /* the widest register, or the widest access of one item */
    int vector_registers;  /* how many of those one thread or item can keep */
    int64_t local_bytes;   /* fast memory for one group: shared memory, a core's cache, block RAM */
    int64_t cache_bytes;   /* the last cache before memory; 0 if stores cannot go past it */
    bool has_masks;        /* loads and stores of some lanes cost no more than those of all */
    bool has_vector_math;  /* a library of sines and the like for whole vectors */
    bool has_double_tiles; /* an instruction by which lockstep items multiply 16x4 by 4x8 doubles */
    bool has_exchanges;    /* instructions for the barriers and exchanges of sub-groups */
    bool has_quick_math;   /* the functions of IR_QUICK, but for these two: */
    bool has_half_fma, has_bfloat16_fma;

    /* What local_bytes grows to with one *open* array, whose size each launch gives; or 0. */
    int64_t open_local_bytes;

    /* For pipelines, whose memory port is vector_bytes wide. */
    int multipliers, max_lanes;
    int address_bits, latency_cycles; /* of memory */
    bool has_fixed_designs; /* they are built ahead, so must not depend on the check or on fusion */
    bool takes_any_size;    /* nor on the sizes of a launch */

    IrCosts costs;
} IrLimits;

/* What a group's array takes of local_bytes, where each starts on a line of its own. */
static inline int64_t ir_local_footprint(int64_t size_bytes)
{
    return (size_bytes + 63) / 64 * 64;
}

#endif
