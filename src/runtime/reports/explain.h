/* The report of `troika explain`: for each variant, the optimiser's remarks beside the source lines
 * that they are about, then the schedule, and on request the generated code. */
#ifndef TROIKA_RUNTIME_REPORTS_EXPLAIN_H
#define TROIKA_RUNTIME_REPORTS_EXPLAIN_H

#include "runtime/launch/kernel.h"

/* Adds a new variant to the file that TROIKA_EXPLAIN names. */
bool explain_variant(const Kernel *kernel, const Variant *variant, Error *err);

#endif
