/* Whether a region may write to the host's own memory in place of a copy. */
#ifndef TROIKA_API_OPENMP_DATA_LENDING_H
#define TROIKA_API_OPENMP_DATA_LENDING_H

#include "runtime/memory/spans.h"

#include <stdbool.h>

/* False if what is written there might show at another address, as in a ring buffer that is mapped
 * twice; or if a copy would take less time than finding out. */
bool lending_has_one_address(Span span);

#endif
