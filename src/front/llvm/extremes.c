/* Makes std::min and std::max of two numbers work on values.
 *
 * They return a reference, so once inlined they would choose between two addresses and load from
 * that, which no analysis of loop bounds or of accesses can follow. */
#include "front/llvm/bitcode.h"

#include "front/syntax/token.h"

#include <string.h>

/* The letter that the name has for the type of the numbers, or 0 for any other function. */
static char type_letter(const char *name)
{
    if (!starts_with(name, "_ZSt3minI") && !starts_with(name, "_ZSt3maxI")) return 0;
    const char *letter = name + strlen("_ZSt3minI");
    return *letter && strchr("ahstijlmxyfde", *letter) && !strcmp(letter + 1, "ERKT_S2_S2_")
               ? *letter
               : 0;
}

/* A temporary that is made after the call cannot be one of its arguments. */
static bool may_change_arguments(LLVMValueRef instruction, LLVMValueRef call)
{
    if (LLVMIsAStoreInst(instruction)) {
        LLVMValueRef target = LLVMGetOperand(instruction, 1);
        for (LLVMValueRef before = instruction; before != call;
             before = LLVMGetPreviousInstruction(before)) {
            bool starts;
            if (llvm_lifetime_of(before, &starts) == target && starts) return false;
        }
        return true;
    }
    bool starts;
    if (LLVMIsACallInst(instruction))
        return !llvm_lifetime_of(instruction, &starts) && !llvm_call_is_pure(instruction);
    return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
}

/* The only use of the reference, if that is a load which sees what the call saw. */
static LLVMValueRef load_of_result(LLVMValueRef call)
{
    LLVMUseRef use = LLVMGetFirstUse(call);
    if (!use || LLVMGetNextUse(use) || !LLVMIsALoadInst(LLVMGetUser(use))) return NULL;
    LLVMValueRef next = LLVMGetNextInstruction(call);
    while (next && next != LLVMGetUser(use) && !may_change_arguments(next, call))
        next = LLVMGetNextInstruction(next);
    return next == LLVMGetUser(use) ? next : NULL;
}

static void take_by_value(Bitcode *code, LLVMValueRef call, LLVMValueRef load, char letter)
{
    LLVMTypeRef type = LLVMTypeOf(load);
    bool is_float = strchr("fde", letter);
    if (is_float == (LLVMGetTypeKind(type) == LLVMIntegerTypeKind)) return;
    LLVMPositionBuilderBefore(code->builder, call);
    LLVMValueRef a = LLVMBuildLoad2(code->builder, type, LLVMGetOperand(call, 0), "");
    LLVMValueRef b = LLVMBuildLoad2(code->builder, type, LLVMGetOperand(call, 1), "");
    bool is_min = starts_with(llvm_callee_name(call), "_ZSt3min");
    const char *name =
        is_float ? arena_printf(code->arena, "%s%c", is_min ? BITCODE_MIN : BITCODE_MAX, letter)
                 : arena_printf(code->arena, "llvm.%c%s.i%u", strchr("asilx", letter) ? 's' : 'u',
                                is_min ? "min" : "max", LLVMGetIntTypeWidth(type));
    llvm_replace(load, llvm_call_before(code, call, name, type, (LLVMValueRef[]){b, a}, 2, true));
    LLVMInstructionEraseFromParent(call);
}

/* Going backwards, the outer of two nested calls comes first, and leaves a load of the inner. */
void extremes_take_by_value(Bitcode *code, LLVMValueRef function)
{
    LlvmValues instructions = llvm_instructions(code->arena, function);
    for (int i = instructions.count - 1; i >= 0; i--) {
        LLVMValueRef call = instructions.at[i];
        char letter = type_letter(llvm_callee_name(call));
        LLVMValueRef load = letter ? load_of_result(call) : NULL;
        if (load) take_by_value(code, call, load, letter);
    }
}
