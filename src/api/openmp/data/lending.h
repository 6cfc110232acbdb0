/* Decides whether the host's own memory may be lent to a region that writes it, in place of a
 * copy. */
#ifndef TROIKA_API_OPENMP_DATA_LENDING_H
#define TROIKA_API_OPENMP_DATA_LENDING_H

#include "runtime/memory/spans.h"

#include <stdbool.h>

/* Returns false if a write to the span might also show at another address, as in a ring buffer that
 * is mapped twice. It also returns false if copying would take less time than finding out. */
bool lending_has_one_address(Span span);

#endif
