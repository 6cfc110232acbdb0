/* Design-space exploration. It chooses how a loop is built: how much of its nest is flattened, how
 * far each loop is unrolled or interleaved, and whether its accesses stream. */
#ifndef TROIKA_HLS_PLAN_EXPLORE_H
#define TROIKA_HLS_PLAN_EXPLORE_H

#include "hls/plan/lower.h"

/* Builds the loop as one scheduled pipeline, and reserves its units and RAM. Returns NULL if its
 * nest cannot be flattened, or if it is faster to pipeline only the loops inside it. `repeats` says
 * that the loop is itself inside another. */
HwLowering *hw_pipeline_for(HwKernel *kernel, IrNode *loop, bool repeats);

/* Whether the multithreaded form is enough faster than the original loops to be worth building. */
bool hw_multithreading_pays(HwKernel *kernel, const HwThreadedLoop *threaded);

/* Why that loop of the nest cannot have the lanes that its pragma asks for, or NULL. */
const char *hw_unroll_obstacle(const HwMachine *machine, const HwNest *nest, int loop);

#endif
