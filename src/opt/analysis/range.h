/* Range analysis: the values that an integer expression can take, given the bounds that opt_tidy
 * records on variables.
 *
 * A u64 is read as the i64 with the same bits. So a range that is not negative is the same whether
 * the value is taken as signed or as unsigned. */
#ifndef TROIKA_OPT_ANALYSIS_RANGE_H
#define TROIKA_OPT_ANALYSIS_RANGE_H

#include "ir/ir.h"

typedef struct Range {
    int64_t least, most; /* both included */
} Range;

#define RANGE_ANY ((Range){INT64_MIN, INT64_MAX})
#define RANGE_NONE ((Range){INT64_MAX, INT64_MIN}) /* the empty range */

Range range_of(const IrNode *expr);
Range range_of_type(IrType type);

/* The range of a binary operator, other than a comparison, from the ranges of its operands. The
 * result ignores wrapping, so it may exceed the range of the expression's type. */
Range range_of_operator(const IrNode *expr, Range a, Range b);

/* These give RANGE_ANY if the result might not fit in 64 bits. */
Range range_add(Range a, Range b);
Range range_mul(Range a, Range b);

static inline bool range_within(Range inner, Range outer)
{
    return inner.least >= outer.least && inner.most <= outer.most;
}

/* More iterations than any machine will run, so a longer loop can be cut off here. */
#define RANGE_ENDLESS (INT64_C(1) << 60)

/* Whether the values are small enough that two or three of them can be added or subtracted without
 * overflow. */
static inline bool range_is_moderate(Range range)
{
    return range_within(range, (Range){-2 * RANGE_ENDLESS, 2 * RANGE_ENDLESS});
}

static inline bool range_is_any(Range range)
{
    return range.least == INT64_MIN && range.most == INT64_MAX;
}

/* Guesses the expression's value in the launch that is being compiled for, with each counter
 * half-way through its loop. Returns false if the value depends on data in memory. */
bool range_typical(const IrNode *expr, int64_t *value);

/* Guesses a counted loop's number of iterations in the same way. If that depends on data, the guess
 * is a small constant. */
int64_t range_typical_trips(const IrNode *loop);

/* Records, in the facts of the variable that a let or a counted loop declares, its range and its
 * typical value. */
void range_record(const IrNode *declaration);

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t gcd64(int64_t a, int64_t b)
{
    return b ? gcd64(b, a % b) : a < 0 ? -a : a;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* For a positive divisor and a dividend that is not negative. */
static inline int64_t ceil_div(int64_t dividend, int64_t divisor)
{
    return dividend / divisor + (dividend % divisor != 0);
}

/* For a positive divisor. */
static inline int64_t floor_div(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static inline bool range_is_none(Range range)
{
    return range.least > range.most;
}

static inline int64_t range_length(Range range)
{
    return range.most - range.least + 1;
}

/* The smallest range that holds both. */
static inline Range range_hull(Range a, Range b)
{
    return (Range){min64(a.least, b.least), max64(a.most, b.most)};
}

/* The intersection, which may be RANGE_NONE. */
static inline Range range_meet(Range a, Range b)
{
    Range both = {max64(a.least, b.least), min64(a.most, b.most)};
    return range_is_none(both) ? RANGE_NONE : both;
}

/* The ranges of min(x, y) and of max(x, y), for x in `a` and y in `b`. */
static inline Range range_min(Range a, Range b)
{
    return (Range){min64(a.least, b.least), min64(a.most, b.most)};
}

static inline Range range_max(Range a, Range b)
{
    return (Range){max64(a.least, b.least), max64(a.most, b.most)};
}

#endif
