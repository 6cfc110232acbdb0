/* Seeded random loop nests, and every access that one makes when it runs. */
#ifndef TROIKA_TESTS_RANDOM_NEST_H
#define TROIKA_TESTS_RANDOM_NEST_H

#include "ir/build.h"
#include "unit.h"

enum { NEST_MAX_DEPTH = 3 };

typedef enum NestKind {
    NEST_AFFINE,     /* constant bounds, and accesses of mixed sizes */
    NEST_TRIANGULAR, /* bounds that follow outer counters */
    NEST_GUARDED,    /* statements under affine conditions */
    NEST_FLATTENED,  /* a[(i + c) * n + j + d], which stays within its row */
    NEST_OVERRUN,    /* the same, but it may run into the next row, or straddle two elements */
    NEST_SYMBOLIC,   /* the size n in bounds, strides and offsets */
    NEST_INDIRECT,   /* subscripts from memory, or from a variable that the nest changes */
    NEST_WRAPPING,   /* subscripts that wrap in a narrow type, or are masked or clamped */
} NestKind;

/* The kernel is k(n, a, table). Its accesses go to `a`, and indirect ones read `table`. */
typedef struct RandomNest {
    IrBuilder b;
    IrFunc *kernel;
    IrVar *n, *a, *table;
    int64_t least_n, most_n; /* the values to run it with */
    IrNodes loops;           /* each inside the one before; other loops may stand beside them */
} RandomNest;

/* One execution of a load or a store. */
typedef struct Event {
    const IrNode *access;
    int64_t address, size_bytes;
    int depth;
    const IrNode *loops[NEST_MAX_DEPTH];
    int64_t counters[NEST_MAX_DEPTH];
} Event;

typedef LIST(Event) Events;

/* `a` is at address 0, and the table is far from it. */
RandomNest random_nest(NestKind kind, uint64_t seed);
Events nest_run(const RandomNest *nest, int64_t n);

/* The value of an expression that uses no variable but n. */
int64_t nest_value(const RandomNest *nest, const IrNode *expr, int64_t n);

#endif
