/* Reads `for (i = a; i < b; i += c)` in all its spellings. The trip count is what C's comparison
 * would give if the counter never overflowed, and computing it never overflows. */
#include "front/openmp/range.h"

#include "ir/math.h"

static int mirrored(int comparison)
{
    switch (comparison) {
    case CXBinaryOperator_LT: return CXBinaryOperator_GT;
    case CXBinaryOperator_GT: return CXBinaryOperator_LT;
    case CXBinaryOperator_LE: return CXBinaryOperator_GE;
    case CXBinaryOperator_GE: return CXBinaryOperator_LE;
    default: return comparison;
    }
}

static bool read_test(Header *h, Node *test)
{
    test = test ? ast_bare(test) : NULL;
    if (!test || test->kind != NODE_BINARY) return false;
    if (mirrored(test->op) == test->op && test->op != CXBinaryOperator_NE) return false;
    bool is_left = ast_variable(ast_kid(test, 0)) == h->counter;
    if (!is_left && ast_variable(ast_kid(test, 1)) != h->counter) return false;
    h->bound = ast_kid(test, is_left ? 1 : 0);
    h->comparison = is_left ? test->op : mirrored(test->op);
    return !ast_mentions(h->bound, h->counter);
}

static bool read_step(Header *h, Node *step)
{
    if (!step || (step->kind != NODE_ASSIGN && !ast_is_increment(step))) return false;
    if (ast_variable(ast_kid(step, 0)) != h->counter) return false;
    if (step->kind == NODE_UNARY) {
        h->subtracts = step->op == CXUnaryOperator_PostDec || step->op == CXUnaryOperator_PreDec;
        return true;
    }
    int op = step->op;
    h->step = ast_kid(step, 1);
    if (op == CXBinaryOperator_Assign) {
        const Node *sum = ast_bare(h->step);
        if (sum->kind != NODE_BINARY) return false;
        op = sum->op;
        bool is_left = ast_variable(ast_kid(sum, 0)) == h->counter;
        if (!is_left && (op != CXBinaryOperator_Add || ast_variable(ast_kid(sum, 1)) != h->counter))
            return false;
        h->step = ast_kid(sum, is_left ? 1 : 0);
    }
    h->subtracts = op == CXBinaryOperator_Sub;
    return (h->subtracts || op == CXBinaryOperator_Add) && ctype_is_integer(h->step->type) &&
           !ast_mentions(h->step, h->counter);
}

const char *range_read_header(Header *h, Node *loop)
{
    *h = (Header){source_loop_counter(loop)};
    if (!h->counter ||
        !(ctype_is_integer(h->counter->type) || h->counter->type->kind == CTYPE_POINTER))
        return "start by setting one integer or pointer, as in `int i = 0`";
    if (!read_test(h, ast_kid(loop, 1)))
        return "compare its counter with a fixed bound, as in `i < n`";
    if (!read_step(h, ast_kid(loop, 2)))
        return "change its counter by a fixed amount, as in `i++` or `i += 4`";
    Node *init = ast_kid(loop, 0);
    h->first = init->kind == NODE_ASSIGN ? ast_kid(init, 1) : ast_kid(ast_kid(init, 0), 0);
    h->rises = h->comparison == CXBinaryOperator_LT || h->comparison == CXBinaryOperator_LE;
    return NULL;
}

bool range_depends_on(const Node *loop, const Decl *variable)
{
    return ast_mentions(ast_kid(loop, 0), variable) || ast_mentions(ast_kid(loop, 1), variable) ||
           ast_mentions(ast_kid(loop, 2), variable);
}

bool range_is_inclusive(const Header *h)
{
    return h->comparison == CXBinaryOperator_LE || h->comparison == CXBinaryOperator_GE;
}

bool range_may_overflow(Unit *unit, const Header *h)
{
    const CType *type = h->counter->type;
    if (type->kind == CTYPE_POINTER || h->comparison == CXBinaryOperator_NE) return false;
    if (!h->step && !range_is_inclusive(h) && h->bound->type == type) return false;
    int64_t bound, step = 1;
    bool is_far_from_ends = ast_integer(unit, h->bound, &bound) && bound >= 0 && bound < 1 << 30 &&
                            (!h->step || ast_integer(unit, h->step, &step)) && step > -(1 << 20) &&
                            step < 1 << 20;
    return !is_far_from_ends || type->size_bytes < 4 || !(h->rises || ir_is_signed(type->ir));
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

static IrType integer_type(int64_t size_bytes, bool is_signed)
{
    IrScalar scalar = 0;
    while (!ir_scalars[scalar].is_integer || ir_scalars[scalar].size_bytes != size_bytes ||
           ir_scalars[scalar].is_signed != is_signed)
        scalar++;
    return ir_type(scalar);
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
static IrNode *stride_of(Lower *l, Header *h, Place place)
{
    int64_t size_bytes = h->counter->type->kind == CTYPE_POINTER ? 8 : h->counter->type->size_bytes;
    IrNode *step = h->step ? lower_scalar(l, h->step, IR_I64) : ir_i64(l->b, 1);
    if (h->comparison == CXBinaryOperator_NE) {
        if (step->op != IR_CONST)
            lower_fail(l, place,
                       "a loop that ends by `!=` must have a constant step; use `<` or `>`");
        step = lower_cast(l, integer_type(size_bytes, true), step);
        h->rises = (step->value.i > 0) != h->subtracts;
    }
    IrType bits = integer_type(size_bytes, false);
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
static Value whole_bound(Lower *l, const Header *h)
{
    Value bound = lower_expression(l, h->bound);
    if (bound.type->kind != CTYPE_NUMBER || !ir_is_float(bound.type->ir)) return bound;
    bool rounds_up = h->comparison == CXBinaryOperator_LT || h->comparison == CXBinaryOperator_GE;
    IrNode *x = lower_read(l, bound);
    IrNode *whole = ir_math(l->b, ir_math_named(rounds_up ? "ceil" : "floor"), &x);
    return value_scalar(ctype_scalar(l->unit, IR_I64), ir_cast(l->b, ir_type(IR_I64), whole));
}

/* The values that determine the trip count. `first` and `bound` have the type in which they are
 * compared. */
typedef struct Limits {
    IrNode *first, *bound, *stride;
} Limits;

/* For a counter of 32 bits or fewer: an i64 that compares with the counter's values just as the
 * bound does. */
static IrNode *narrow_bound(Lower *l, const Header *h, const IrNode *first, IrNode *bound)
{
    IrType type = h->counter->type->ir, i64 = ir_type(IR_I64);
    int64_t values = INT64_C(1) << 8 * ir_size_bytes(type);
    int64_t least = ir_is_signed(type) ? -values / 2 : 0;
    int64_t below = least - (h->rises || !range_is_inclusive(h));
    int64_t above = least + values - (h->rises && range_is_inclusive(h));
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
    negative = lower_cast(l, integer_type(ir_size_bytes(bound->type), true), negative);
    negative = lower_pin(l, "bound", lower_cast(l, i64, negative));
    negative = chosen(l, lower_binary(l, IR_LT, lower_again(l, negative), ir_i64(l->b, 0)),
                      lower_binary(l, IR_MAX, negative, ir_i64(l->b, below)), ir_i64(l->b, below));
    return chosen(l, lower_binary(l, IR_LT, lower_again(l, first), ir_i64(l->b, 0)), negative,
                  plain);
}

static Limits integer_limits(Lower *l, const Header *h, IrNode *first, IrNode *bound)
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
static Range unit_range(Lower *l, const Header *h, Limits limits)
{
    if (!range_is_inclusive(h) || h->counter->type->size_bytes < 8)
        return (Range){h->counter, limits.first, plus(l, limits.bound, range_is_inclusive(h))};
    IrType type = limits.bound->type;
    IrNode *bound = lower_pin(l, "bound", limits.bound);
    IrNode *last = ir_number(l->b, type, ir_is_signed(type) ? INT64_MAX - 1 : -2);
    IrNode *end = plus(l, lower_binary(l, IR_MIN, lower_again(l, bound), lower_again(l, last)), 1);
    /* A loop that starts near zero would never reach the maximum. */
    if (is_small(limits.first) && is_natural(limits.first))
        return (Range){h->counter, limits.first, end};
    IrNode *shift = lower_pin(l, "shift",
                              chosen(l, lower_binary(l, IR_LT, last, bound),
                                     ir_number(l->b, type, 1), ir_number(l->b, type, 0)));
    return (Range){h->counter, lower_binary(l, IR_SUB, limits.first, lower_again(l, shift)), end,
                   shift};
}

/* Both of these compute the trip count from the distance to the bound. moderate_trips() needs
 * values far from overflow and may be negative for an empty loop, but the optimiser can reason
 * about it. any_trips() works for all values. */
static IrNode *moderate_trips(Lower *l, const Header *h, IrNode *distance, const IrNode *stride)
{
    IrNode *trips = plus(l, distance, range_is_inclusive(h));
    if (stride->op == IR_CONST && stride->value.i == 1) return trips;
    IrNode *divisor =
        lower_pin(l, "stride", lower_binary(l, IR_MAX, lower_again(l, stride), ir_i64(l->b, 1)));
    return lower_binary(
        l, IR_DIV, lower_binary(l, IR_ADD, trips, plus(l, lower_again(l, divisor), -1)), divisor);
}

static IrNode *any_trips(Lower *l, const Header *h, IrNode *distance, const IrNode *stride)
{
    IrNode *steps =
        lower_binary(l, IR_DIV, plus(l, distance, -!range_is_inclusive(h)), as(l, IR_U64, stride));
    return lower_cast(l, ir_type(IR_I64), plus(l, steps, 1));
}

static IrNode *distance_in(Lower *l, const Header *h, IrScalar scalar, Limits limits)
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

static IrNode *wide_trips(Lower *l, const Header *h, Limits limits, IrNode **is_moderate)
{
    IrNode *test = also_moderate(l, also_moderate(l, NULL, limits.first), limits.bound);
    *is_moderate =
        lower_pin(l, "is_moderate", also_moderate(l, test, as(l, IR_U64, limits.stride)));
    IrNode *first = lower_again(l, limits.first), *bound = lower_again(l, limits.bound);
    IrNode *enters = lower_binary(l, range_is_inclusive(h) ? IR_LE : IR_LT,
                                  h->rises ? first : bound, h->rises ? bound : first);
    IrNode *any =
        chosen(l, enters, any_trips(l, h, distance_in(l, h, IR_U64, limits), limits.stride),
               ir_i64(l->b, 0));
    return chosen(l, lower_again(l, *is_moderate),
                  moderate_trips(l, h, distance_in(l, h, IR_I64, limits), limits.stride), any);
}

/* A stride of 64 bits may be 2^63, which only an unsigned number can negate. */
static IrNode *negated(Lower *l, const Header *h, const IrNode *stride)
{
    IrScalar scalar = h->counter->type->size_bytes < 8 ? IR_I64 : IR_U64;
    IrNode *zero = ir_number(l->b, ir_type(scalar), 0);
    return lower_cast(l, ir_type(IR_I64), lower_binary(l, IR_SUB, zero, as(l, scalar, stride)));
}

static Range counted_range(Lower *l, const Header *h, Limits limits)
{
    CType *type = h->counter->type, *i64 = ctype_scalar(l->unit, IR_I64);
    limits.first = lower_pin(l, "start", limits.first);
    limits.bound = lower_pin(l, "bound", limits.bound);
    limits.stride = lower_pin(l, "stride", limits.stride);
    Range range = {h->counter, ir_i64(l->b, 0), .start = limits.first, .step = limits.stride};
    if (!h->rises) range.step = lower_pin(l, "step", negated(l, h, limits.stride));
    IrNode *distance = NULL;
    if (type->kind == CTYPE_POINTER) {
        Value first = value_scalar(type, limits.first), bound = value_scalar(type, limits.bound);
        distance = lower_arithmetic(l, CXBinaryOperator_Sub, h->rises ? bound : first,
                                    h->rises ? first : bound, i64)
                       .node;
    } else if (h->comparison == CXBinaryOperator_NE) { /* the counter may wrap round on its way */
        distance = distance_in(l, h, integer_type(type->size_bytes, false).scalar, limits);
        distance = lower_cast(l, i64->ir, distance);
        if (type->size_bytes == 8)
            range.is_moderate =
                lower_pin(l, "is_moderate", also_moderate(l, NULL, as(l, IR_I64, limits.first)));
    } else if (type->size_bytes < 8) {
        distance = distance_in(l, h, IR_I64, limits);
    }
    range.end = distance ? moderate_trips(l, h, distance, limits.stride)
                         : wide_trips(l, h, limits, &range.is_moderate);
    if (type->ir.scalar == IR_I64 && limits.first->type.scalar == IR_I64 && is_small(limits.stride))
        range.is_moderate = NULL;
    return range;
}

/* Replaces `!=` by `<` or `>` if the counter cannot wrap round on its way. */
static void replace_not_equal(Header *h, const IrNode *first)
{
    bool overflows = ir_is_signed(first->type) && ir_size_bytes(first->type) >= 4;
    bool starts_at_zero =
        h->rises && first->op == IR_CONST && !first->value.i && !ir_is_signed(first->type);
    if (h->comparison == CXBinaryOperator_NE && (overflows || starts_at_zero))
        h->comparison = h->rises ? CXBinaryOperator_LT : CXBinaryOperator_GT;
}

static Range range_of_header(Lower *l, Header *h, Place place)
{
    CType *type = h->counter->type;
    IrNode *first =
        lower_pin(l, "start", lower_read(l, lower_convert(l, lower_expression(l, h->first), type)));
    IrNode *bound = lower_read(l, whole_bound(l, h)), *stride = stride_of(l, h, place);
    if (type->kind == CTYPE_POINTER) return counted_range(l, h, (Limits){first, bound, stride});
    if (h->comparison == CXBinaryOperator_NE) bound = lower_cast(l, type->ir, bound);
    replace_not_equal(h, first);
    bool is_unit = h->rises && stride->op == IR_CONST && stride->value.i == 1 &&
                   type->size_bytes >= 4 && h->comparison != CXBinaryOperator_NE;
    if (is_unit && !range_is_inclusive(h) && ir_same_type(first->type, bound->type))
        return (Range){h->counter, first, bound};
    Limits limits = h->comparison == CXBinaryOperator_NE ? (Limits){first, bound}
                                                         : integer_limits(l, h, first, bound);
    limits.stride = stride;
    return is_unit ? unit_range(l, h, limits) : counted_range(l, h, limits);
}

Range range_of_loop(Lower *l, Node *loop, bool is_reused)
{
    l->b->place = loop->place;
    Header h;
    const char *fault = range_read_header(&h, loop);
    if (fault) lower_fail(l, loop->place, "a loop whose iterations are shared out must %s", fault);
    Range range = range_of_header(l, &h, loop->place);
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
    return lower_cast(l, range->counter->type->ir,
                      lower_binary(l, IR_ADD, as(l, scalar, range->start), moved));
}

Value range_counter(Lower *l, const Range *range, IrNode *index)
{
    CType *type = range->counter->type;
    if (range->shift) index = lower_binary(l, IR_ADD, index, lower_again(l, range->shift));
    if (!range->start) return value_scalar(type, lower_cast(l, type->ir, index));
    if (type->kind == CTYPE_POINTER) {
        IrNode *moved = lower_binary(l, IR_MUL, index, lower_again(l, range->step));
        return value_scalar(type,
                            lower_advance(l, lower_again(l, range->start), moved, type->element));
    }
    IrNode *value = counter_in(l, range, IR_I64, index);
    if (range->is_moderate)
        value = chosen(l, lower_again(l, range->is_moderate), value,
                       counter_in(l, range, IR_U64, index));
    return value_scalar(type, value);
}
