/* The general loop rewrites. Each works within `nest`, a block of the kernel that holds one loop
 * nest, and either keeps the meaning or fails with the reason in o->err. After a failure the nest
 * still means the same, but may have been loosened up for the attempt. */
#ifndef TROIKA_OPT_REWRITE_REWRITE_H
#define TROIKA_OPT_REWRITE_REWRITE_H

#include "opt/pass.h"

/* Makes loop i into i.0, i.1, ..., where all but the first have the given sizes. */
bool rewrite_split(Opt *o, IrNode *nest, IrNode *loop, const int64_t *sizes, int count);

/* The name that rewrite_split gives to a part of a loop, such as "i.1". */
const char *rewrite_part_name(Opt *o, const char *loop, int index);

/* Starts the loop `count` iterations early and skips those, which moves the edges of its tiles. */
bool rewrite_pad(Opt *o, IrNode *nest, IrNode *loop, int64_t count);

/* Nests the loops, which must be all those on one path, in this order. Whatever stands between them
 * gets copies of the loops, which are named with a prime; outer loops that stay in place are
 * spared that, unless all do. */
bool rewrite_reorder(Opt *o, IrNode *nest, IrNodes loops);

bool rewrite_bind(Opt *o, IrNode *nest, IrNode *loop, IrRole role);

typedef struct Stage {
    IrNode *access; /* stands for all accesses to that address within `around` */
    IrNode *around;
    IrNodes layout; /* the loops that the copy spans, slowest first */
    int gap;        /* unused elements after each step of one loop, against bank conflicts */
    const IrNode *gap_after;
    bool local;    /* one copy for the group, which its items fill together */
    bool prefetch; /* local only: fetch for the next iteration while this one computes */
} Stage;

bool rewrite_stage(Opt *o, IrNode *nest, const Stage *stage);

/* Gives each iteration of `lanes`, which lie within `around` or are it, an accumulator of its own
 * for each of the reductions, and combines them after `around`. */
bool rewrite_privatise(Opt *o, IrNode *nest, IrNode *around, IrNodes lanes);

/* Gives each iteration of `loop` its own copy of the counters that its atomic additions to `origin`
 * reach, and adds the copy to them at the end. */
bool rewrite_privatise_atomics(Opt *o, IrNode *nest, IrNode *loop, IrVar *origin);

/* The elements that those additions can reach, or 0 if they cannot be privatised. */
int64_t rewrite_counter_span(Opt *o, IrNode *loop, const IrVar *origin);

/* Fails with "cannot WHAT: WHY" at the loop. */
bool rewrite_refuse(Opt *o, const IrNode *loop, const char *what, const char *why);

/* Whether the loop's iterations are known, or can be proved, not to depend on each other. */
bool rewrite_is_independent(Opt *o, IrNode *loop);

/* The same loop, with a counter of its own, around an empty body. */
IrNode *rewrite_copy_header(Opt *o, const IrNode *loop, const char *name);

#endif
