/* Finds what would differ from lane to lane if a loop's iterations were the lanes of a vector. */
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

/* Treats only the counter itself as varying, and no variable that is computed from it. */
Lanes lanes_of_counter(Opt *o, const IrVar *counter);
bool lanes_differ_in(const Lanes *l, const IrVar *var);
bool lanes_vary(const Lanes *l, const IrNode *expr);

/* Whether lanes may take different paths within the statement. */
bool lanes_diverge(const Lanes *l, const IrNode *statement);

/* Whether an integer, or a pointer in bytes, grows by a constant from each lane to the next. */
bool lanes_stride(const Lanes *l, const IrNode *expr, int64_t *stride);

/* Whether the lanes of a load or a store access consecutive elements. */
bool lanes_are_adjacent(const Lanes *l, const IrNode *access);

/* Why the loop's body cannot become vector code, or NULL. */
const char *lanes_fault(Opt *o, IrNode *loop);

/* Whether this is a parallel loop of straight-line code over arrays of small records, such as
 * pixels. Such a loop is best left to the C compiler, whose shuffles for interleaved data are
 * better than troika's. */
bool lanes_interleave(Opt *o, IrNode *loop);

/* The number of lanes that fill a register, or 0 if vector code is impossible or would be no
 * faster. */
int lanes_worth_using(Opt *o, IrNode *loop);

#endif
