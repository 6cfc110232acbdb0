/* The two ways of finding a faster schedule than the recipes' own. docs/tuning.md describes both.
 */
#ifndef TROIKA_RUNTIME_TUNE_TUNE_H
#define TROIKA_RUNTIME_TUNE_TUNE_H

#include "runtime/launch/kernel.h"

/* For TROIKA_TUNE=search. Before a variant's first launch, this gives it the fastest code that can
 * be found in the kernel's tuning time, and stores the schedule. The call itself is not carried
 * out. */
bool tune_search(const Call *call, Variant *variant, Error *err);

/* For TROIKA_TUNE=online. Carries out the call, and now and then uses it to try another
 * schedule. */
bool tune_online(const Call *call, Variant *variant, Cost *cost, Error *err);
void tune_online_forget(const Kernel *kernel);

/* Call this for a new window plan that is about to run. Under TROIKA_TUNE=search it tunes the
 * window. Otherwise it applies what a search has stored, if there is such a file. */
struct WindowPlan;
bool tune_window(Queue *q, struct WindowPlan *plan, Error *err);

#endif
