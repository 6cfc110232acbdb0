/* The two ways of finding a faster schedule than the recipes' own. docs/tuning.md describes both.
 */
#ifndef TROIKA_RUNTIME_TUNE_TUNE_H
#define TROIKA_RUNTIME_TUNE_TUNE_H

#include "runtime/launch/kernel.h"

/* TROIKA_TUNE=search: before a variant's first launch, gives it the fastest code that can be found
 * in the kernel's time, and stores the schedule. The call itself is not carried out. */
bool tune_search(const Call *call, Variant *variant, Error *err);

/* TROIKA_TUNE=online: carries out the call, and now and then learns from it. */
bool tune_online(const Call *call, Variant *variant, Cost *cost, Error *err);
void tune_online_forget(const Kernel *kernel);

/* For a window that is new, and about to run. Searches as tune_search does, or else follows what a
 * search has stored, if there is such a file. */
struct WindowPlan;
bool tune_window(Queue *q, struct WindowPlan *plan, Error *err);

#endif
