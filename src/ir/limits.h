/* What a device can do and what its work costs, as data. Passes consult these limits and never the
 * name of the device. */
#ifndef TROIKA_IR_LIMITS_H
#define TROIKA_IR_LIMITS_H

#include <stdbool.h>
#include <stdint.h>

/* How a device runs code, which decides the form in which it gets a kernel. */
typedef enum IrExecution {
    IR_AS_WRITTEN, /* the kernel is not changed, and runs in one launch */
    IR_PIPELINES,  /* one simplified kernel in one launch, whose loops become hardware */
    IR_THREADS,    /* a thread runs each group, with vectors and without barriers */
    IR_LOCKSTEP    /* the items of a group all run the same scalar code at once */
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
    int units;             /* a CPU's threads, or a GPU's multiprocessors */
    int max_items;         /* in one group */
    int lockstep_items;    /* the size of a warp, whose accesses coalesce */
    int vector_bytes;      /* the widest register, or the widest access of one item */
    int vector_registers;  /* how many values of that width a thread or item can keep */
    int64_t local_bytes;   /* fast memory for one group: shared memory, a core's cache, block RAM */
    int64_t cache_bytes;   /* the last-level cache; 0 if stores cannot bypass it */
    bool has_masks;        /* masked loads and stores cost no more than full ones */
    bool has_vector_math;  /* there is a vector library for functions such as sin */
    bool has_double_tiles; /* one instruction of a warp multiplies 16x4 by 4x8 doubles */
    bool has_exchanges;    /* sub-groups have instructions for barriers and exchanges */
    bool has_quick_math;   /* it has the IR_QUICK functions; the next two are separate */
    bool has_half_fma, has_bfloat16_fma;

    /* The most fast memory that a group can have if one of its arrays is open, which means that
     * each launch gives its size, as with CUDA's dynamic shared memory. 0 if the device has no open
     * arrays. */
    int64_t open_local_bytes;

    /* These describe an FPGA, whose memory port is vector_bytes wide. */
    int multipliers, max_lanes;
    int address_bits, latency_cycles; /* of memory */

    /* Designs are built in advance, so must not depend on the check or on fusion. */
    bool has_fixed_designs;
    bool takes_any_size; /* designs must not depend on a launch's sizes either */

    IrCosts costs;
} IrLimits;

/* How much of local_bytes a group's array takes, given that each array starts on a 64-byte
 * boundary. */
static inline int64_t ir_local_footprint(int64_t size_bytes)
{
    return (size_bytes + 63) / 64 * 64;
}

#endif
