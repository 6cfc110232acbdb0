/* The general loop transformations. Each works within `nest`, a block of the kernel that holds one
 * loop nest. It either keeps the meaning, or fails with a message in o->err and the bare reason in
 * o->refusal. After a failure the nest still means the same, but part of the work may have been
 * done, such as distributing a loop. */
#ifndef TROIKA_OPT_REWRITE_REWRITE_H
#define TROIKA_OPT_REWRITE_REWRITE_H

#include "opt/pass.h"

/* Strip-mines loop i into the nested loops i.0, i.1, ..., of which all but the first have the given
 * sizes. */
bool rewrite_split(Opt *o, IrNode *nest, IrNode *loop, const int64_t *sizes, int count);

/* The name that rewrite_split gives to a part of a loop, such as "i.1". */
const char *rewrite_part_name(Opt *o, const char *loop, int index);

/* Starts the loop `count` iterations early and skips those iterations. That shifts the boundaries
 * of the tiles that a later split makes. */
bool rewrite_pad(Opt *o, IrNode *nest, IrNode *loop, int64_t count);

/* Interchanges the loops into this order. They must be nested in each other with no other loop
 * between them. Statements between them are distributed into copies of the loops, which are named
 * with a prime. Outer loops that keep their place are not distributed, unless all the loops keep
 * their place: the rewrite then only makes them perfectly nested. */
bool rewrite_reorder(Opt *o, IrNode *nest, IrNodes loops);

/* Sets the role of the loop, which says what runs its iterations. */
bool rewrite_bind(Opt *o, IrNode *nest, IrNode *loop, IrRole role);

typedef struct Stage {
    IrNode *access; /* represents the accesses to the same address within `around` */
    IrNode *around; /* the loop before which the copy is filled */
    IrNodes layout; /* one loop for each dimension of the copy, outermost first */
    int gap;        /* unused elements after each iteration of gap_after, to avoid bank conflicts */
    const IrNode *gap_after;
    bool local;    /* the group has one copy, which its items fill together */
    bool prefetch; /* with `local`: fetch the next iteration's elements during this one */
} Stage;

/* Copies the elements that an access reaches during a loop into a small array before the loop, and
 * redirects the access to that array. If they are written, they are copied back afterwards. */
bool rewrite_stage(Opt *o, IrNode *nest, const Stage *stage);

/* For each reduction of `around`, gives each iteration of the loops `lanes` its own accumulator,
 * and combines those after `around`. Each of `lanes` must be `around` or lie within it. */
bool rewrite_privatise(Opt *o, IrNode *nest, IrNode *around, IrNodes lanes);

/* For a loop that only adds atomically to the array `origin`, as a histogram does. Gives each
 * iteration its own copy of those counters, and adds the copy to the array at the end of the
 * iteration. */
bool rewrite_privatise_atomics(Opt *o, IrNode *nest, IrNode *loop, IrVar *origin);

/* The number of counters that rewrite_privatise_atomics would copy, or 0 if it cannot be
 * applied. */
int64_t rewrite_counter_span(Opt *o, IrNode *loop, const IrVar *origin);

/* Fails with the message "cannot WHAT loop 'i': WHY" at the place of the loop, and sets o->refusal
 * to `why`. */
bool rewrite_refuse(Opt *o, const IrNode *loop, const char *what, const char *why);

/* Whether the loop's iterations are known, or can be proved, not to depend on each other. */
bool rewrite_is_independent(Opt *o, IrNode *loop);

/* A new loop with the same bounds, role, hints and reductions, but with its own counter and an
 * empty body. */
IrNode *rewrite_copy_header(Opt *o, const IrNode *loop, const char *name);

#endif
