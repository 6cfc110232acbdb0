/* Counts the trips of `for (i = a; i < b; i += c)`. The count is what C's comparison
 * would give if the counter never overflowed, and computing it never overflows. */
#include "front/openmp/team/range.h"

#include "ir/math.h"

typedef struct Test {
    IrType type;    /* of the counter */
    int comparison; /* with the counter on the left */
    bool subtracts, rises;
} Test;

static bool is_inclusive(const Test *h)
{
    return h->comparison == CXBinaryOperator_LE || h->comparison == CXBinaryOperator_GE;
}

static bool is_natural(const IrNode *number)
{
    return number->op == IR_CONST && number->value.i >= 0;
}

/* Whether it is a constant small enough that its sums and products with a trip count cannot
 * overflow. */
static bool is_small(const IrNode *number)
{
    return number->op == IR_CONST && number->value.i >= -(1 << 20) && number->value.i <= 1 << 20;
}

static IrNode *as(Lower *l, IrScalar scalar, const IrNode *number)
{
    return lower_cast(l, ir_type(scalar), lower_again(l, number));
}

static IrNode *chosen(Lower *l, IrNode *condition, IrNode *then, IrNode *otherwise)
{
    if (condition->op == IR_CONST) return condition->value.u ? then : otherwise;
    return ir_select(l->b, condition, then, otherwise);
}

/* Returns the size of the counter's step in the loop's direction, as an i64 that holds a u64. For
 * `!=` it also sets that direction. The step is taken modulo the counter's width, so `i += -1u`
 * falls by one. */
static IrNode *stride_of(Lower *l, Test *h, IrNode *step, Place place)
{
    int64_t size_bytes = ir_size_bytes(h->type);
    if (h->comparison == CXBinaryOperator_NE) {
        if (step->op != IR_CONST)
            lower_fail(l, place,
                       "a loop that ends by `!=` must have a constant step; use `<` or `>`");
        step = lower_cast(l, lower_integer_type(size_bytes, true), step);
        h->rises = (step->value.i > 0) != h->subtracts;
    }
    IrType bits = lower_integer_type(size_bytes, false);
    step = lower_cast(l, bits, step);
    if (h->rises == h->subtracts) step = lower_binary(l, IR_SUB, ir_number(l->b, bits, 0), step);
    return lower_cast(l, ir_type(IR_I64), step);
}

static IrNode *plus(Lower *l, IrNode *a, int64_t b)
{
    if (!b) return a;
    return lower_binary(l, b > 0 ? IR_ADD : IR_SUB, a, ir_number(l->b, a->type, b > 0 ? b : -b));
}

/* For an integer i, `i < 2.5` is `i < 3` and `i <= 2.5` is `i <= 2`. */
static IrNode *whole_bound(Lower *l, const Test *h, IrNode *bound)
{
    if (!ir_is_float(bound->type)) return bound;
    bool rounds_up = h->comparison == CXBinaryOperator_LT || h->comparison == CXBinaryOperator_GE;
    IrNode *whole = ir_math(l->b, ir_math_named(rounds_up ? "ceil" : "floor"), &bound);
    return ir_cast(l->b, ir_type(IR_I64), whole);
}

/* The values that determine the trip count. `first` and `bound` have the type in which they are
 * compared. */
typedef struct Limits {
    IrNode *first, *bound, *stride;
} Limits;

/* For a counter of 32 bits or fewer: an i64 that compares with the counter's values just as the
 * bound does. */
static IrNode *narrow_bound(Lower *l, const Test *h, const IrNode *first, IrNode *bound)
{
    IrType type = h->type, i64 = ir_type(IR_I64);
    int64_t values = INT64_C(1) << 8 * ir_size_bytes(type);
    int64_t least = ir_is_signed(type) ? -values / 2 : 0;
    int64_t below = least - (h->rises || !is_inclusive(h));
    int64_t above = least + values - (h->rises && is_inclusive(h));
    bool is_wide = ir_size_bytes(bound->type) == 8;
    bool may_be_negative = ir_is_signed(type) && !ir_is_signed(bound->type) && !is_natural(first);
    if (may_be_negative) bound = lower_pin(l, "bound", bound);
    IrNode *plain = lower_again(l, bound), *negative = lower_again(l, bound);
    if (is_wide) plain = lower_binary(l, IR_MIN, plain, ir_number(l->b, plain->type, above));
    plain = lower_cast(l, i64, plain);
    if (is_wide && ir_is_signed(bound->type))
        plain = lower_binary(l, IR_MAX, plain, ir_i64(l->b, below));
    if (!may_be_negative) return plain;

    /* Converted to unsigned, a negative counter exceeds every bound except those whose top bit is
     * set. */
    negative = lower_cast(l, lower_integer_type(ir_size_bytes(bound->type), true), negative);
    negative = lower_pin(l, "bound", lower_cast(l, i64, negative));
    negative = chosen(l, lower_binary(l, IR_LT, lower_again(l, negative), ir_i64(l->b, 0)),
                      lower_binary(l, IR_MAX, negative, ir_i64(l->b, below)), ir_i64(l->b, below));
    return chosen(l, lower_binary(l, IR_LT, lower_again(l, first), ir_i64(l->b, 0)), negative,
                  plain);
}

static Limits integer_limits(Lower *l, const Test *h, IrNode *first, IrNode *bound)
{
    IrType type = first->type;
    if (ir_size_bytes(type) < 8) {
        first = lower_pin(l, "start", lower_cast(l, ir_type(IR_I64), first));
        return (Limits){first, narrow_bound(l, h, first, bound)};
    }
    /* An unsigned counter has a signed bound only if that was a floating-point number. */
    if (ir_is_signed(bound->type) && !ir_is_signed(type))
        bound = lower_cast(l, type, lower_binary(l, IR_MAX, bound, ir_i64(l->b, 0)));
    return (Limits){lower_cast(l, bound->type, first), bound};
}

/* An inclusive bound may be the type's maximum, which has no successor to end at. In that case the
 * index is shifted to run one behind the counter. */
static Range unit_range(Lower *l, const Test *h, Limits limits)
{
    if (!is_inclusive(h) || ir_size_bytes(h->type) < 8)
        return (Range){h->type, limits.first, plus(l, limits.bound, is_inclusive(h))};
    IrType type = limits.bound->type;
    IrNode *bound = lower_pin(l, "bound", limits.bound);
    IrNode *last = ir_number(l->b, type, ir_is_signed(type) ? INT64_MAX - 1 : -2);
    IrNode *end = plus(l, lower_binary(l, IR_MIN, lower_again(l, bound), lower_again(l, last)), 1);
    /* A loop that starts near zero would never reach the maximum. */
    if (is_small(limits.first) && is_natural(limits.first))
        return (Range){h->type, limits.first, end};
    IrNode *shift = lower_pin(l, "shift",
                              chosen(l, lower_binary(l, IR_LT, last, bound),
                                     ir_number(l->b, type, 1), ir_number(l->b, type, 0)));
    return (Range){h->type, lower_binary(l, IR_SUB, limits.first, lower_again(l, shift)), end,
                   shift};
}

/* Both of these compute the trip count from the distance to the bound. moderate_trips() needs
 * values far from overflow and may be negative for an empty loop, but the optimiser can reason
 * about it. any_trips() works for all values. */
static IrNode *moderate_trips(Lower *l, const Test *h, IrNode *distance, const IrNode *stride)
{
    IrNode *trips = plus(l, distance, is_inclusive(h));
    if (stride->op == IR_CONST && stride->value.i == 1) return trips;
    IrNode *divisor =
        lower_pin(l, "stride", lower_binary(l, IR_MAX, lower_again(l, stride), ir_i64(l->b, 1)));
    return lower_binary(
        l, IR_DIV, lower_binary(l, IR_ADD, trips, plus(l, lower_again(l, divisor), -1)), divisor);
}

static IrNode *any_trips(Lower *l, const Test *h, IrNode *distance, const IrNode *stride)
{
    IrNode *steps =
        lower_binary(l, IR_DIV, plus(l, distance, -!is_inclusive(h)), as(l, IR_U64, stride));
    return lower_cast(l, ir_type(IR_I64), plus(l, steps, 1));
}

static IrNode *distance_in(Lower *l, const Test *h, IrScalar scalar, Limits limits)
{
    IrNode *first = as(l, scalar, limits.first), *bound = as(l, scalar, limits.bound);
    return lower_binary(l, IR_SUB, h->rises ? bound : first, h->rises ? first : bound);
}

/* Returns `so_far` && |number| <= 2^60. `so_far` may be NULL. */
static IrNode *also_moderate(Lower *l, IrNode *so_far, const IrNode *number)
{
    const int64_t most = INT64_C(1) << 60;
    IrNode *test =
        lower_binary(l, IR_LE, lower_again(l, number), ir_number(l->b, number->type, most));
    if (ir_is_signed(number->type))
        test = lower_binary(l, IR_AND, test,
                            lower_binary(l, IR_LE, ir_i64(l->b, -most), lower_again(l, number)));
    return so_far ? lower_binary(l, IR_AND, so_far, test) : test;
}

static IrNode *wide_trips(Lower *l, const Test *h, Limits limits, IrNode **is_moderate)
{
    IrNode *test = also_moderate(l, also_moderate(l, NULL, limits.first), limits.bound);
    *is_moderate =
        lower_pin(l, "is_moderate", also_moderate(l, test, as(l, IR_U64, limits.stride)));
    IrNode *first = lower_again(l, limits.first), *bound = lower_again(l, limits.bound);
    IrNode *enters = lower_binary(l, is_inclusive(h) ? IR_LE : IR_LT, h->rises ? first : bound,
                                  h->rises ? bound : first);
    IrNode *any =
        chosen(l, enters, any_trips(l, h, distance_in(l, h, IR_U64, limits), limits.stride),
               ir_i64(l->b, 0));
    return chosen(l, lower_again(l, *is_moderate),
                  moderate_trips(l, h, distance_in(l, h, IR_I64, limits), limits.stride), any);
}

/* A stride of 64 bits may be 2^63, which only an unsigned number can negate. */
static IrNode *negated(Lower *l, const Test *h, const IrNode *stride)
{
    IrScalar scalar = ir_size_bytes(h->type) < 8 ? IR_I64 : IR_U64;
    IrNode *zero = ir_number(l->b, ir_type(scalar), 0);
    return lower_cast(l, ir_type(IR_I64), lower_binary(l, IR_SUB, zero, as(l, scalar, stride)));
}

static Range counted_range(Lower *l, const Test *h, Limits limits)
{
    IrType type = h->type;
    limits.first = lower_pin(l, "start", limits.first);
    limits.bound = lower_pin(l, "bound", limits.bound);
    limits.stride = lower_pin(l, "stride", limits.stride);
    Range range = {h->type, ir_i64(l->b, 0), .start = limits.first, .step = limits.stride};
    if (!h->rises) range.step = lower_pin(l, "step", negated(l, h, limits.stride));
    IrNode *distance = NULL;
    if (h->comparison == CXBinaryOperator_NE) { /* the counter may wrap round on its way */
        distance = distance_in(l, h, lower_integer_type(ir_size_bytes(type), false).scalar, limits);
        distance = lower_cast(l, ir_type(IR_I64), distance);
        if (ir_size_bytes(type) == 8)
            range.is_moderate =
                lower_pin(l, "is_moderate", also_moderate(l, NULL, as(l, IR_I64, limits.first)));
    } else if (ir_size_bytes(type) < 8) {
        distance = distance_in(l, h, IR_I64, limits);
    }
    range.end = distance ? moderate_trips(l, h, distance, limits.stride)
                         : wide_trips(l, h, limits, &range.is_moderate);
    if (type.scalar == IR_I64 && limits.first->type.scalar == IR_I64 && is_small(limits.stride))
        range.is_moderate = NULL;
    return range;
}

/* Replaces `!=` by `<` or `>` if the counter cannot wrap round on its way. */
static void replace_not_equal(Test *h, const IrNode *first)
{
    bool overflows = ir_is_signed(first->type) && ir_size_bytes(first->type) >= 4;
    bool starts_at_zero =
        h->rises && first->op == IR_CONST && !first->value.i && !ir_is_signed(first->type);
    if (h->comparison == CXBinaryOperator_NE && (overflows || starts_at_zero))
        h->comparison = h->rises ? CXBinaryOperator_LT : CXBinaryOperator_GT;
}

static Range range_of_level(Lower *l, const Construct *c, int level)
{
    const LoopForm *form = &c->marking->loops.at[level];
    IrNode *first = lower_pin(l, "start", piece_value(l, c, PIECE_FIRST, level));
    IrType type = first->type;
    Test *h =
        &(Test){type, form->comparison, form->subtracts,
                form->comparison == CXBinaryOperator_LT || form->comparison == CXBinaryOperator_LE};
    IrNode *bound = whole_bound(l, h, piece_value(l, c, PIECE_BOUND, level));
    IrNode *step = piece_value(l, c, PIECE_STEP, level);
    IrNode *stride = stride_of(l, h, step ? step : ir_i64(l->b, 1), form->place);
    if (h->comparison == CXBinaryOperator_NE) bound = lower_cast(l, type, bound);
    replace_not_equal(h, first);
    bool is_unit = h->rises && stride->op == IR_CONST && stride->value.i == 1 &&
                   ir_size_bytes(type) >= 4 && h->comparison != CXBinaryOperator_NE;
    if (is_unit && !is_inclusive(h) && ir_same_type(first->type, bound->type))
        return (Range){h->type, first, bound};
    Limits limits = h->comparison == CXBinaryOperator_NE ? (Limits){first, bound}
                                                         : integer_limits(l, h, first, bound);
    limits.stride = stride;
    return is_unit ? unit_range(l, h, limits) : counted_range(l, h, limits);
}

Range range_of_loop(Lower *l, const Construct *c, int level, bool is_reused)
{
    l->b->place = c->marking->loops.at[level].place;
    Range range = range_of_level(l, c, level);
    if (is_reused) {
        range.first = lower_pin(l, "first", range.first);
        range.end = lower_pin(l, "end", range.end);
    }
    return range;
}

/* A type in which the distance between two indices does not overflow. */
static IrScalar span_type(const Range *range)
{
    return range->first->type.scalar == IR_U64 ? IR_U64 : IR_I64;
}

IrNode *range_trip(Lower *l, const Range *range, IrNode *index)
{
    index = lower_cast(l, ir_type(span_type(range)), index);
    return lower_cast(l, ir_type(IR_I64),
                      lower_binary(l, IR_SUB, index, as(l, span_type(range), range->first)));
}

IrNode *range_past(Lower *l, const Range *range)
{
    return lower_binary(l, IR_MAX, lower_again(l, range->end), lower_again(l, range->first));
}

IrNode *range_index(Lower *l, const Range *range, IrNode *trip)
{
    IrNode *first = as(l, span_type(range), range->first);
    trip = lower_cast(l, first->type, trip);
    bool starts_at_zero = first->op == IR_CONST && !first->value.i;
    return lower_cast(l, range->first->type,
                      starts_at_zero ? trip : lower_binary(l, IR_ADD, first, trip));
}

static IrNode *counter_in(Lower *l, const Range *range, IrScalar scalar, const IrNode *index)
{
    IrNode *moved = lower_binary(l, IR_MUL, as(l, scalar, index), as(l, scalar, range->step));
    return lower_cast(l, range->type, lower_binary(l, IR_ADD, as(l, scalar, range->start), moved));
}

IrNode *range_counter(Lower *l, const Range *range, IrNode *index)
{
    if (range->shift) index = lower_binary(l, IR_ADD, index, lower_again(l, range->shift));
    if (!range->start) return lower_cast(l, range->type, index);
    IrNode *value = counter_in(l, range, IR_I64, index);
    if (!range->is_moderate) return value;
    return chosen(l, lower_again(l, range->is_moderate), value,
                  counter_in(l, range, IR_U64, index));
}
