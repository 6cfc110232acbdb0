/* Passes that pay off only on the FPGA. There every loop costs control logic and a RAM has few
 * ports, while wires and small operators are almost free. */
#ifndef TROIKA_OPT_PIPELINES_PIPELINES_H
#define TROIKA_OPT_PIPELINES_PIPELINES_H

#include "opt/pass.h"

/* Unrolls inner loops of cheap integer operations, so that the loop around them can be
 * pipelined. */
bool pipelines_unroll_logic(Opt *o);

/* Partitions private arrays into several RAMs, or into registers. */
bool pipelines_split_arrays(Opt *o);

/* Unrolls the loops over a small private array, including those that may end early. */
bool pipelines_unroll_bounded(Opt *o);

/* Store-to-load forwarding: gives a load the value of the store that wrote it, and removes stores
 * that nothing reads any more. */
bool pipelines_forward_stores(Opt *o);

#endif
