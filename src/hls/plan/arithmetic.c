/* Lowers operators, and reduces the strength of products and quotients by constants. Integer units
 * come in only a few widths, so that different operations can share one. */
#include "hls/plan/arithmetic.h"

#include <assert.h>
#include <string.h>

enum {
    BLOCK_BITS = 18, /* the operand width of the multiplier blocks in most FPGAs */
    MOST_ADDENDS = 4 /* a product by a constant is cheaper as a sum of up to this many shifts */
};

static HwResource *unit_kind(HwMachine *m, HlsOperator unit)
{
    LIST_FOR (known, m->units) {
        const HlsOperator *other = &(*known)->unit;
        if (!strcmp(other->module, unit.module) && !strcmp(other->parameters, unit.parameters) &&
            other->multipliers == unit.multipliers)
            return *known;
    }
    HwResource *kind = NEW(m->arena, HwResource);
    *kind = (HwResource){.name = "the multipliers", .unit = unit};
    LIST_PUSH(m->arena, m->units, kind);
    return kind;
}

static HwNode *use_unit(HwGraph *g, HlsOperator unit, HwType type, HwSpan span,
                        HwNode *const *operands)
{
    if (g->is_addressing) unit.multipliers = 0;
    HwNode *inputs[2] = {operands[0], operands[unit.operand_count - 1]};
    return hw_shared(g, type,
                     (HwNode){.op = HW_UNIT,
                              .span = span,
                              .resource = unit_kind(g->machine, unit),
                              .in = {inputs, unit.operand_count}});
}

/* Computes a * factor as a sum of shifted copies of `a`, from the factor's signed binary digits.
 * Returns NULL if that takes more than MOST_ADDENDS. */
static HwNode *shift_and_add(HwGraph *g, HwType type, HwNode *a, HwInt factor)
{
    int added[MOST_ADDENDS], subtracted[MOST_ADDENDS], adds = 0, subtractions = 0;
    for (int bit = 0; factor != 0 && bit < type.bits; bit++, factor >>= 1) {
        if (!(factor & 1)) continue;
        if (adds + subtractions == MOST_ADDENDS) return NULL;
        bool ends_run = (factor & 2) && factor != 3;
        if (ends_run)
            subtracted[subtractions++] = bit;
        else
            added[adds++] = bit;
        factor += ends_run ? 1 : -1;
    }
    HwType wide = {type.bits, true};
    HwNode *sum = hw_const(g, 0);
    while (adds) sum = hw_add(g, wide, sum, hw_scale(g, wide, a, added[--adds]));
    while (subtractions)
        sum = hw_sub(g, wide, sum, hw_scale(g, wide, a, subtracted[--subtractions]));
    return sum;
}

static HlsOperator multiplier_for(HwType type, const HwNode *a, const HwNode *b, HwSpan product)
{
    HwType block = {BLOCK_BITS, true};
    int bits = hw_fits(product, type) ? hw_type_for(product).bits : type.bits;
    if (bits <= BLOCK_BITS ||
        (hw_fits(a->span, block) && hw_fits(b->span, block) && bits <= 2 * BLOCK_BITS))
        return hls_multiplier(true, BLOCK_BITS, BLOCK_BITS, 2 * BLOCK_BITS);
    if (bits <= 32) return hls_multiplier(false, 32, 32, 32);
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        HwType word = {32, is_signed};
        if (hw_fits(a->span, word) && hw_fits(b->span, word))
            return hls_multiplier(is_signed, 32, 32, 64);
    }
    return hls_multiplier(false, 64, 64, 64);
}

HwNode *hw_multiply(HwGraph *g, HwType type, HwNode *a, HwNode *b)
{
    if (a->op == HW_CONST && b->op != HW_CONST) return hw_multiply(g, type, b, a);
    if (a->op == HW_CONST)
        return hw_wrap(g, type, hw_const(g, (uint64_t)a->span.least * (uint64_t)b->span.least));
    if (hw_fits(a->span, HW_BIT)) return hw_select(g, a, hw_wrap(g, type, b), hw_const(g, 0));
    if (hw_fits(b->span, HW_BIT)) return hw_select(g, b, hw_wrap(g, type, a), hw_const(g, 0));
    HwSpan span = hw_product_span(a, b);
    HwNode *sum = b->op == HW_CONST ? shift_and_add(g, type, a, b->span.least) : NULL;
    if (sum) return hw_fits(span, type) ? hw_within(g, sum, span) : hw_wrap(g, type, sum);
    return use_unit(g, multiplier_for(type, a, b, span), type, span, (HwNode *[]){a, b});
}

static HwNode *negated_if(HwGraph *g, HwType type, HwNode *condition, HwNode *value)
{
    return hw_select(g, condition, hw_sub(g, type, hw_const(g, 0), value), value);
}

static HwInt magnitude_of(HwSpan span)
{
    return -span.least > span.most ? -span.least : span.most;
}

/* Divides by multiplying with a reciprocal. Let m be 2^s / divisor, rounded up. Then |a| / divisor
 * equals |a| * m >> s, provided that (m * divisor - 2^s) * |a| is below 2^s. Returns NULL if the
 * product would not fit in 64 bits. */
static HwNode *by_reciprocal(HwGraph *g, HwType type, HwNode *a, HwInt divisor)
{
    HwInt largest = magnitude_of(a->span);
    for (int shift = 0; shift < 64; shift++) {
        HwInt power = (HwInt)1 << shift, factor = (power + divisor - 1) / divisor;
        if (!hw_fits((HwSpan){0, largest * factor}, HW_U64)) return NULL;
        if (divisor >> 63 || (factor * divisor - power) * largest >= power) continue;
        HwNode *is_negative = hw_less(g, a, hw_const(g, 0));
        HwNode *size = hw_within(g, negated_if(g, type, is_negative, a), (HwSpan){0, largest});
        HwNode *product = hw_multiply(g, HW_U64, size, hw_const(g, factor));
        HwNode *quotient = hw_slice(g, HW_U64, product, shift);
        return hw_wrap(g, type, negated_if(g, type, is_negative, quotient));
    }
    return NULL;
}

static HwNode *quotient_by_constant(HwGraph *g, HwType type, HwNode *a, HwInt divisor)
{
    if (divisor & (divisor - 1)) return by_reciprocal(g, type, a, divisor);
    HwNode *zero = hw_const(g, 0);
    HwNode *toward_zero = hw_select(g, hw_less(g, a, zero), hw_const(g, divisor - 1), zero);
    HwSpan span = {a->span.least, a->span.most < divisor ? divisor - 1 : a->span.most};
    HwNode *biased = hw_within(g, hw_add(g, type, a, toward_zero), span);
    return hw_slice(g, type, biased, hw_bits_for(divisor) - 1);
}

HwNode *hw_divide(HwGraph *g, IrOp div_or_rem, HwType type, HwNode *a, HwNode *b)
{
    bool is_signed = a->span.least < 0 || b->span.least < 0;
    HwInt largest = magnitude_of(a->span), largest_divisor = magnitude_of(b->span);
    HwSpan span = {is_signed ? -largest : 0, largest};
    if (div_or_rem == IR_REM) {
        HwInt limit =
            largest_divisor > 0 && largest_divisor <= largest ? largest_divisor - 1 : largest;
        span = (HwSpan){a->span.least < 0 ? -limit : 0, limit};
    }
    if (b->op == HW_CONST && b->span.least > 0) {
        HwInt divisor = b->span.least;
        if (div_or_rem == IR_REM && !is_signed && !(divisor & (divisor - 1)))
            return hw_bitwise(g, HW_AND, a, hw_const(g, divisor - 1));
        HwNode *quotient = quotient_by_constant(g, type, a, divisor);
        if (quotient && div_or_rem == IR_DIV) return quotient;
        if (quotient) {
            HwNode *rest = hw_sub(g, type, a, hw_multiply(g, type, quotient, b));
            return hw_fits(span, type) ? hw_within(g, rest, span) : rest;
        }
    }
    int needed = hw_bits_for(largest | largest_divisor) + is_signed, bits = 8;
    while (bits < needed && bits < type.bits) bits *= 2;
    return use_unit(g, hls_divider(div_or_rem, is_signed, bits), type, span, (HwNode *[]){a, b});
}

static HwNode *extreme(HwGraph *g, bool larger, HwNode *a, HwNode *b)
{
    HwNode *chosen = hw_select(g, larger ? hw_less(g, b, a) : hw_less(g, a, b), a, b);
    HwSpan span = {(a->span.least > b->span.least) == larger ? a->span.least : b->span.least,
                   (a->span.most > b->span.most) == larger ? a->span.most : b->span.most};
    return hw_within(g, chosen, span);
}

static HwNode *integer_operation(HwGraph *g, IrOp op, HwType type, HwNode *a, HwNode *b)
{
    bool is_bit = type.bits == 1;
    switch (op) {
    case IR_NEG: return hw_sub(g, type, hw_const(g, 0), a);
    case IR_NOT:
        if (is_bit) return hw_not(g, a);
        return hw_bitwise(g, HW_XOR, a, hw_wrap(g, type, hw_const(g, -1)));
    case IR_CAST: return is_bit ? hw_not(g, hw_equal(g, a, hw_const(g, 0))) : hw_wrap(g, type, a);
    case IR_ADD: return hw_add(g, type, a, b);
    case IR_SUB: return hw_sub(g, type, a, b);
    case IR_MUL: return hw_multiply(g, type, a, b);
    case IR_DIV:
    case IR_REM: return hw_divide(g, op, type, a, b);
    case IR_AND: return is_bit ? hw_and(g, a, b) : hw_bitwise(g, HW_AND, a, b);
    case IR_OR: return is_bit ? hw_or(g, a, b) : hw_bitwise(g, HW_OR, a, b);
    case IR_XOR: return hw_bitwise(g, HW_XOR, a, b);
    case IR_SHL: return hw_shift(g, HW_SHL, type, a, b);
    case IR_SHR: return hw_shift(g, HW_SHR, type, a, b);
    case IR_MIN:
    case IR_MAX: return extreme(g, op == IR_MAX, a, b);
    case IR_EQ: return hw_equal(g, a, b);
    case IR_NE: return hw_not(g, hw_equal(g, a, b));
    case IR_LT: return hw_less(g, a, b);
    default: assert(op == IR_LE); return hw_not(g, hw_less(g, b, a));
    }
}

HwNode *hw_apply(HwGraph *g, const IrNode *operation, HwNode *const *operands)
{
    IrType from = ir_kid(operation, 0)->type;
    HwType type = hw_type_of(operation->type);
    if (!ir_is_float(from) && !ir_is_float(operation->type))
        return integer_operation(g, operation->op, type, operands[0],
                                 operands[operation->kids.count - 1]);
    HlsOperator unit;
    if (hls_operator_for(operation, &unit))
        return use_unit(g, unit, type, hw_span_of(type), operands);

    int sign = hw_type_of(from).bits - 1;
    if (operation->op == IR_NEG)
        return hw_bitwise(g, HW_XOR, operands[0], hw_const(g, (HwInt)1 << sign));
    assert(operation->op == IR_CAST);
    if (operation->type.scalar == from.scalar) return operands[0];
    HwNode *unsigned_part = hw_wrap(g, (HwType){sign, false}, operands[0]);
    return integer_operation(g, IR_CAST, HW_BIT, unsigned_part, NULL);
}
