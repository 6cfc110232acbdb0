/* The access patterns that recipes look for, on any device. A recipe must look before its first
 * step, which changes the nest. */
#ifndef TROIKA_OPT_RECIPE_ACCESS_PATTERNS_H
#define TROIKA_OPT_RECIPE_ACCESS_PATTERNS_H

#include "opt/recipe/recipe.h"

Axis recipe_axis(Opt *o, const IrNode *loop);

/* The iterations of the whole band in a typical launch. */
int64_t recipe_iterations(const Nest *n);

/* The smallest power of two that is at least `number`, up to 2^31. */
int64_t recipe_power_of_two_above(int64_t number);

/* The index of the band's axis along which most accesses are contiguous. Stores count double. */
int recipe_fastest_axis(const Nest *n);

/* The index of another long axis along which some loads are contiguous, as in a transposition. It
 * is -1 if there is none, or if the body has loops. */
int recipe_crossing_axis(const Nest *n, int fastest);

/* The name of an access to a small array that the nest only adds to atomically, as a histogram
 * does; or NULL. */
const char *recipe_counters(const Nest *n);

/* A fold is a loop in the body that does nothing but accumulate into variables: a sum, a minimum or
 * any other recurrence. Unlike a reduction, it may have to keep its order. The fields use the words
 * of a matrix product, in which each row and column has a sum. */
typedef struct Fold {
    Axis sum;      /* the innermost loop of the fold */
    Strings outer; /* the loops between the band and `sum` */

    /* Indices of the band's axes. `columns` is the fastest axis. `rows` is an axis such that one
     * operand depends on it and not on the columns, and another operand the other way round. That
     * makes the fold a contraction. Otherwise `rows` is -1. */
    int rows, columns;

    int accumulators;  /* the variables that the fold sets */
    int element_bytes; /* of the widest load or accumulator */

    /* For a contraction, the loads that depend on the sum and the columns but not on the rows. A
     * matrix product has one, and a convolution has one for each unrolled tap of its filter. */
    int column_operands;

    /* The loads that depend on both the columns and the sum, by where they are contiguous. */
    int down_columns; /* along the columns only, as a[k][j] is */
    int along_rows;   /* along the sum only, as a[j][k] is */
    int sliding;      /* along both, as a[j + k] is */

    bool is_costly;            /* it calls a function that takes far longer than its loads */
    bool adds_double_products; /* its whole body is s = s + x*y or s = s - x*y, in doubles */
} Fold;

/* Finds the fold with the most work in the body. Fails if there is none that suits a recipe. */
bool recipe_find_fold(const Nest *n, Fold *fold);

#endif
