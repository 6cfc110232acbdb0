/* The state that every pass and rewrite works with, and some measurements of code that they
 * share. */
#ifndef TROIKA_OPT_PASS_H
#define TROIKA_OPT_PASS_H

#include "base/text.h"
#include "ir/limits.h"
#include "opt/analysis/effects.h"
#include "opt/analysis/polynomial.h"
#include "opt/choices.h"
#include "opt/edit.h"

typedef struct Opt {
    Arena *arena;
    IrBuilder *b;
    IrFunc *kernel;
    const IrLimits *limits;
    const char *wanted_schedule; /* or NULL */
    struct KernelSchedule
        *schedule;       /* the steps taken so far; NULL before the nests are scheduled */
    struct isl_ctx *isl; /* made on first use */
    Error *err;
    Knobs wanted_knobs, knobs;
    Remarks remarks;
    const char *obstacle;      /* why dependence.h last said that a dependence is possible */
    const char *refusal;       /* why the latest rewrite that failed was refused */
    const char *schedule_path; /* or NULL */
    RaceReport race;
} Opt;

/* Adds a remark for `troika explain`, unless the same one is there already. `is_done` tells a
 * change that was made from one that was refused. */
void opt_remark(Opt *o, Place place, bool is_done, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Simplifies the expressions and branches of a tree, and leaves its loops alone. */
void opt_simplify(Opt *o, IrNode *tree);

/* The bytes by which an access moves when `counter` grows by one, in a typical launch. False if
 * that depends on data or on the position. */
bool opt_typical_stride(Opt *o, const IrNode *pointer, const IrVar *counter, int64_t *stride_bytes);

/* Appends the loads, stores and atomics of a tree. */
void opt_accesses(Opt *o, IrNode *tree, IrNodes *accesses);

/* Whether two pointer expressions give the same address for all values of their variables. */
bool opt_same_address(Opt *o, const IrNode *pointer, const IrNode *other);

/* An estimate of the number of operations in a typical execution of the tree. */
double opt_work(const IrNode *tree);

/* How often a loop typically runs its body; 1 for any other node. */
double opt_repeats(const IrNode *node);

#endif
