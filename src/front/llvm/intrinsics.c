/* Rewrites the intrinsics that the IR has no operation for as plain instructions.
 *
 * Doing that here makes each rule hold for vectors and for integers of any width. The intrinsics
 * that remain are imported by import/builtins.c. */
#include "front/llvm/bitcode.h"

#include "front/syntax/token.h"

#include <string.h>

typedef struct Rule Rule;

typedef struct Expansion {
    Bitcode *code;
    LLVMBuilderRef b;
    const Rule *rule;
    LLVMValueRef call, x, y; /* the last two are its first operands */
    LLVMTypeRef type;        /* of x */
    unsigned bits;           /* of its lanes, if they are integers */
} Expansion;

struct Rule {
    const char *name;                           /* without "llvm." and the types */
    LLVMValueRef (*expand)(const Expansion *e); /* returns NULL to keep the call */
    LLVMOpcode op;
    LLVMIntPredicate order; /* of an extreme; it is signed if the operation is */
    const char *intrinsic;  /* that a reduction applies instead of `op` */
};

static bool is_vector(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

static LLVMTypeRef lane_type(LLVMTypeRef type)
{
    return is_vector(type) ? LLVMGetElementType(type) : type;
}

/* The operand's type, with lanes of another width. */
static LLVMTypeRef with_bits(const Expansion *e, unsigned bits)
{
    LLVMTypeRef lane = LLVMIntTypeInContext(e->code->context, bits);
    return is_vector(e->type) ? LLVMVectorType(lane, LLVMGetVectorSize(e->type)) : lane;
}

static LLVMValueRef number(const Expansion *e, LLVMTypeRef type, uint64_t value)
{
    LLVMValueRef lane = LLVMConstInt(lane_type(type), value, false);
    if (!is_vector(type)) return lane;
    unsigned count = LLVMGetVectorSize(type);
    LLVMValueRef *lanes = NEW_ARRAY(e->code->arena, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++) lanes[i] = lane;
    return LLVMConstVector(lanes, count);
}

static LLVMValueRef apply(const Expansion *e, LLVMOpcode op, LLVMValueRef x, LLVMValueRef y)
{
    return LLVMBuildBinOp(e->b, op, x, y, "");
}

static LLVMValueRef with(const Expansion *e, LLVMOpcode op, LLVMValueRef x, uint64_t value)
{
    return apply(e, op, x, number(e, LLVMTypeOf(x), value));
}

static LLVMValueRef compare(const Expansion *e, LLVMIntPredicate test, LLVMValueRef x,
                            LLVMValueRef y)
{
    return LLVMBuildICmp(e->b, test, x, y, "");
}

static LLVMValueRef is_negative(const Expansion *e, LLVMValueRef x)
{
    return compare(e, LLVMIntSLT, x, LLVMConstNull(LLVMTypeOf(x)));
}

static LLVMValueRef choose(const Expansion *e, LLVMValueRef test, LLVMValueRef x, LLVMValueRef y)
{
    return LLVMBuildSelect(e->b, test, x, y, "");
}

static LLVMValueRef resize(const Expansion *e, LLVMValueRef x, unsigned bits, bool is_signed)
{
    return LLVMBuildIntCast2(e->b, x, with_bits(e, bits), is_signed, "");
}

static LLVMValueRef call_intrinsic(const Expansion *e, const char *name, LLVMValueRef *args,
                                   unsigned count)
{
    const char *full = arena_printf(e->code->arena, "llvm.%s", name);
    LLVMTypeRef type = LLVMTypeOf(args[0]);
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(
        e->code->module, LLVMLookupIntrinsicID(full, strlen(full)), &type, 1);
    return LLVMBuildCall2(e->b, LLVMGlobalGetValueType(function), function, args, count, "");
}

/* ---- Hints and queries ---- */

static LLVMValueRef first_operand(const Expansion *e)
{
    return e->x;
}

static LLVMValueRef is_constant(const Expansion *e)
{
    return LLVMConstInt(LLVMTypeOf(e->call), LLVMIsAConstantInt(e->x) || LLVMIsAConstantFP(e->x),
                        false);
}

/* The second operand says whether an unknown size is 0 or the largest number. */
static LLVMValueRef unknown_size(const Expansion *e)
{
    return (LLVMIsNull(e->y) ? LLVMConstAllOnes : LLVMConstNull)(LLVMTypeOf(e->call));
}

/* The result is an offset from the pointer, so that its origin stays known. */
static LLVMValueRef masked_pointer(const Expansion *e)
{
    LLVMValueRef address = LLVMBuildPtrToInt(e->b, e->x, LLVMTypeOf(e->y), "");
    LLVMValueRef offset = apply(e, LLVMSub, apply(e, LLVMAnd, address, e->y), address);
    return LLVMBuildGEP2(e->b, LLVMInt8TypeInContext(e->code->context), e->x, &offset, 1, "");
}

/* ---- Floats ---- */

/* To make a difference of the intrinsic, clang negates one operand and gives that this name. */
static LLVMValueRef without_added_negation(LLVMValueRef x)
{
    bool is_added = llvm_opcode(x) == LLVMFNeg && starts_with(llvm_name(x), "neg");
    return is_added ? LLVMGetOperand(x, 0) : x;
}

/* Restores a * b + c, c + a * b, a * b - c or c - a * b, whichever the source had. */
static LLVMValueRef multiply_add(const Expansion *e)
{
    LLVMValueRef addend = LLVMGetOperand(e->call, 2);
    LLVMValueRef a = without_added_negation(e->x), c = without_added_negation(addend);
    if (a != e->x) return apply(e, LLVMFSub, addend, apply(e, LLVMFMul, a, e->y));
    LLVMValueRef product = apply(e, LLVMFMul, a, e->y);
    if (c != addend) return apply(e, LLVMFSub, product, c);

    LLVMValueRef last = e->call;
    while (last && last != a && last != e->y && last != c) last = LLVMGetPreviousInstruction(last);
    if (last == c || LLVMIsConstant(c)) return apply(e, LLVMFAdd, product, c);
    return apply(e, LLVMFAdd, c, product);
}

/* ---- Integers ---- */

static bool is_signed(const Expansion *e)
{
    return e->rule->order == LLVMIntSLT || e->rule->order == LLVMIntSGT;
}

static bool has_ir_type(const Expansion *e)
{
    return e->bits == 8 || e->bits == 16 || e->bits == 32 || e->bits == 64;
}

static LLVMValueRef extreme(const Expansion *e)
{
    return has_ir_type(e) ? NULL : choose(e, compare(e, e->rule->order, e->x, e->y), e->x, e->y);
}

static LLVMValueRef absolute(const Expansion *e)
{
    if (has_ir_type(e) && !LLVMIsNull(e->y)) return NULL;
    return choose(e, is_negative(e, e->x), LLVMBuildNeg(e->b, e->x, ""), e->x);
}

static LLVMValueRef overflows(const Expansion *e, LLVMValueRef result)
{
    LLVMOpcode op = e->rule->op;
    if (op == LLVMMul) {
        unsigned wide = 2 * e->bits;
        LLVMValueRef exact =
            apply(e, op, resize(e, e->x, wide, is_signed(e)), resize(e, e->y, wide, is_signed(e)));
        return compare(e, LLVMIntNE, exact, resize(e, result, wide, is_signed(e)));
    }
    if (!is_signed(e))
        return op == LLVMAdd ? compare(e, LLVMIntULT, result, e->x)
                             : compare(e, LLVMIntULT, e->x, e->y);
    LLVMValueRef other = apply(e, LLVMXor, op == LLVMAdd ? result : e->x, e->y);
    return is_negative(e, apply(e, LLVMAnd, apply(e, LLVMXor, result, e->x), other));
}

static LLVMValueRef with_overflow(const Expansion *e)
{
    LLVMValueRef result = apply(e, e->rule->op, e->x, e->y), flag = overflows(e, result);
    LLVMValueRef pair =
        LLVMBuildInsertValue(e->b, LLVMGetPoison(LLVMTypeOf(e->call)), result, 0, "");
    return LLVMBuildInsertValue(e->b, pair, flag, 1, "");
}

static LLVMValueRef saturating(const Expansion *e)
{
    LLVMValueRef result = apply(e, e->rule->op, e->x, e->y), ones = LLVMConstAllOnes(e->type);
    LLVMValueRef limit = e->rule->op == LLVMAdd ? ones : LLVMConstNull(e->type);
    if (is_signed(e))
        limit = apply(e, LLVMXor, with(e, LLVMLShr, ones, 1), with(e, LLVMAShr, e->x, e->bits - 1));
    return choose(e, overflows(e, result), limit, result);
}

/* The other half is shifted in two steps, since a shift by the whole width is undefined. */
static LLVMValueRef funnel_shift(const Expansion *e)
{
    bool is_left = e->rule->op == LLVMShl, is_power = !(e->bits & (e->bits - 1));
    LLVMValueRef count = LLVMGetOperand(e->call, 2);
    count = is_power ? with(e, LLVMAnd, count, e->bits - 1) : with(e, LLVMURem, count, e->bits);
    LLVMOpcode back = is_left ? LLVMLShr : LLVMShl;
    LLVMValueRef own = apply(e, e->rule->op, is_left ? e->x : e->y, count),
                 other = is_left ? e->y : e->x;
    if (LLVMIsAConstantInt(count) && !LLVMIsNull(count))
        return apply(e, LLVMOr, own,
                     with(e, back, other, e->bits - LLVMConstIntGetZExtValue(count)));
    LLVMValueRef rest = apply(e, LLVMSub, number(e, e->type, e->bits - 1), count);
    return apply(e, LLVMOr, own, apply(e, back, with(e, back, other, 1), rest));
}

/* Reverses the order of groups of `least` bits, by exchanging halves of ever smaller groups. */
static LLVMValueRef reversed(const Expansion *e, unsigned least)
{
    unsigned bits = 8;
    while (bits < e->bits) bits *= 2;
    LLVMValueRef x = resize(e, e->x, bits, false), mask = LLVMConstAllOnes(LLVMTypeOf(x));
    for (unsigned half = bits / 2; half >= least; half /= 2) {
        mask = apply(e, LLVMXor, mask, with(e, LLVMShl, mask, half));
        x = apply(e, LLVMOr, with(e, LLVMShl, apply(e, LLVMAnd, x, mask), half),
                  apply(e, LLVMAnd, with(e, LLVMLShr, x, half), mask));
    }
    return resize(e, with(e, LLVMLShr, x, bits - e->bits), e->bits, false);
}

static LLVMValueRef reversed_bytes(const Expansion *e)
{
    return reversed(e, 8);
}

static LLVMValueRef reversed_bits(const Expansion *e)
{
    return reversed(e, 1);
}

/* Counts in words of 32 or 64 bits. The rule's shift leads to the end that zeroes are counted
 * from. Bits that are added to fill the last word are ones, so that they end a run of zeroes. */
static LLVMValueRef bit_count(const Expansion *e)
{
    if (e->bits == 32 || e->bits == 64) return NULL;
    LLVMOpcode op = e->rule->op;
    unsigned word = e->bits < 32 ? 32 : 64, count = (e->bits + word - 1) / word,
             bits = count * word;
    LLVMValueRef x = resize(e, e->x, bits, false), ones = LLVMConstAllOnes(LLVMTypeOf(x));
    if (op == LLVMShl) x = with(e, LLVMShl, x, bits - e->bits);
    if (op != LLVMAdd && bits > e->bits)
        x = apply(e, LLVMOr, x, with(e, op == LLVMShl ? LLVMLShr : LLVMShl, ones, e->bits));

    LLVMValueRef total = NULL;
    for (unsigned i = 0; i < count; i++) {
        unsigned index = op == LLVMLShr ? count - 1 - i : i;
        LLVMValueRef args[] = {resize(e, with(e, LLVMLShr, x, (uint64_t)index * word), word, false),
                               LLVMConstNull(LLVMInt1TypeInContext(e->code->context))};
        LLVMValueRef own = call_intrinsic(e, e->rule->name, args, op == LLVMAdd ? 1 : 2);
        if (!total)
            total = own;
        else if (op == LLVMAdd)
            total = apply(e, LLVMAdd, total, own);
        else
            total =
                choose(e, LLVMBuildIsNull(e->b, args[0], ""), with(e, LLVMAdd, total, word), own);
    }
    return resize(e, total, e->bits, false);
}

/* ---- Vectors ---- */

/* Sums and products of floats have a first value before the vector. */
static LLVMValueRef reduction(const Expansion *e)
{
    LLVMValueRef vector = e->y ? e->y : e->x, total = e->y ? e->x : NULL;
    for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(vector)); i++) {
        LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(e->code->context), i, false);
        LLVMValueRef lane = LLVMBuildExtractElement(e->b, vector, index, "");
        if (!total)
            total = lane;
        else if (e->rule->intrinsic)
            total = call_intrinsic(e, e->rule->intrinsic, (LLVMValueRef[]){total, lane}, 2);
        else if (e->rule->order)
            total = choose(e, compare(e, e->rule->order, total, lane), total, lane);
        else
            total = apply(e, e->rule->op, total, lane);
    }
    return total;
}

// clang-format off
static const Rule rules[] = {
    {"expect", first_operand},         {"annotation", first_operand},
    {"ptr.annotation", first_operand}, {"arithmetic.fence", first_operand},
    {"canonicalize", first_operand},   {"launder.invariant.group", first_operand},
    {"strip.invariant.group", first_operand},
    {"is.constant", is_constant},      {"objectsize", unknown_size},
    {"ptrmask", masked_pointer},       {"fmuladd", multiply_add},

    {"smin", extreme, .order = LLVMIntSLT}, {"smax", extreme, .order = LLVMIntSGT},
    {"umin", extreme, .order = LLVMIntULT}, {"umax", extreme, .order = LLVMIntUGT},
    {"abs", absolute},
    {"sadd.with.overflow", with_overflow, LLVMAdd, LLVMIntSLT}, {"uadd.with.overflow", with_overflow, LLVMAdd},
    {"ssub.with.overflow", with_overflow, LLVMSub, LLVMIntSLT}, {"usub.with.overflow", with_overflow, LLVMSub},
    {"smul.with.overflow", with_overflow, LLVMMul, LLVMIntSLT}, {"umul.with.overflow", with_overflow, LLVMMul},
    {"sadd.sat", saturating, LLVMAdd, LLVMIntSLT}, {"uadd.sat", saturating, LLVMAdd},
    {"ssub.sat", saturating, LLVMSub, LLVMIntSLT}, {"usub.sat", saturating, LLVMSub},
    {"fshl", funnel_shift, LLVMShl}, {"fshr", funnel_shift, LLVMLShr},
    {"bswap", reversed_bytes},       {"bitreverse", reversed_bits},
    {"ctpop", bit_count, LLVMAdd},   {"ctlz", bit_count, LLVMShl}, {"cttz", bit_count, LLVMLShr},

    {"vector.reduce.add", reduction, LLVMAdd},   {"vector.reduce.mul", reduction, LLVMMul},
    {"vector.reduce.fadd", reduction, LLVMFAdd}, {"vector.reduce.fmul", reduction, LLVMFMul},
    {"vector.reduce.and", reduction, LLVMAnd},   {"vector.reduce.or", reduction, LLVMOr},
    {"vector.reduce.xor", reduction, LLVMXor},
    {"vector.reduce.smin", reduction, .order = LLVMIntSLT}, {"vector.reduce.smax", reduction, .order = LLVMIntSGT},
    {"vector.reduce.umin", reduction, .order = LLVMIntULT}, {"vector.reduce.umax", reduction, .order = LLVMIntUGT},
    {"vector.reduce.fmin", reduction, .intrinsic = "minnum"},
    {"vector.reduce.fmax", reduction, .intrinsic = "maxnum"},
    {"vector.reduce.fminimum", reduction, .intrinsic = "minimum"},
    {"vector.reduce.fmaximum", reduction, .intrinsic = "maximum"},
};
// clang-format on

bool intrinsic_is(const char *callee, const char *name)
{
    static const char prefix[] = "llvm.";
    if (!starts_with(callee, prefix) || !starts_with(callee + strlen(prefix), name)) return false;
    char next = callee[strlen(prefix) + strlen(name)];
    return !next || next == '.';
}

static void expand(Bitcode *code, LLVMValueRef call, const Rule *rule)
{
    Expansion e = {code, code->builder, rule, call, LLVMGetOperand(call, 0)};
    if (LLVMGetNumArgOperands(call) > 1) e.y = LLVMGetOperand(call, 1);
    e.type = LLVMTypeOf(e.x);
    if (LLVMGetTypeKind(lane_type(e.type)) == LLVMIntegerTypeKind)
        e.bits = LLVMGetIntTypeWidth(lane_type(e.type));
    LLVMPositionBuilderBefore(code->builder, call);
    LLVMValueRef value = rule->expand(&e);
    if (value) llvm_replace(call, value);
}

void intrinsics_expand(Bitcode *code, LLVMValueRef function)
{
    LlvmValues instructions = llvm_instructions(code->arena, function);
    LIST_FOR (call, instructions) {
        if (!LLVMIsAIntrinsicInst(*call)) continue;
        const char *callee = llvm_callee_name(*call);
        const Rule *rule = rules;
        while (rule < rules + COUNT_OF(rules) && !intrinsic_is(callee, rule->name)) rule++;
        if (rule < rules + COUNT_OF(rules)) expand(code, *call, rule);
    }
}
