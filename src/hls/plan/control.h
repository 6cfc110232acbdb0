/* Divides a kernel into steps, which are the states of its machine. */
#ifndef TROIKA_HLS_PLAN_CONTROL_H
#define TROIKA_HLS_PLAN_CONTROL_H

#include "hls/plan/memories.h"
#include "hls/plan/multithreading.h"

/* Adds the steps to the machine. The loops among them are scheduled, but the blocks not yet. */
void hw_make_steps(HwMachine *machine, HwPointers *pointers, HwThreadedLoops threaded_loops);

#endif
