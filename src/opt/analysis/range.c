/* Interval arithmetic. An operation that might overflow its type may give any value of the type,
 * even where overflow is undefined: hashes written with int rely on wrapping. */
#include "opt/analysis/range.h"

#include "ir/eval.h"

/* The guess for a loop whose length comes from data, such as one over a row of a sparse matrix or
 * the neighbours of a particle. */
enum { TRIPS_FROM_DATA = 16 };

Range range_of_type(IrType type)
{
    if (type.scalar == IR_BOOL) return (Range){0, 1};
    int bits = 8 * ir_scalars[type.scalar].size_bytes;
    if (!ir_is_integer(type) || bits == 64) return RANGE_ANY;
    int64_t count = INT64_C(1) << bits;
    return ir_is_signed(type) ? (Range){-count / 2, count / 2 - 1} : (Range){0, count - 1};
}

Range range_add(Range a, Range b)
{
    Range sum;
    if (range_is_any(a) || range_is_any(b)) return RANGE_ANY;
    if (__builtin_add_overflow(a.least, b.least, &sum.least)) return RANGE_ANY;
    return __builtin_add_overflow(a.most, b.most, &sum.most) ? RANGE_ANY : sum;
}

Range range_mul(Range a, Range b)
{
    Range product = {INT64_MAX, INT64_MIN};
    for (int corner = 0; corner < 4; corner++) {
        int64_t x = corner & 1 ? a.least : a.most, y = corner & 2 ? b.least : b.most, xy;
        if (__builtin_mul_overflow(x, y, &xy)) return RANGE_ANY;
        product = (Range){min64(product.least, xy), max64(product.most, xy)};
    }
    return product;
}

static Range negated(Range a)
{
    return range_mul(a, (Range){-1, -1});
}

static Range quotient(Range a, Range divisor)
{
    if (divisor.most < 1 || divisor.least < 0) return RANGE_ANY;
    int64_t smallest = max64(divisor.least, 1); /* dividing by zero gives no value at all */
    return (Range){a.least / (a.least < 0 ? smallest : divisor.most),
                   a.most / (a.most < 0 ? divisor.most : smallest)};
}

static Range modulus(Range a, Range divisor, bool is_signed)
{
    if (divisor.most < 1 || divisor.least < 0) return RANGE_ANY;
    if (a.least >= 0) return (Range){0, min64(a.most, divisor.most - 1)};
    return (Range){is_signed ? 1 - divisor.most : 0, divisor.most - 1};
}

static Range bitwise(IrOp op, Range a, Range b)
{
    if (op == IR_AND && (a.least >= 0 || b.least >= 0))
        return (Range){0,
                       min64(a.least < 0 ? INT64_MAX : a.most, b.least < 0 ? INT64_MAX : b.most)};
    if (a.least < 0 || b.least < 0) return RANGE_ANY;
    return (Range){0, (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)(a.most | b.most | 1)))};
}

static Range shifted(const IrNode *expr, Range a, Range count)
{
    int bits = 8 * ir_scalars[expr->type.scalar].size_bytes;
    if (count.least < 0 || count.most >= bits) return RANGE_ANY;
    if (expr->op == IR_SHL && count.most == 63) return RANGE_ANY;
    if (expr->op == IR_SHL)
        return range_mul(a, (Range){INT64_C(1) << count.least, INT64_C(1) << count.most});
    if (a.least < 0 && !ir_is_signed(expr->type))
        return count.least ? (Range){0, (int64_t)(UINT64_MAX >> count.least)} : RANGE_ANY;
    return (Range){a.least >> (a.least < 0 ? count.least : count.most),
                   a.most >> (a.most < 0 ? count.most : count.least)};
}

Range range_of_operator(const IrNode *expr, Range a, Range b)
{
    /* A large u64 reads as negative here, so it would compare and divide wrongly. */
    bool ordered = ir_is_signed(expr->type) || (a.least >= 0 && b.least >= 0);
    switch (expr->op) {
    case IR_ADD: return range_add(a, b);
    case IR_SUB: return range_add(a, negated(b));
    case IR_MUL: return range_mul(a, b);
    case IR_DIV: return ordered ? quotient(a, b) : RANGE_ANY;
    case IR_REM: return modulus(a, b, ir_is_signed(expr->type));
    case IR_SHL:
    case IR_SHR: return shifted(expr, a, b);
    case IR_MIN:
        if (ordered) return range_min(a, b);
        return a.least >= 0 ? (Range){0, a.most} : b.least >= 0 ? (Range){0, b.most} : RANGE_ANY;
    case IR_MAX: return ordered ? range_max(a, b) : RANGE_ANY;
    default: return bitwise(expr->op, a, b);
    }
}

static Range range_before_wrapping(const IrNode *expr)
{
    switch (expr->op) {
    case IR_CONST: return (Range){expr->value.i, expr->value.i};
    case IR_VAR: {
        const IrFacts *facts = &expr->var->facts;
        return facts->bounded ? (Range){facts->least, facts->most} : RANGE_ANY;
    }
    case IR_CAST: return range_of(ir_kid(expr, 0));
    case IR_NEG: return negated(range_of(ir_kid(expr, 0)));
    case IR_SELECT: return range_hull(range_of(ir_kid(expr, 1)), range_of(ir_kid(expr, 2)));
    default:
        return ir_is_binary(expr->op)
                   ? range_of_operator(expr, range_of(ir_kid(expr, 0)), range_of(ir_kid(expr, 1)))
                   : RANGE_ANY;
    }
}

Range range_of(const IrNode *expr)
{
    Range whole = range_of_type(expr->type);
    if (!ir_is_integer(expr->type)) return whole;
    Range range = range_before_wrapping(expr);
    return range_within(range, whole) ? range : whole;
}

static bool typical_leaf(void *context, const IrNode *leaf, uint64_t address, IrValue *value)
{
    if (leaf->op != IR_VAR || !leaf->var->facts.has_typical || leaf->type.scalar == IR_PTR)
        return false;
    *value = ir_integer_value(leaf->type.scalar, (uint64_t)leaf->var->facts.typical);
    return true;
}

bool range_typical(const IrNode *expr, int64_t *value)
{
    IrValue result;
    if (!ir_evaluate(expr, typical_leaf, NULL, &result)) return false;
    *value = result.i;
    return true;
}

int64_t range_typical_trips(const IrNode *loop)
{
    int64_t first, end, trips;
    if (!range_typical(ir_kid(loop, 0), &first) || !range_typical(ir_kid(loop, 1), &end))
        return TRIPS_FROM_DATA;
    return __builtin_sub_overflow(end, first, &trips) ? INT64_MAX : max64(trips, 1);
}

void range_record(const IrNode *declaration)
{
    IrFacts *facts = &declaration->var->facts;
    if (!ir_is_integer(declaration->var->type) || declaration->var->type.lanes > 1) return;
    Range range = range_of(ir_kid(declaration, 0));
    facts->has_typical = range_typical(ir_kid(declaration, 0), &facts->typical);
    if (declaration->op == IR_FOR) {
        Range end = range_of(ir_kid(declaration, 1));
        bool ordered = ir_is_signed(declaration->var->type) || (range.least >= 0 && end.least >= 0);
        range.most = end.most > range.least ? end.most - 1 : range.least;
        if (!ordered) range = RANGE_ANY;
        int64_t half_way = (range_typical_trips(declaration) - 1) / 2;
        facts->has_typical &= !__builtin_add_overflow(facts->typical, half_way, &facts->typical);
    }
    facts->bounded = true;
    facts->least = range.least;
    facts->most = range.most;
}
