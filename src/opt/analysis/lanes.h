/* What differs between the iterations of a loop, were they the lanes of a vector. */
#ifndef TROIKA_OPT_ANALYSIS_LANES_H
#define TROIKA_OPT_ANALYSIS_LANES_H

#include "opt/pass.h"

typedef struct Lanes {
    Opt *o;
    const IrVar *counter;
    bool *is_varying; /* by id: the value differs from lane to lane, as the counter's does */
    int ids, varying_count;
} Lanes;

Lanes lanes_of(Opt *o, const IrNode *loop);
Lanes lanes_of_counter(Opt *o, const IrVar *counter); /* alone, whatever is computed from it */
bool lanes_differ_in(const Lanes *l, const IrVar *var);
bool lanes_vary(const Lanes *l, const IrNode *expr);

/* Whether lanes may go different ways within the statement. */
bool lanes_diverge(const Lanes *l, const IrNode *statement);

/* Whether an integer, or a pointer in bytes, grows by a constant from each lane to the next. */
bool lanes_stride(const Lanes *l, const IrNode *expr, int64_t *stride);
bool lanes_are_adjacent(const Lanes *l, const IrNode *access);

/* Why the loop's body cannot become vector code, or NULL. */
const char *lanes_fault(Opt *o, IrNode *loop);

/* Whether it is a parallel loop of straight code over arrays of small records, such as pixels. C
 * compilers have better shuffles for those than we do. */
bool lanes_interleave(Opt *o, IrNode *loop);

/* How many lanes fill a register; 0 if vector code is impossible or would be no faster. */
int lanes_worth_using(Opt *o, IrNode *loop);

#endif
