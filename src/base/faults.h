/* Ends a kernel on the CPU early: when it traps, and when the processor faults inside it. */
#ifndef TROIKA_BASE_FAULTS_H
#define TROIKA_BASE_FAULTS_H

#include "base/thread_pool.h"

/* All zeroes if the work came to its end. */
typedef struct Trap {
    const char *message;
    int signal;
    const void *address;
} Trap;

Trap faults_run(PoolWork *work, void *context, int64_t first, int64_t end);

/* Only from inside that work. */
void faults_raise_trap(const char *message);

#endif
