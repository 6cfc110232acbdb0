/* Arithmetic, comparisons, conversions, and the instructions that take vectors and structs apart.
 * An operation on vectors is done for each lane. */
#include "front/import/body.h"

#include "ir/math.h"

static LLVMValueRef operand(LLVMValueRef value, int index)
{
    return LLVMGetOperand(value, (unsigned)index);
}

static LLVMTypeRef lane_type(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

static bool is_wide(LLVMValueRef value)
{
    return !import_is_one_part(lane_type(value));
}

/* The sign of a result that could have either. */
static Sign free_sign(Lower *l, LLVMValueRef value, Sign wanted)
{
    Sign sign = signs_of_value(l, value);
    if (!sign) sign = wanted;
    if (sign) return sign == SIGN_BOOL ? SIGN_UNSIGNED : sign;
    return ir_is_signed(import_part_types(l, lane_type(value)).at[0].type) ? SIGN_SIGNED
                                                                           : SIGN_UNSIGNED;
}

/* The operand in that sign, with its spare bits zero. */
static IrNodes plain_parts(Lower *l, LLVMValueRef value, Sign sign)
{
    IrNodes parts = values_parts(l, value, sign);
    LIST_FOR (part, parts) *part = import_with_sign(l, *part, sign);
    return parts;
}

/* A bool as the number that an i1 is in that sign. */
static IrNode *bool_as_number(Lower *l, IrNode *truth, IrType type, Sign sign)
{
    IrNode *number = lower_cast(l, type, truth);
    if (sign != SIGN_SIGNED) return number;
    return lower_binary(l, IR_SUB, ir_number(l->b, type, 0), number);
}

/* ---- Arithmetic ---- */

static IrOp binary_op(LLVMOpcode opcode)
{
    static const IrOp ops[] = {
        [LLVMAdd] = IR_ADD,  [LLVMFAdd] = IR_ADD, [LLVMSub] = IR_SUB,  [LLVMFSub] = IR_SUB,
        [LLVMMul] = IR_MUL,  [LLVMFMul] = IR_MUL, [LLVMUDiv] = IR_DIV, [LLVMSDiv] = IR_DIV,
        [LLVMFDiv] = IR_DIV, [LLVMURem] = IR_REM, [LLVMSRem] = IR_REM, [LLVMFRem] = IR_REM,
        [LLVMShl] = IR_SHL,  [LLVMLShr] = IR_SHR, [LLVMAShr] = IR_SHR, [LLVMAnd] = IR_AND,
        [LLVMOr] = IR_OR,    [LLVMXor] = IR_XOR};
    return (int)opcode < COUNT_OF(ops) ? ops[opcode] : IR_CONST;
}

static IrNode *apply(Lower *l, IrOp op, IrNode *left, IrNode *right, int bits)
{
    int64_t number;
    if (left->type.scalar == IR_BOOL) {
        if (op == IR_XOR && ir_is_number(right, &number) && number) return lower_not(l, left);
        if (op == IR_ADD || op == IR_SUB) op = IR_XOR;
        if (op == IR_MUL) op = IR_AND;
        if (op == IR_REM) return ir_bool(l->b, false);
        return op >= IR_AND && op <= IR_XOR ? lower_binary(l, op, left, right) : left;
    }
    if (ir_is_float(left->type) && op == IR_REM)
        return ir_math(l->b, ir_math_named("fmod"), (IrNode *[]){left, right});
    if (op == IR_SUB && ir_is_number(left, &number) && !number)
        return import_truncated(l, lower_fold(l, ir_unary(l->b, IR_NEG, right)), bits);
    if (op == IR_XOR && right->op == IR_CONST &&
        right->value.u == ir_integer_value(right->type.scalar, UINT64_MAX).u)
        return lower_not(l, left);

    /* clang writes i-- as i + -1. */
    if (op == IR_ADD && right->op == IR_CONST && ir_is_integer(right->type) &&
        right->value.u == ir_integer_value(right->type.scalar, UINT64_MAX).u)
        return lower_binary(l, IR_SUB, left, ir_number(l->b, left->type, 1));
    IrNode *result = lower_binary(l, op, left, right);
    return op >= IR_AND && op <= IR_XOR ? result : import_truncated(l, result, bits);
}

static IrNodes binary(Lower *l, LLVMValueRef value, IrOp op, Sign wanted)
{
    bool is_bitwise = op >= IR_AND && op <= IR_XOR;
    if (is_wide(value) && !is_bitwise) return import_wide(l, value);
    PartTypes types = import_part_types(l, LLVMTypeOf(value));
    bool has_spare_bits = types.at[0].bits != 8 * ir_size_bytes(types.at[0].type);
    bool needs_sign = op == IR_DIV || op == IR_REM || op == IR_SHR;
    Sign sign = signs_needed_by(value);
    if (has_spare_bits && !needs_sign) sign = SIGN_UNSIGNED;
    if (!sign) sign = is_wide(value) ? SIGN_UNSIGNED : free_sign(l, value, wanted);
    IrNodes left = import_parts(l, operand(value, 0), sign);
    IrNodes right = (op == IR_SHR ? plain_parts : import_parts)(l, operand(value, 1), sign);
    for (int i = 0; i < left.count; i++)
        left.at[i] = apply(l, op, left.at[i], right.at[i], types.at[i].bits);
    return left;
}

/* ---- Comparisons ---- */

static IrNode *compare_integers(Lower *l, LLVMIntPredicate test, IrNode *a, IrNode *b)
{
    if (a->type.scalar == IR_BOOL && test >= LLVMIntUGT) {
        Sign sign = test >= LLVMIntSGT ? SIGN_SIGNED : SIGN_UNSIGNED;
        a = bool_as_number(l, a, ir_type(IR_I32), sign);
        b = bool_as_number(l, b, ir_type(IR_I32), sign);
    }
    int64_t number;
    switch (test) {
    case LLVMIntEQ: return lower_binary(l, IR_EQ, a, b);
    case LLVMIntNE:
        if (ir_is_number(b, &number) && !number) return lower_cast(l, ir_type(IR_BOOL), a);
        return lower_binary(l, IR_NE, a, b);
    case LLVMIntULT:
    case LLVMIntSLT: return lower_binary(l, IR_LT, a, b);
    case LLVMIntULE:
    case LLVMIntSLE: return lower_binary(l, IR_LE, a, b);
    case LLVMIntUGT:
    case LLVMIntSGT: return lower_binary(l, IR_LT, b, a);
    default: return lower_binary(l, IR_LE, b, a);
    }
}

/* A predicate's bits say for which of equal, greater, less and unordered it holds. */
static IrNode *compare_floats(Lower *l, LLVMRealPredicate test, IrNode *a, IrNode *b)
{
    switch (test) {
    case LLVMRealPredicateFalse: return ir_bool(l->b, false);
    case LLVMRealOEQ: return lower_binary(l, IR_EQ, a, b);
    case LLVMRealUNE: return lower_binary(l, IR_NE, a, b);
    case LLVMRealOLT: return lower_binary(l, IR_LT, a, b);
    case LLVMRealOLE: return lower_binary(l, IR_LE, a, b);
    case LLVMRealOGT: return lower_binary(l, IR_LT, b, a);
    case LLVMRealOGE: return lower_binary(l, IR_LE, b, a);
    case LLVMRealONE:
    case LLVMRealORD: {
        IrOp op = test == LLVMRealONE ? IR_LT : IR_LE;
        a = lower_pin(l, "left", a), b = lower_pin(l, "right", b);
        return lower_binary(l, IR_OR, lower_binary(l, op, lower_again(l, a), lower_again(l, b)),
                            lower_binary(l, op, b, a));
    }
    default: return lower_not(l, compare_floats(l, test ^ LLVMRealPredicateTrue, a, b));
    }
}

static IrNodes compare(Lower *l, LLVMValueRef value)
{
    if (is_wide(operand(value, 0))) return import_wide(l, value);
    bool is_float = llvm_opcode(value) == LLVMFCmp;
    Sign sign = signs_needed_by(value);
    if (!sign) sign = free_sign(l, operand(value, 0), signs_of_value(l, operand(value, 1)));
    IrNodes left = import_parts(l, operand(value, 0), sign);
    IrNodes right = import_parts(l, operand(value, 1), sign);
    for (int i = 0; i < left.count; i++)
        left.at[i] =
            is_float ? compare_floats(l, LLVMGetFCmpPredicate(value), left.at[i], right.at[i])
                     : compare_integers(l, LLVMGetICmpPredicate(value), left.at[i], right.at[i]);
    return left;
}

/* ---- Conversions ---- */

/* To the left if `count` is positive. */
static IrNode *shifted(Lower *l, IrNode *bits, int count)
{
    if (!count) return bits;
    return lower_binary(l, count > 0 ? IR_SHL : IR_SHR, bits,
                        ir_number(l->b, bits->type, count > 0 ? count : -count));
}

static IrNode *reinterpreted(Lower *l, IrType type, IrNode *part)
{
    if (ir_same_type(type, part->type)) return part;
    if (!ir_is_float(type) && !ir_is_float(part->type)) return lower_cast(l, type, part);
    return lower_fold(l, IR_NODE(l->b, IR_BITCAST, type, part));
}

static IrNode *as_bits(Lower *l, IrNode *part)
{
    return reinterpreted(l, lower_integer_type(ir_size_bytes(part->type), false), part);
}

static IrNode *gather_bits(Lower *l, IrNodes parts, PartTypes from, int first, PartType to)
{
    IrType word = lower_integer_type(ir_size_bytes(to.type), false);
    IrNode *all = NULL;
    for (int i = 0, start = 0; i < parts.count; start += from.at[i++].bits) {
        if (start >= first + to.bits || start + from.at[i].bits <= first) continue;
        IrNode *piece = lower_again(l, parts.at[i]);
        if (start == first && from.at[i].bits == to.bits)
            return ir_is_integer(piece->type) && ir_is_integer(to.type) &&
                           ir_size_bytes(piece->type) == ir_size_bytes(to.type)
                       ? piece
                       : reinterpreted(l, to.type, piece);
        piece = shifted(l, as_bits(l, piece), start < first ? start - first : 0);
        piece = shifted(l, lower_cast(l, word, piece), start > first ? start - first : 0);
        all = all ? lower_binary(l, IR_OR, all, piece) : piece;
    }
    if (!all) return ir_number(l->b, to.type, 0);
    return reinterpreted(l, to.type, import_truncated(l, all, to.bits));
}

IrNodes operators_repack(Lower *l, IrNodes parts, PartTypes from, PartTypes to)
{
    if (to.count > 1)
        LIST_FOR (part, parts) *part = lower_pin(l, "bits", *part);
    IrNodes result = {0};
    for (int i = 0, first = 0; i < to.count; first += to.at[i++].bits)
        LIST_PUSH(l->arena, result, gather_bits(l, parts, from, first, to.at[i]));
    return result;
}

static IrNodes bitcast(Lower *l, LLVMValueRef value)
{
    LLVMTypeRef from_type = LLVMTypeOf(operand(value, 0));
    PartTypes from = import_part_types(l, from_type), to = import_part_types(l, LLVMTypeOf(value));
    IrNodes parts = import_parts(l, operand(value, 0), SIGN_EITHER);
    if (from.at[0].type.scalar != IR_LONG_DOUBLE && to.at[0].type.scalar != IR_LONG_DOUBLE)
        return operators_repack(l, parts, from, to);

    /* No integer of the IR is as wide as a long double. */
    IrNode *scratch = memory_temporary(l, "bits", from_type);
    memory_write(l, lower_again(l, scratch), from_type, 0, parts);
    return memory_read(l, scratch, LLVMTypeOf(value), 0, SIGN_EITHER);
}

static IrNodes resize_wide(Lower *l, LLVMValueRef value)
{
    LLVMValueRef given = operand(value, 0);
    PartTypes from = import_part_types(l, LLVMTypeOf(given));
    PartTypes to = import_part_types(l, LLVMTypeOf(value));
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind)
        lower_fail(l, l->b->place,
                   "device code has no vectors of integers of more than 64 bits; use an array");
    if (llvm_opcode(value) != LLVMSExt)
        return operators_repack(l, import_parts(l, given, SIGN_UNSIGNED), from, to);
    IrNodes words = import_parts(l, given, SIGN_SIGNED);
    IrNode *top = words.at[--words.count];
    top = top->type.scalar == IR_BOOL ? bool_as_number(l, top, ir_type(IR_I64), SIGN_SIGNED)
                                      : lower_cast(l, ir_type(IR_I64), top);
    top = lower_pin(l, "top", top);
    for (int i = words.count; i < to.count; i++) {
        IrNode *word = shifted(l, lower_again(l, top), i < from.count ? 0 : -63);
        LIST_PUSH(l->arena, words, import_truncated(l, word, to.at[i].bits));
    }
    return words;
}

static IrNodes convert(Lower *l, LLVMValueRef value, Sign wanted)
{
    LLVMOpcode opcode = llvm_opcode(value);
    if (is_wide(value) || is_wide(operand(value, 0)))
        return opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMSExt
                   ? resize_wide(l, value)
                   : import_wide(l, value);
    PartType to = import_part_types(l, lane_type(value)).at[0];
    Sign given = signs_needed_by(value);
    Sign sign = opcode == LLVMFPToSI   ? SIGN_SIGNED
                : opcode == LLVMFPToUI ? SIGN_UNSIGNED
                                       : free_sign(l, value, wanted);
    if (ir_is_integer(to.type))
        to.type = lower_integer_type(ir_size_bytes(to.type), sign == SIGN_SIGNED);
    IrNodes parts = import_parts(l, operand(value, 0), given);
    LIST_FOR (part, parts) {
        IrNode *x = *part;
        bool is_bool = x->op == IR_CAST && ir_kid(x, 0)->type.scalar == IR_BOOL;
        if (opcode == LLVMTrunc && to.bits == 1 && !is_bool) x = import_truncated(l, x, 1);
        x = x->type.scalar == IR_BOOL ? bool_as_number(l, x, to.type, given)
                                      : lower_cast(l, to.type, x);
        *part = opcode == LLVMZExt ? x : import_truncated(l, x, to.bits);
    }
    return parts;
}

/* ---- Lanes and members ---- */

static IrNodes choose(Lower *l, LLVMValueRef value, Sign wanted)
{
    IrNodes tests = import_parts(l, operand(value, 0), SIGN_EITHER);
    Sign sign = import_is_one_part(LLVMTypeOf(value)) ? free_sign(l, value, wanted) : SIGN_EITHER;
    IrNodes then = plain_parts(l, operand(value, 1), sign);
    IrNodes otherwise = plain_parts(l, operand(value, 2), sign);
    if (tests.count < then.count) tests.at[0] = lower_pin(l, "test", tests.at[0]);
    for (int i = 0; i < then.count; i++) {
        IrNode *test = tests.count < then.count ? lower_again(l, tests.at[0]) : tests.at[i];
        IrNode *other = lower_cast(l, then.at[i]->type, otherwise.at[i]);
        then.at[i] = test->op != IR_CONST ? ir_select(l->b, test, then.at[i], other)
                     : test->value.u      ? then.at[i]
                                          : other;
    }
    return then;
}

static IrNodes slice(IrNodes parts, int first, int count)
{
    return (IrNodes){parts.at + first, count, count};
}

static int count_parts(Lower *l, LLVMTypeRef type)
{
    return import_part_types(l, type).count;
}

static int first_part_of_member(Lower *l, LLVMValueRef access)
{
    LLVMTypeRef type = LLVMTypeOf(operand(access, 0));
    int first = 0;
    for (unsigned level = 0; level < LLVMGetNumIndices(access); level++) {
        unsigned index = LLVMGetIndices(access)[level];
        bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
        for (unsigned i = 0; is_struct && i < index; i++)
            first += count_parts(l, LLVMStructGetTypeAtIndex(type, i));
        type = is_struct ? LLVMStructGetTypeAtIndex(type, index) : LLVMGetElementType(type);
        if (!is_struct) first += (int)index * count_parts(l, type);
    }
    return first;
}

/* What is about to be overwritten need not be an uninitialised variable. */
static IrNodes parts_to_change(Lower *l, LLVMValueRef whole)
{
    if (LLVMIsUndef(whole)) whole = LLVMConstNull(LLVMTypeOf(whole));
    return import_parts(l, whole, SIGN_EITHER);
}

static IrNodes insert_member(Lower *l, LLVMValueRef value)
{
    IrNodes whole = parts_to_change(l, operand(value, 0));
    IrNodes member = import_parts(l, operand(value, 1), SIGN_EITHER);
    int first = first_part_of_member(l, value);
    for (int i = 0; i < member.count; i++) whole.at[first + i] = member.at[i];
    return whole;
}

static IrNode *is_lane(Lower *l, const IrNode *index, int lane)
{
    return lower_binary(l, IR_EQ, lower_again(l, index), ir_number(l->b, index->type, lane));
}

static IrNodes extract_lane(Lower *l, LLVMValueRef value)
{
    IrNodes lanes = import_parts(l, operand(value, 0), SIGN_EITHER);
    IrNode *index = lower_pin(l, "lane", import_scalar(l, operand(value, 1), SIGN_UNSIGNED));
    if (index->op == IR_CONST)
        return slice(lanes, (int)(index->value.u % (unsigned)lanes.count), 1);
    for (int i = 1; i < lanes.count; i++)
        lanes.at[0] = ir_select(l->b, is_lane(l, index, i),
                                lower_cast(l, lanes.at[0]->type, lanes.at[i]), lanes.at[0]);
    return slice(lanes, 0, 1);
}

static IrNodes insert_lane(Lower *l, LLVMValueRef value)
{
    IrNodes lanes = parts_to_change(l, operand(value, 0));
    IrNode *lane = lower_pin(l, "lane", import_scalar(l, operand(value, 1), SIGN_EITHER));
    IrNode *index = lower_pin(l, "lane", import_scalar(l, operand(value, 2), SIGN_UNSIGNED));
    for (int i = 0; i < lanes.count; i++) {
        IrNode *is_set = is_lane(l, index, i);
        if (is_set->op != IR_CONST)
            lanes.at[i] = ir_select(l->b, is_set, lower_again(l, lane),
                                    lower_cast(l, lane->type, lanes.at[i]));
        else if (is_set->value.u)
            lanes.at[i] = lower_again(l, lane);
    }
    return lanes;
}

static IrNodes shuffle(Lower *l, LLVMValueRef value)
{
    IrNodes both = parts_to_change(l, operand(value, 0)), result = {0};
    IrNodes second = parts_to_change(l, operand(value, 1));
    LIST_FOR (lane, second) LIST_PUSH(l->arena, both, *lane);
    for (unsigned i = 0; i < LLVMGetNumMaskElements(value); i++) {
        int lane = LLVMGetMaskValue(value, i);
        LIST_PUSH(l->arena, result,
                  lane < 0 ? ir_number(l->b, both.at[0]->type, 0) : lower_again(l, both.at[lane]));
    }
    return result;
}

IrNodes operators_compute(Lower *l, LLVMValueRef value, Sign wanted)
{
    LLVMOpcode opcode = llvm_opcode(value);
    if (binary_op(opcode) != IR_CONST) return binary(l, value, binary_op(opcode), wanted);
    if (opcode >= LLVMTrunc && opcode <= LLVMIntToPtr) return convert(l, value, wanted);
    IrNodes parts = {0};
    switch (opcode) {
    case LLVMICmp:
    case LLVMFCmp: return compare(l, value);
    case LLVMBitCast: return bitcast(l, value);
    case LLVMFreeze:
    case LLVMAddrSpaceCast: return values_parts(l, operand(value, 0), wanted);
    case LLVMSelect: return choose(l, value, wanted);
    case LLVMExtractElement: return extract_lane(l, value);
    case LLVMInsertElement: return insert_lane(l, value);
    case LLVMShuffleVector: return shuffle(l, value);
    case LLVMInsertValue: return insert_member(l, value);
    case LLVMExtractValue:
        return slice(import_parts(l, operand(value, 0), SIGN_EITHER),
                     first_part_of_member(l, value), count_parts(l, LLVMTypeOf(value)));
    case LLVMFNeg:
        parts = import_parts(l, operand(value, 0), SIGN_EITHER);
        LIST_FOR (part, parts) *part = lower_fold(l, ir_unary(l->b, IR_NEG, *part));
        return parts;
    case LLVMGetElementPtr: LIST_PUSH(l->arena, parts, memory_address(l, value)); return parts;
    default:
        lower_fail(l, l->b->place,
                   "device code cannot read the arguments of `...`; declare each parameter");
    }
}
