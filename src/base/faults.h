/* Ends a kernel on the CPU early: when it traps, and when the processor faults inside it. */
#ifndef TROIKA_BASE_FAULTS_H
#define TROIKA_BASE_FAULTS_H

#include "base/thread_pool.h"

/* Why the work ended early: a trap's message, or a signal and the faulting address. All zeroes if
 * the work ran to its end. */
typedef struct Trap {
    const char *message;
    int signal;
    const void *address;
} Trap;

Trap faults_run(PoolWork *work, void *context, int64_t first, int64_t end);

/* Ends the work that faults_run is running on this thread. Call it only from inside that work. */
void faults_raise_trap(const char *message);

#endif
