/* Preparations that pay only in hardware, where a loop has a cost in control and a RAM has few
 * ports, while wires and small operators are almost free. */
#ifndef TROIKA_OPT_PIPELINES_PIPELINES_H
#define TROIKA_OPT_PIPELINES_PIPELINES_H

#include "opt/pass.h"

/* Unrolls inner loops of cheap integer operations, so that the loop around them can be pipelined.
 */
bool pipelines_unroll_logic(Opt *o);

/* Splits private arrays over several RAMs, or over registers. */
bool pipelines_split_arrays(Opt *o);

/* Unrolls the loops over a small private array, also those that may end early. */
bool pipelines_unroll_bounded(Opt *o);

/* Takes what a load would read from the store that wrote it, and drops stores that none reads. */
bool pipelines_forward_stores(Opt *o);

#endif
