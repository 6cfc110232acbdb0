/* Divides the on-chip RAM that arrays and streams have left over among the caches. */
#ifndef TROIKA_HLS_PLAN_CACHES_H
#define TROIKA_HLS_PLAN_CACHES_H

#include "hls/machine.h"

/* The machine must have been scheduled. Fails if even the smallest caches do not fit. */
bool hw_size_caches(HwMachine *machine, Error *err);

#endif
