/* before: var s: f16; s = s + x[i]:f16
 * after:  var s: u16; s = narrowed(widened(s) + widened(x[i]:u16))
 *
 * No device sees f16 or bf16. A value of either type is held as its bits, and an operation is done
 * in f32 and rounded. That gives what one rounding would, since f32 has more than twice the
 * precision. The conversions are integer logic, which vectorises and which the FPGA can build; a
 * GPU's own instructions replace it where lower_quick_math allows them. The pass runs late, so
 * that the schedule still sees the types. */
#include "ir/math.h"
#include "opt/lower/lower.h"

#include <math.h>
#include <string.h>

enum {
    NARROW_SIGN = 0x8000,
    F32_INFINITY = 0x7f800000,
    BF16_SHIFT = 16,
    BF16_QUIET = 0x40,
    F16_SHIFT = 13, /* f32 has this many more bits of fraction */
    F16_INFINITY = 0x7c00,
    F16_NAN = 0x7e00,
    F16_LEAST_NORMAL = 0x400,
    F16_REBIAS = (127 - 15) << 23, /* the difference of the biases, in an f32's exponent field */
};

typedef struct Lowering {
    Opt *o;
    IrBuilder *b;
    IrNode *before;   /* the block that gets the lets for the current statement */
    IrNode *guard;    /* what the selects around the current expression require, or NULL */
    const IrVar *old; /* that of the current statement if it is an atomic, or NULL */
} Lowering;

static IrType like(const IrNode *node, IrScalar scalar)
{
    return ir_with_lanes(ir_type(scalar), node->type.lanes);
}

static IrNode *converted(Lowering *l, IrScalar scalar, IrNode *value)
{
    return ir_cast(l->b, like(value, scalar), value);
}

static IrNode *bits_as(Lowering *l, IrScalar scalar, IrNode *value)
{
    return IR_NODE(l->b, IR_BITCAST, like(value, scalar), value);
}

static IrNode *f32_like(Lowering *l, const IrNode *node, long double number)
{
    return ir_const(l->b, like(node, IR_F32), ir_float_value(IR_F32, number));
}

/* Computes a value ahead of the statement, so that copies of the result cost nothing. A value that
 * depends on what an atomic has read cannot be computed ahead, and is repeated instead. */
static IrNode *shared(Lowering *l, IrNode *value)
{
    bool may_fault = !effect_is_harmless(value);
    if (!value->kids.count || (l->old && (may_fault || ir_mentions(value, l->old)))) return value;
    if (l->guard && may_fault)
        value = ir_select(l->b, ir_clone(l->b, l->guard), value, ir_number(l->b, value->type, 0));
    return edit_bind(l->b, l->before, "part", value);
}

/* These two copy their operands, which must come from `shared`. */
static IrNode *with(Lowering *l, IrOp op, const IrNode *left, int64_t right)
{
    return edit_with(l->b, op, ir_clone(l->b, left), right);
}

static IrNode *of(Lowering *l, IrOp op, const IrNode *left, const IrNode *right)
{
    return ir_binary(l->b, op, ir_clone(l->b, left), ir_clone(l->b, right));
}

/* ---- conversions ---- */

static IrNode *from_f16(Lowering *l, IrNode *bits)
{
    IrBuilder *b = l->b;
    bits = shared(l, bits);
    IrNode *size = shared(l, with(l, IR_AND, bits, NARROW_SIGN - 1));
    IrNode *steps = converted(l, IR_F32, converted(l, IR_I32, ir_clone(b, size)));
    IrNode *subnormal = ir_binary(b, IR_MUL, steps, f32_like(l, size, 0x1p-24));
    IrNode *rebias =
        ir_select(b, with(l, IR_LT, size, F16_INFINITY), ir_number(b, size->type, F16_REBIAS),
                  ir_number(b, size->type, 2 * (int64_t)F16_REBIAS));
    IrNode *wide =
        ir_select(b, with(l, IR_LT, size, F16_LEAST_NORMAL), bits_as(l, IR_U32, subnormal),
                  ir_binary(b, IR_ADD, with(l, IR_SHL, size, F16_SHIFT), rebias));
    IrNode *sign = edit_with(b, IR_SHL, with(l, IR_AND, bits, NARROW_SIGN), 16);
    return ir_math(b, ir_math_named(IR_QUICK "from_half"),
                   (IrNode *[]){bits, ir_binary(b, IR_OR, wide, sign)});
}

/* The f32 that the bits of an f16 or a bf16 stand for. */
static IrNode *widened(Lowering *l, IrScalar format, IrNode *bits)
{
    if (bits->op == IR_CONST) return f32_like(l, bits, ir_float_of(format, bits->value));
    bits = converted(l, IR_U32, bits);
    return bits_as(l, IR_F32,
                   format == IR_F16 ? from_f16(l, bits)
                                    : edit_with(l->b, IR_SHL, bits, BF16_SHIFT));
}

/* Drops the lowest bits, rounding to nearest with ties to even. Adding just under half a unit, and
 * one more if the result would be odd, carries exactly when it should. */
static IrNode *rounded_off(Lowering *l, const IrNode *word, int dropped)
{
    IrBuilder *b = l->b;
    IrNode *is_odd = edit_with(b, IR_AND, with(l, IR_SHR, word, dropped), 1);
    IrNode *raised = with(l, IR_ADD, word, (1 << (dropped - 1)) - 1);
    return edit_with(b, IR_SHR, ir_binary(b, IR_ADD, raised, is_odd), dropped);
}

static IrNode *to_bf16(Lowering *l, const IrNode *word)
{
    IrNode *is_number = edit_with(l->b, IR_LE, with(l, IR_AND, word, INT32_MAX), F32_INFINITY);
    return ir_select(l->b, is_number, rounded_off(l, word, BF16_SHIFT),
                     edit_with(l->b, IR_OR, with(l, IR_SHR, word, BF16_SHIFT), BF16_QUIET));
}

static IrNode *to_f16(Lowering *l, IrNode *word)
{
    IrBuilder *b = l->b;
    IrNode *size = shared(l, with(l, IR_AND, word, INT32_MAX));

    /* The floats just above 0.5 are as far apart as f16's subnormal numbers, so the sum rounds. */
    IrNode *sum =
        ir_binary(b, IR_ADD, bits_as(l, IR_F32, ir_clone(b, size)), f32_like(l, size, 0.5));
    IrNode *subnormal =
        edit_with(b, IR_SUB, bits_as(l, IR_U32, sum), ir_float_value(IR_F32, 0.5).i);
    IrNode *normal = edit_with(b, IR_SUB, rounded_off(l, size, F16_SHIFT), F16_REBIAS >> F16_SHIFT);
    IrNode *number =
        ir_select(b, with(l, IR_LT, size, F16_REBIAS + (F16_LEAST_NORMAL << F16_SHIFT)), subnormal,
                  edit_with(b, IR_MIN, normal, F16_INFINITY));
    IrNode *payload = edit_with(b, IR_AND, with(l, IR_SHR, size, F16_SHIFT), F16_LEAST_NORMAL - 1);
    IrNode *bits = ir_select(b, with(l, IR_LE, size, F32_INFINITY), number,
                             edit_with(b, IR_OR, payload, F16_NAN));
    IrNode *sign = edit_with(b, IR_AND, with(l, IR_SHR, word, 16), NARROW_SIGN);
    return ir_math(b, ir_math_named(IR_QUICK "to_half"),
                   (IrNode *[]){word, ir_binary(b, IR_OR, bits, sign)});
}

/* Of the two floats around an exact result, the one whose last bit is 1. Rounding that further
 * gives what one rounding would. `near` is one of the two, or is the result itself. */
static IrNode *rounded_to_odd(Lowering *l, const IrNode *near, IrNode *is_too_high,
                              IrNode *is_too_low)
{
    IrBuilder *b = l->b;
    IrScalar word = near->type.scalar == IR_F32 ? IR_I32 : IR_I64;
    IrNode *bits = bits_as(l, word, ir_clone(b, near));
    IrNode *is_inexact = of(l, IR_OR, is_too_high, is_too_low);
    IrNode *is_too_large = ir_select(b, with(l, IR_LT, bits, 0), is_too_low, is_too_high);
    IrNode *truncated = ir_binary(b, IR_SUB, bits, converted(l, word, is_too_large));
    return bits_as(l, near->type.scalar,
                   ir_binary(b, IR_OR, truncated, converted(l, word, is_inexact)));
}

static IrNode *to_odd_f32(Lowering *l, IrNode *value)
{
    value = shared(l, value);
    IrNode *near = shared(l, converted(l, IR_F32, ir_clone(l->b, value)));
    IrNode *back = ir_clone(l->b, near);
    if (ir_is_integer(value->type)) { /* the largest integers round to a float beyond their type */
        long double top = ir_math_saturation(IR_F32, value->type.scalar).top;
        back = ir_binary(l->b, IR_MIN, back, f32_like(l, back, nextafterf((float)top, 0)));
    }
    back = shared(l, ir_cast(l->b, value->type, back));
    return rounded_to_odd(l, near, of(l, IR_LT, value, back), of(l, IR_LT, back, value));
}

/* The bits of the f16 or bf16 that is nearest to a number of any other type. */
static IrNode *narrowed(Lowering *l, IrScalar format, IrNode *value)
{
    int size_bytes = ir_scalars[value->type.scalar].size_bytes;

    /* An integer that f32 cannot hold is beyond the range of f16 anyway. */
    bool rounds_twice =
        ir_is_float(value->type) ? size_bytes > 4 : size_bytes >= 4 && format == IR_BF16;
    value = rounds_twice ? to_odd_f32(l, value) : converted(l, IR_F32, value);
    IrNode *word = shared(l, bits_as(l, IR_U32, value));
    return converted(l, IR_U16, format == IR_F16 ? to_f16(l, word) : to_bf16(l, word));
}

/* ---- operations, whose operands have become bits ---- */

/* The product is exact, though that of two bf16 needs the range of f64. Knuth's two-sum gives the
 * error of the addition. */
static IrNode *fused(Lowering *l, IrScalar format, IrNode *const *wide)
{
    IrBuilder *b = l->b;
    IrScalar working = format == IR_F16 ? IR_F32 : IR_F64;
    IrNode *product = shared(
        l, ir_binary(b, IR_MUL, converted(l, working, wide[0]), converted(l, working, wide[1])));
    IrNode *term = shared(l, converted(l, working, wide[2]));
    IrNode *sum = shared(l, of(l, IR_ADD, product, term));
    IrNode *added = shared(l, of(l, IR_SUB, sum, product));
    IrNode *lost_of_product = ir_binary(b, IR_SUB, product, of(l, IR_SUB, sum, added));
    IrNode *lost = shared(l, ir_binary(b, IR_ADD, lost_of_product, of(l, IR_SUB, term, added)));
    return rounded_to_odd(l, sum, with(l, IR_LT, lost, 0),
                          of(l, IR_LT, ir_number(b, lost->type, 0), lost));
}

static bool calls(const IrNode *e, const char *name)
{
    return e->op == IR_MATH && strcmp(e->math->name, name) == 0;
}

/* Offers a GPU's fused multiply-add, which also adds, subtracts and multiplies, for `result`. */
static IrNode *or_instruction(Lowering *l, IrScalar format, const IrNode *e, IrNode *result)
{
    IrBuilder *b = l->b;
    if (e->op != IR_ADD && e->op != IR_SUB && e->op != IR_MUL && !calls(e, "fma")) return result;
    IrType bits = result->type;
    IrNode *x = ir_kid(e, 0), *y = ir_kid(e, 1), *z = ir_kid(e, e->kids.count - 1);
    if (e->op == IR_MUL) z = ir_number(b, bits, NARROW_SIGN); /* adding -0 changes nothing */
    if (e->op == IR_SUB) z = with(l, IR_XOR, z, NARROW_SIGN);
    if (e->op == IR_ADD || e->op == IR_SUB) y = ir_const(b, bits, ir_float_value(format, 1));
    IrNode *factors = ir_binary(b, IR_OR, converted(l, IR_U64, x),
                                edit_with(b, IR_SHL, converted(l, IR_U64, y), 32));
    const char *name = format == IR_F16 ? IR_QUICK "fma_half" : IR_QUICK "fma_bfloat16";
    IrNode *args[] = {factors, converted(l, IR_U64, z), converted(l, IR_U64, result)};
    return converted(l, IR_U16, ir_math(b, ir_math_named(name), args));
}

/* An operator or a math function. */
static IrNode *computed(Lowering *l, IrScalar format, IrNode *e)
{
    IrBuilder *b = l->b;
    if (e->op == IR_NEG) return edit_with(b, IR_XOR, ir_kid(e, 0), NARROW_SIGN);
    if (calls(e, "fabs")) return edit_with(b, IR_AND, ir_kid(e, 0), NARROW_SIGN - 1);
    IrNode *wide[IR_MATH_MAX_ARGS] = {0};
    for (int i = 0; i < e->kids.count; i++) {
        wide[i] = e->kids.at[i] = shared(l, ir_kid(e, i));
        if (wide[i]->type.scalar == IR_U16) wide[i] = widened(l, format, ir_clone(b, wide[i]));
    }
    if (e->op == IR_MIN || e->op == IR_MAX)
        return ir_select(b, ir_binary(b, IR_LT, wide[e->op == IR_MAX], wide[e->op == IR_MIN]),
                         ir_kid(e, 0), ir_kid(e, 1));
    IrNode *result = calls(e, "fma")    ? fused(l, format, wide)
                     : e->op == IR_MATH ? ir_math(b, e->math, wide)
                                        : ir_binary(b, e->op, wide[0], wide[1]);
    if (!ir_is_float(result->type)) return result;
    result = narrowed(l, format, result);
    return l->o->limits->has_half_fma ? or_instruction(l, format, e, result) : result;
}

static IrNode *cast(Lowering *l, IrType to, IrType from, IrNode *value)
{
    if (to.scalar == from.scalar) return value;
    if (ir_is_narrow_float(from)) value = widened(l, from.scalar, value);
    return ir_is_narrow_float(to) ? narrowed(l, to.scalar, value) : ir_cast(l->b, to, value);
}

/* ---- the walk ---- */

static void hold_as_bits(IrType *type)
{
    if (ir_is_narrow_float(*type)) type->scalar = IR_U16;
}

static void retype(IrVar *var)
{
    hold_as_bits(&var->type);
    hold_as_bits(&var->element);
}

static bool has_narrow_floats(const IrNode *node)
{
    if (ir_is_narrow_float(node->type)) return true;
    LIST_FOR (kid, node->kids)
        if (has_narrow_floats(*kid)) return true;
    return false;
}

static IrNode *lower_expression(Lowering *l, IrNode *e);

/* Only the chosen side may be evaluated, and that goes for the parts that are computed ahead. */
static void lower_sides(Lowering *l, IrNode *select)
{
    IrBuilder *b = l->b;
    IrNode *outer = l->guard;
    IrNode *condition = select->kids.at[0] = shared(l, lower_expression(l, ir_kid(select, 0)));
    for (int side = 1; side <= 2; side++) {
        IrNode *chosen = side == 1 ? condition : ir_unary(b, IR_NOT, condition);
        l->guard = edit_both(b, outer, chosen);
        select->kids.at[side] = lower_expression(l, ir_kid(select, side));
    }
    l->guard = outer;
}

static IrNode *lower_expression(Lowering *l, IrNode *e)
{
    IrType from = e->kids.count ? ir_kid(e, 0)->type : e->type;
    if (e->op == IR_SELECT && from.lanes == 1 && has_narrow_floats(e))
        lower_sides(l, e);
    else
        LIST_FOR (kid, e->kids) *kid = lower_expression(l, *kid);
    if (!ir_is_narrow_float(from) && !ir_is_narrow_float(e->type)) return e;
    if (e->place.file) l->b->place = e->place;
    if (e->op == IR_CAST) return cast(l, e->type, from, ir_kid(e, 0));
    if (e->op == IR_NEG || e->op == IR_MATH || ir_is_binary(e->op))
        return computed(l, from.scalar, e);
    hold_as_bits(&e->type);
    return e;
}

/* Bits cannot be summed, so a loop that still reduces a narrow float, as one for the FPGA does,
 * runs in order instead. */
static void drop_narrow_reductions(IrNode *s)
{
    for (int i = s->op == IR_FOR ? s->reductions.count - 1 : -1; i >= 0; i--) {
        if (!ir_is_narrow_float(s->reductions.at[i].var->type)) continue;
        s->reductions.at[i] = s->reductions.at[--s->reductions.count];
        edit_make_sequential(s);
    }
    LIST_FOR (kid, s->kids)
        if (ir_is_statement(*kid)) drop_narrow_reductions(*kid);
}

static void lower_block(Opt *o, IrNode *block)
{
    IrNode *lowered = ir_block(o->b, NULL);
    LIST_FOR (each, block->kids) {
        IrNode *s = *each;
        Lowering l = {o, o->b, lowered, .old = s->op == IR_ATOMIC ? s->var : NULL};
        if (s->place.file) o->b->place = s->place;
        if (s->var) retype(s->var);
        if (s->op == IR_BLOCK) {
            lower_block(o, s);
        } else {
            LIST_FOR (kid, s->kids) {
                if (ir_is_statement(*kid))
                    lower_block(o, *kid);
                else
                    *kid = lower_expression(&l, *kid);
            }
        }
        ir_append(o->b, lowered, s);
    }
    block->kids = lowered->kids;
}

bool lower_narrow_floats(Opt *o)
{
    IrModule *module = o->b->module;
    LIST_FOR (symbol, module->symbols) retype(*symbol);
    LIST_FOR (func, module->funcs) {
        drop_narrow_reductions((*func)->body);
        hold_as_bits(&(*func)->result);
        LIST_FOR (param, (*func)->params) retype(*param);
        lower_block(o, (*func)->body);
    }
    return lower_quick_math(o);
}
