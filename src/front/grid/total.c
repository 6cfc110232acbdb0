/* Operations that C leaves undefined for some operands, but that CUDA and OpenCL C define for all.
 * Where their specifications name no value, it is the one that NVIDIA's GPUs give.
 *
 * LLVM would fold such an operation to poison, so it is a call while LLVM's passes run.
 *
 * The tests for those operands are plain comparisons, which the optimiser drops where it knows the
 * operand's range, as it does for sizes. */
#include "front/grid/grid.h"

#include "ir/math.h"

#include <llvm-c/DebugInfo.h>
#include <math.h>
#include <string.h>

#define TOTAL "troika.total."

enum { MOST_REPEATED_NODES = 16 };

/* A small operand is written out at each use, since a loop whose test needs a statement of its own
 * is not seen to count. */
static IrNode *repeatable(Lower *l, const char *name, IrNode *operand)
{
    return ir_node_count(operand) <= MOST_REPEATED_NODES ? operand : lower_pin(l, name, operand);
}

static IrNode *with(Lower *l, IrOp op, const IrNode *operand, int64_t number)
{
    return lower_binary(l, op, lower_again(l, operand), ir_number(l->b, operand->type, number));
}

static IrNode *choice(Lower *l, IrNode *condition, IrNode *then, IrNode *otherwise)
{
    if (condition->op == IR_CONST) return condition->value.u ? then : otherwise;
    return ir_select(l->b, condition, then, otherwise);
}

static IrType unsigned_like(IrType integer)
{
    return ir_is_signed(integer) ? ir_type(integer.scalar + (IR_U8 - IR_I8)) : integer;
}

/* It wraps, and uses `x` once. */
static IrNode *negated_if(Lower *l, IrNode *condition, IrNode *x)
{
    IrType bits = unsigned_like(x->type);
    IrNode *sign = choice(l, condition, ir_number(l->b, bits, -1), ir_number(l->b, bits, 1));
    return lower_cast(l, x->type, lower_binary(l, IR_MUL, lower_cast(l, bits, x), sign));
}

/* Dividing by 0 sets all bits, and the least number over -1 is itself. Both divide by 1 instead of
 * branching, so that the work on a divisor that stays the same can leave its loop. */
static IrNode *division(Lower *l, IrOp div_or_rem, IrNode *dividend, IrNode *divisor)
{
    IrType type = divisor->type;
    int64_t number;
    if (ir_is_number(divisor, &number) && number != 0 && number != -1)
        return lower_binary(l, div_or_rem, dividend, divisor);
    divisor = repeatable(l, "divisor", divisor);
    IrNode *is_unsafe = with(l, IR_EQ, divisor, 0);
    if (ir_is_signed(type))
        is_unsafe = lower_binary(l, IR_OR, is_unsafe, with(l, IR_EQ, divisor, -1));
    IrNode *safe = choice(l, is_unsafe, ir_number(l->b, type, 1), lower_again(l, divisor));
    IrNode *result = lower_binary(l, div_or_rem, dividend, safe);
    if (ir_is_signed(type) && div_or_rem == IR_DIV)
        result = negated_if(l, with(l, IR_EQ, divisor, -1), result);
    return lower_binary(
        l, IR_OR, result,
        choice(l, with(l, IR_EQ, divisor, 0), ir_number(l->b, type, -1), ir_number(l->b, type, 0)));
}

/* NVIDIA's GPUs take the count's low 32 bits, and from the width on move all bits out. */
static IrNode *shift(Lower *l, IrOp op, IrNode *bits, IrNode *count)
{
    IrType type = bits->type;
    int width = 8 * ir_size_bytes(type);
    count = lower_cast(l, ir_type(IR_U32), count);
    if (op == IR_SHR && ir_is_signed(type))
        return lower_binary(l, op, bits, lower_cast(l, type, with(l, IR_MIN, count, width - 1)));
    count = repeatable(l, "count", count);
    IrNode *shifted = lower_binary(l, op, bits, lower_cast(l, type, lower_again(l, count)));
    return choice(l, with(l, IR_LT, count, width), shifted, ir_number(l->b, type, 0));
}

IrNode *total_conversion(Lower *l, IrType integer, IrNode *number)
{
    IrType wide = ir_type(ir_size_bytes(integer) == 8 ? IR_I64 : IR_I32);
    if (!ir_is_signed(integer)) wide = unsigned_like(wide);
    number = repeatable(l, "number", number);
    return lower_fold(l, ir_math(l->b, ir_math_saturating(wide.scalar), &number));
}

/* ---- In LLVM's IR ---- */

/* OpenCL C takes the count of a shift modulo the width (1.2, 6.3 j), which clang has seen to. It
 * leaves a conversion that is out of range to the implementation. */
static const struct Row {
    LLVMOpcode opcode;
    const char *name;
    IrOp op;
    Sign sign;
    bool is_only_cudas;
} rows[] = {
    {LLVMSDiv, TOTAL "sdiv.", IR_DIV, SIGN_SIGNED},
    {LLVMUDiv, TOTAL "udiv.", IR_DIV, SIGN_UNSIGNED},
    {LLVMSRem, TOTAL "srem.", IR_REM, SIGN_SIGNED},
    {LLVMURem, TOTAL "urem.", IR_REM, SIGN_UNSIGNED},
    {LLVMShl, TOTAL "shl.", IR_SHL, SIGN_EITHER, true},
    {LLVMAShr, TOTAL "ashr.", IR_SHR, SIGN_SIGNED, true},
    {LLVMLShr, TOTAL "lshr.", IR_SHR, SIGN_UNSIGNED, true},
    {LLVMFPToSI, TOTAL "fptosi.", IR_CAST, SIGN_SIGNED, true},
    {LLVMFPToUI, TOTAL "fptoui.", IR_CAST, SIGN_UNSIGNED, true},
};

static const struct Row *row_named(const char *name)
{
    for (int i = 0; starts_with(name, TOTAL) && i < COUNT_OF(rows); i++)
        if (starts_with(name, rows[i].name)) return &rows[i];
    return NULL;
}

static LLVMTypeRef lane_type(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

/* Whether the instruction, or the call that stands for it, is defined in LLVM too. */
static bool is_harmless(const struct Row *row, LLVMValueRef instruction)
{
    LLVMValueRef operand = LLVMGetOperand(instruction, row->op != IR_CAST);
    unsigned width = LLVMGetIntTypeWidth(lane_type(instruction));
    if (row->op == IR_CAST) {
        LLVMBool is_rounded;
        double number =
            LLVMIsAConstantFP(operand) ? LLVMConstRealGetDouble(operand, &is_rounded) : NAN;
        return number < ldexp(1, (int)width - 1) &&
               number >= (row->sign == SIGN_SIGNED ? -ldexp(1, (int)width - 1) : 0);
    }
    if (!LLVMIsAConstantInt(operand) || LLVMTypeOf(operand) != lane_type(operand)) return false;
    long long number = LLVMConstIntGetSExtValue(operand);
    if (row->op == IR_SHL || row->op == IR_SHR) return number >= 0 && number < width;
    return number != 0 && (number != -1 || row->sign == SIGN_UNSIGNED);
}

static bool has_plain_width(LLVMValueRef instruction)
{
    unsigned width = LLVMGetIntTypeWidth(lane_type(instruction));
    return width == 8 || width == 16 || width == 32 || width == 64;
}

static void make_call(Bitcode *code, const struct Row *row, LLVMValueRef instruction)
{
    int count = LLVMGetNumOperands(instruction);
    LLVMValueRef args[2] = {LLVMGetOperand(instruction, 0),
                            LLVMGetOperand(instruction, (unsigned)count - 1)};
    const char *name = arena_printf(code->arena, "%s%s.%s", row->name,
                                    llvm_type_name(code->arena, LLVMTypeOf(instruction)),
                                    llvm_type_name(code->arena, LLVMTypeOf(args[0])));
    llvm_replace(instruction, llvm_call_before(code, instruction, name, LLVMTypeOf(instruction),
                                               args, count, true));
}

void total_rewrite(Bitcode *code, LLVMValueRef function)
{
    LlvmValues all = llvm_instructions(code->arena, function);
    LIST_FOR (each, all) {
        const char *callee = llvm_callee_name(*each);

        /* The second argument says whether the count for 0 is poison. */
        if (starts_with(callee, "llvm.ctlz.") || starts_with(callee, "llvm.cttz."))
            LLVMSetOperand(*each, 1, LLVMConstNull(LLVMInt1TypeInContext(code->context)));
        LLVMOpcode opcode = LLVMGetInstructionOpcode(*each);
        for (const struct Row *row = rows; row < rows + COUNT_OF(rows); row++)
            if (row->opcode == opcode && has_plain_width(*each) && !is_harmless(row, *each) &&
                (!row->is_only_cudas || code->input->language == FRONT_CUDA))
                make_call(code, row, *each);
    }
}

bool total_refine(Bitcode *code, LLVMValueRef function)
{
    LlvmValues all = llvm_instructions(code->arena, function);
    bool is_changed = false;
    LIST_FOR (each, all) {
        const struct Row *row = row_named(llvm_callee_name(*each));
        if (!row || !is_harmless(row, *each)) continue;
        LLVMPositionBuilderBefore(code->builder, *each);
        LLVMSetCurrentDebugLocation2(code->builder, LLVMInstructionGetDebugLoc(*each));
        LLVMValueRef first = LLVMGetOperand(*each, 0);
        llvm_replace(*each, row->op == IR_CAST ? LLVMBuildCast(code->builder, row->opcode, first,
                                                               LLVMTypeOf(*each), "")
                                               : LLVMBuildBinOp(code->builder, row->opcode, first,
                                                                LLVMGetOperand(*each, 1), ""));
        is_changed = true;
    }
    return is_changed;
}

/* ---- Calls ---- */

static void lower_operation(Lower *l, const struct Row *row, Call *call)
{
    IrNodes left = import_parts(l, call_operand(call, 0), row->sign), right = {0};
    if (row->op != IR_CAST) right = import_parts(l, call_operand(call, 1), row->sign);
    IrType integer = lower_integer_type(LLVMGetIntTypeWidth(lane_type(call->instruction)) / 8,
                                        row->sign == SIGN_SIGNED);
    for (int i = 0; i < left.count; i++)
        call_returns(
            l, call,
            row->op == IR_CAST ? lower_cast(l, integer, total_conversion(l, integer, left.at[i]))
            : row->op == IR_DIV || row->op == IR_REM ? division(l, row->op, left.at[i], right.at[i])
                                                     : shift(l, row->op, left.at[i], right.at[i]));
}

/* Whether the name is that of the C library's function, for any type, or of LLVM's intrinsic. */
static bool is_math(const char *name, const char *stem)
{
    if (starts_with(name, "llvm.")) name += strlen("llvm.");
    if (!starts_with(name, stem)) return false;
    const char *rest = name + strlen(stem);
    return !*rest || *rest == '.' || !strcmp(rest, "f") || !strcmp(rest, "l");
}

/* lrint and lround saturate as a cast does, and Bessel functions have no negative orders. */
static bool lower_math(Lower *l, Call *call)
{
    static const char *const roundings[] = {"llrint", "lrint", "llround", "lround"};
    for (int i = 0; call->count == 1 && i < COUNT_OF(roundings); i++) {
        if (!is_math(call->name, roundings[i])) continue;
        IrNode *x = call_argument(l, call, 0, SIGN_EITHER);
        IrNode *rounded = ir_math(l->b, ir_math_named(strchr(roundings[i], 'r')), &x);
        call_returns(l, call, total_conversion(l, ir_type(IR_I64), rounded));
        return true;
    }
    if (!(is_math(call->name, "jn") || is_math(call->name, "yn")) || !import_builtin(l, call))
        return false;
    IrNode *value = call->result.at[0];
    IrNode *nan = ir_const(l->b, value->type, ir_float_value(value->type.scalar, NAN));
    call->result.at[0] =
        choice(l, with(l, IR_LT, call_argument(l, call, 0, SIGN_SIGNED), 0), nan, value);
    return true;
}

bool total_call(Lower *l, Call *call)
{
    const struct Row *row = row_named(call->name);
    if (row) lower_operation(l, row, call);
    return row || (l->code->input->language == FRONT_CUDA && lower_math(l, call));
}
