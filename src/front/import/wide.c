/* Arithmetic on __int128 and on wider _BitInts, word by word.
 *
 * A number is a list of u64 words, lowest first, each a constant or a variable. A width that does
 * not fill its last word is extended first, and cut again at the end. Divisions do not come here,
 * since llvm/library.c makes calls of them. */
#include "front/import/import.h"

#include "ir/math.h"

enum { WORD_BITS = 64, HALF_BITS = 32 };

typedef IrNodes Words;

static IrNode *word(Lower *l, int64_t number)
{
    return ir_number(l->b, ir_type(IR_U64), number);
}

static bool is_zero(const IrNode *node)
{
    int64_t number;
    return ir_is_number(node, &number) && number == 0;
}

/* Most wide numbers are widened narrow ones, so it pays to drop the work on zeroes. */
static IrNode *apply(Lower *l, IrOp op, const IrNode *x, const IrNode *y)
{
    bool is_shift = op == IR_SHL || op == IR_SHR,
         is_sum = op == IR_ADD || op == IR_OR || op == IR_XOR;
    if (is_zero(x) && (op == IR_MUL || op == IR_AND || is_shift)) return lower_again(l, x);
    if (is_zero(y) && (op == IR_MUL || op == IR_AND)) return lower_again(l, y);
    if (is_zero(y) && (is_sum || is_shift || op == IR_SUB)) return lower_again(l, x);
    if (is_zero(x) && is_sum) return lower_again(l, y);
    return lower_pin(l, "word", lower_binary(l, op, lower_again(l, x), lower_again(l, y)));
}

static IrNode *with(Lower *l, IrOp op, const IrNode *x, int64_t number)
{
    return apply(l, op, x, ir_number(l->b, x->type, number));
}

static IrNode *as(Lower *l, IrScalar scalar, const IrNode *x)
{
    return lower_cast(l, ir_type(scalar), lower_again(l, x));
}

static IrNode *choose(Lower *l, const IrNode *test, const IrNode *x, const IrNode *y)
{
    if (test->op == IR_CONST) return lower_again(l, test->value.u ? x : y);
    return lower_pin(l, "word",
                     ir_select(l->b, lower_again(l, test), lower_again(l, x), lower_again(l, y)));
}

static IrNode *top(Words x)
{
    return x.at[x.count - 1];
}

static IrNode *shifted_with_sign(Lower *l, const IrNode *x, const IrNode *count)
{
    return as(l, IR_U64, apply(l, IR_SHR, as(l, IR_I64, x), as(l, IR_I64, count)));
}

/* All ones for a negative number, and otherwise 0. */
static IrNode *sign_of(Lower *l, Words x)
{
    return shifted_with_sign(l, top(x), word(l, WORD_BITS - 1));
}

static Words zeroes(Lower *l, int count)
{
    Words x = {0};
    while (x.count < count) LIST_PUSH(l->arena, x, word(l, 0));
    return x;
}

/* ---- From and to parts ---- */

static Words operand(Lower *l, LLVMValueRef instruction, unsigned index, bool is_signed)
{
    LLVMValueRef value = LLVMGetOperand(instruction, index);
    Words x = import_parts(l, value, SIGN_UNSIGNED);
    LIST_FOR (part, x) *part = lower_pin(l, "word", lower_cast(l, ir_type(IR_U64), *part));
    int spare = x.count * WORD_BITS - (int)LLVMGetIntTypeWidth(LLVMTypeOf(value));
    if (is_signed && spare)
        x.at[x.count - 1] = shifted_with_sign(l, with(l, IR_SHL, top(x), spare), word(l, spare));
    return x;
}

static IrNodes result_of(Lower *l, LLVMValueRef instruction, Words x)
{
    PartTypes types = import_part_types(l, LLVMTypeOf(instruction));
    const PartType *last = &types.at[types.count - 1];
    LIST_FOR (part, x) *part = lower_again(l, *part);
    if (last->bits < WORD_BITS) {
        IrNode *kept = with(l, IR_AND, top(x), (int64_t)(UINT64_MAX >> (WORD_BITS - last->bits)));
        x.at[x.count - 1] = lower_cast(l, last->type, kept);
    }
    return x;
}

static IrNodes only(Lower *l, IrNode *part)
{
    IrNodes parts = {0};
    LIST_PUSH(l->arena, parts, part);
    return parts;
}

/* ---- Sums and products ---- */

/* Adds or subtracts, and counts the carry or the borrow in *carries. */
static IrNode *step(Lower *l, IrOp op, const IrNode *x, const IrNode *y, IrNode **carries)
{
    IrNode *result = apply(l, op, x, y);
    if (!carries || is_zero(y) || (op == IR_ADD && is_zero(x))) return result;
    IrNode *has_carry = op == IR_ADD ? apply(l, IR_LT, result, x) : apply(l, IR_LT, x, y);
    *carries = apply(l, IR_ADD, *carries, as(l, IR_U64, has_carry));
    return result;
}

static Words sum(Lower *l, IrOp op, Words x, Words y)
{
    Words result = {0};
    IrNode *carry = word(l, 0);
    for (int i = 0; i < x.count; i++) {
        IrNode *next = word(l, 0), **out = i + 1 < x.count ? &next : NULL;
        LIST_PUSH(l->arena, result, step(l, op, step(l, op, x.at[i], y.at[i], out), carry, out));
        carry = next;
    }
    return result;
}

/* `sign` is all ones or 0. */
static Words negated_by(Lower *l, Words x, IrNode *sign)
{
    Words flipped = {0}, signs = {0};
    LIST_FOR (part, x) {
        LIST_PUSH(l->arena, flipped, apply(l, IR_XOR, *part, sign));
        LIST_PUSH(l->arena, signs, sign);
    }
    return sum(l, IR_SUB, flipped, signs);
}

static IrNode *high_product(Lower *l, const IrNode *x, const IrNode *y)
{
    IrNode *x0 = with(l, IR_AND, x, UINT32_MAX), *x1 = with(l, IR_SHR, x, HALF_BITS);
    IrNode *y0 = with(l, IR_AND, y, UINT32_MAX), *y1 = with(l, IR_SHR, y, HALF_BITS);
    IrNode *low = with(l, IR_SHR, apply(l, IR_MUL, x0, y0), HALF_BITS);
    IrNode *first = apply(l, IR_ADD, apply(l, IR_MUL, x1, y0), low);
    IrNode *second = apply(l, IR_MUL, x0, y1);
    second = apply(l, IR_ADD, second, with(l, IR_AND, first, UINT32_MAX));
    IrNode *high = apply(l, IR_MUL, x1, y1);
    high = apply(l, IR_ADD, high, with(l, IR_SHR, first, HALF_BITS));
    return apply(l, IR_ADD, high, with(l, IR_SHR, second, HALF_BITS));
}

/* A product of two words plus two more words fits in two, so the carry never overflows. */
static Words product(Lower *l, Words x, Words y)
{
    Words result = zeroes(l, x.count);
    for (int i = 0; i < x.count; i++) {
        IrNode *carry = word(l, 0);
        for (int k = i; k < x.count && !is_zero(x.at[i]); k++) {
            bool is_last = k + 1 == x.count;
            const IrNode *a = x.at[i], *b = y.at[k - i];
            IrNode *next = is_last || is_zero(b) ? word(l, 0) : high_product(l, a, b);
            IrNode **out = is_last ? NULL : &next;
            IrNode *partial = step(l, IR_ADD, result.at[k], apply(l, IR_MUL, a, b), out);
            result.at[k] = step(l, IR_ADD, partial, carry, out);
            carry = next;
        }
    }
    return result;
}

/* ---- Shifts and comparisons ---- */

/* Moves whole words, by one power of two after another, and then the remaining bits. `fill` comes
 * in at the end. */
static Words shifted(Lower *l, IrOp op, Words x, const IrNode *count, IrNode *fill)
{
    int way = op == IR_SHL ? -1 : 1;
    for (int distance = 1; distance < x.count; distance *= 2) {
        IrNode *moves = with(l, IR_NE, with(l, IR_AND, count, (int64_t)distance * WORD_BITS), 0);
        Words moved = {0};
        for (int i = 0, from = way * distance; i < x.count; i++, from++)
            LIST_PUSH(l->arena, moved,
                      choose(l, moves, from >= 0 && from < x.count ? x.at[from] : fill, x.at[i]));
        x = moved;
    }
    IrNode *bits = with(l, IR_AND, count, WORD_BITS - 1),
           *rest = with(l, IR_XOR, bits, WORD_BITS - 1);
    if (is_zero(bits)) return x;

    /* The neighbour is shifted in two steps, since a shift by a whole word is unspecified. */
    IrOp back = op == IR_SHL ? IR_SHR : IR_SHL;
    Words result = {0};
    for (int i = 0, from = way; i < x.count; i++, from++) {
        const IrNode *neighbour = from >= 0 && from < x.count ? x.at[from] : fill;
        IrNode *incoming = apply(l, back, with(l, back, neighbour, 1), rest);
        LIST_PUSH(l->arena, result, apply(l, IR_OR, apply(l, op, x.at[i], bits), incoming));
    }
    return result;
}

static IrNode *comparison(Lower *l, LLVMValueRef instruction)
{
    LLVMIntPredicate test = LLVMGetICmpPredicate(instruction);
    bool is_signed = test >= LLVMIntSGT;
    Words x = operand(l, instruction, 0, is_signed), y = operand(l, instruction, 1, is_signed);
    if (test == LLVMIntEQ || test == LLVMIntNE) {
        IrNode *difference = word(l, 0);
        for (int i = 0; i < x.count; i++)
            difference = apply(l, IR_OR, difference, apply(l, IR_XOR, x.at[i], y.at[i]));
        return with(l, test == LLVMIntEQ ? IR_EQ : IR_NE, difference, 0);
    }
    if (is_signed) test += LLVMIntUGT - LLVMIntSGT;
    Words low = test >= LLVMIntULT ? x : y, high = test >= LLVMIntULT ? y : x;
    IrOp order = test == LLVMIntULT || test == LLVMIntUGT ? IR_LT : IR_LE;
    IrNode *holds = apply(l, order, low.at[0], high.at[0]);
    for (int i = 1; i < x.count; i++) {
        IrScalar scalar = is_signed && i + 1 == x.count ? IR_I64 : IR_U64;
        IrNode *is_less = apply(l, IR_LT, as(l, scalar, low.at[i]), as(l, scalar, high.at[i]));
        holds = choose(l, apply(l, IR_EQ, low.at[i], high.at[i]), holds, is_less);
    }
    return holds;
}

/* ---- Floats ---- */

static IrNode *scaled(Lower *l, IrNode *x, const IrNode *exponent)
{
    if (is_zero(exponent)) return x;
    return ir_math(l->b, ir_math_named("ldexp"), (IrNode *[]){x, as(l, IR_I32, exponent)});
}

/* A type that holds every value of this one, and has the range for scaling by whole words. */
static IrScalar working_scalar(IrType type)
{
    return type.scalar == IR_LONG_DOUBLE ? IR_LONG_DOUBLE : IR_F64;
}

static IrNode *leading_zeroes(Lower *l, Words x)
{
    IrNode *total = NULL;
    LIST_FOR (part, x) {
        IrNode *own =
            as(l, IR_U64, ir_math(l->b, ir_math_named("clz"), (IrNode *[]){lower_again(l, *part)}));
        total = total ? choose(l, with(l, IR_EQ, *part, 0), with(l, IR_ADD, total, WORD_BITS), own)
                      : lower_pin(l, "zeroes", own);
    }
    return total;
}

/* The number is shifted up to its first bit. The words below those that are converted only matter
 * as being zero or not, which goes into the last bit, so the result is rounded once. */
static IrNode *to_float(Lower *l, Words x, IrType type, bool is_signed)
{
    IrNode *sign = is_signed ? sign_of(l, x) : word(l, 0);
    x = negated_by(l, x, sign);
    IrNode *count = leading_zeroes(l, x), *lost = word(l, 0);
    x = shifted(l, IR_SHL, x, count, word(l, 0));

    IrScalar working = working_scalar(type);
    int last = x.count - (working == IR_LONG_DOUBLE ? 2 : 1);
    for (int i = 0; i < last; i++) lost = apply(l, IR_OR, lost, x.at[i]);
    IrNode *digits = apply(l, IR_OR, x.at[last], as(l, IR_U64, with(l, IR_NE, lost, 0)));

    /* An f16 cannot hold a whole word, but every integer in its range is exact as an f64. */
    IrNode *size = as(l, working, as(l, type.scalar == IR_F16 ? IR_F64 : type.scalar, digits));
    if (working == IR_LONG_DOUBLE)
        size = ir_binary(l->b, IR_ADD, scaled(l, as(l, working, top(x)), word(l, WORD_BITS)), size);
    IrNode *exponent = as(l, IR_I64, apply(l, IR_SUB, word(l, (int64_t)last * WORD_BITS), count));
    size = lower_pin(l, "size", lower_cast(l, type, scaled(l, size, exponent)));
    return choose(l, with(l, IR_EQ, sign, 0), size, ir_unary(l->b, IR_NEG, lower_again(l, size)));
}

/* Takes off one word after another, from the highest. Each step is exact. */
static Words from_float(Lower *l, IrNode *x, int count, bool is_signed)
{
    IrScalar working = working_scalar(x->type);
    x = lower_pin(l, "x", lower_cast(l, ir_type(working), x));
    IrNode *rest = ir_math(l->b, ir_math_named("fabs"), (IrNode *[]){lower_again(l, x)});
    Words result = zeroes(l, count);
    for (int64_t i = count - 1; i >= 0; i--) {
        rest = lower_pin(l, "rest", rest);
        IrNode *whole = scaled(l, lower_again(l, rest), ir_i64(l->b, -i * WORD_BITS));
        result.at[i] = lower_pin(l, "word", lower_cast(l, ir_type(IR_U64), whole));
        IrNode *taken = scaled(l, as(l, working, result.at[i]), ir_i64(l->b, i * WORD_BITS));
        rest = ir_binary(l->b, IR_SUB, rest, taken);
    }
    if (!is_signed) return result;
    return negated_by(l, result, choose(l, with(l, IR_LT, x, 0), word(l, -1), word(l, 0)));
}

static Words arithmetic(Lower *l, LLVMValueRef instruction, LLVMOpcode op)
{
    Words x = operand(l, instruction, 0, op == LLVMAShr), y = operand(l, instruction, 1, false);
    switch (op) {
    case LLVMAdd: return sum(l, IR_ADD, x, y);
    case LLVMSub: return sum(l, IR_SUB, x, y);
    case LLVMMul: return product(l, x, y);
    case LLVMShl: return shifted(l, IR_SHL, x, y.at[0], word(l, 0));
    case LLVMLShr: return shifted(l, IR_SHR, x, y.at[0], word(l, 0));
    case LLVMAShr: return shifted(l, IR_SHR, x, y.at[0], sign_of(l, x));
    default:
        lower_fail(l, l->b->place, "this language cannot divide integers of more than 64 bits");
    }
}

IrNodes import_wide(Lower *l, LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        lower_fail(l, l->b->place,
                   "a device has no vectors of integers of more than 64 bits; use an array");
    PartTypes parts = import_part_types(l, type);
    LLVMOpcode op = LLVMGetInstructionOpcode(instruction);
    if (op == LLVMICmp) return only(l, comparison(l, instruction));
    if (op == LLVMSIToFP || op == LLVMUIToFP) {
        bool is_signed = op == LLVMSIToFP;
        return only(
            l, to_float(l, operand(l, instruction, 0, is_signed), parts.at[0].type, is_signed));
    }
    if (op != LLVMFPToSI && op != LLVMFPToUI)
        return result_of(l, instruction, arithmetic(l, instruction, op));
    IrNode *x = import_scalar(l, LLVMGetOperand(instruction, 0), SIGN_EITHER);
    return result_of(l, instruction, from_float(l, x, parts.count, op == LLVMFPToSI));
}
