/* Fine-grained multithreading of a parallel loop whose body has an inner loop of unpredictable
 * length. Several outer iterations take turns in one pipeline, like threads. */
#ifndef TROIKA_HLS_PLAN_MULTITHREADING_H
#define TROIKA_HLS_PLAN_MULTITHREADING_H

#include "hls/machine.h"

/* A loop of the source has been replaced by `choice`, an `if` with the multithreaded form in its
 * first branch and the original loop in its second. The planner builds only one of the two. */
typedef struct HwThreadedLoop {
    IrNode *choice;
    IrNode *inner; /* the inner loop of the original */
    IrNode *loop;  /* the single loop of the multithreaded form */

    /* The number of threads. It has no declaration, because the planner chooses its value. */
    IrVar *turns;

    /* The variables of which each thread has its own copy. Reading one gives the value that it was
     * set to `turns` iterations of `loop` ago. */
    IrVars state;
} HwThreadedLoop;

typedef LIST(HwThreadedLoop) HwThreadedLoops;

/* Gives each suitable loop of the kernel a multithreaded form beside the original. */
HwThreadedLoops hw_offer_multithreading(IrModule *module);

/* Finds the entry whose `choice` or `loop` is this statement, or returns NULL. */
const HwThreadedLoop *hw_threaded_loop_at(HwThreadedLoops threaded_loops, const IrNode *statement);

#endif
