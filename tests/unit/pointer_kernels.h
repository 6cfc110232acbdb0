/* Random kernels that pass pointers around, and what the interpreter sees those pointers lead to.
 *
 * A kernel is a loop that runs its statements in whatever order a random script dictates, and each
 * selection takes a random side. So everything that a flow-insensitive analysis should find does
 * happen in some run, and a test can ask for the exact answer as well as for a safe one. */
#ifndef TROIKA_TESTS_POINTER_KERNELS_H
#define TROIKA_TESTS_POINTER_KERNELS_H

#include "ir/interp.h"
#include "unit.h"

/* What a pointer can lead to. The kernel's first three parameters are the first three. */
typedef enum Target {
    TARGET_A,
    TARGET_B,
    TARGET_C,
    TARGET_S, /* two arrays */
    TARGET_T,
    TARGET_TABLE,
    TARGET_NULL,
    TARGET_CONSTANT,
    TARGET_COUNT
} Target;

extern const char *const target_texts[TARGET_COUNT]; /* as the kernel spells them */

/* A place where the kernel computes a pointer, and all that has been seen there so far. The sets
 * have a bit for each Target. */
typedef struct Site {
    const IrNode *let;
    bool is_in_kernel, reads, writes;
    unsigned direct;   /* it came through variables, selections and arguments only */
    unsigned returned; /* it was also the result of a call */
    unsigned hidden;   /* it has been in memory or in an integer */
} Site;

typedef struct PointerKernel {
    const char *text;
    IrModule *module; /* its last function only serves to record pointers */
    LIST(Site) sites;
    uint64_t seed;
    IrMemory *memory;
    IrCode *code;
    IrArg args[6];
} PointerKernel;

/* With `accesses` the sites read and write through their pointers, which are then never null,
 * constant or in the table. */
PointerKernel *pointer_kernel_open(uint64_t seed, bool accesses);
void pointer_kernel_close(PointerKernel *k);

/* Runs random scripts until `matches` holds of the sites, and fails the test if it does not hold
 * after very many. It always runs enough to see most of what can happen. */
void pointer_kernel_run_until(PointerKernel *k, bool (*matches)(const PointerKernel *, void *),
                              void *context);

#endif
