/* Changes to a function that LLVM's C API has no call for. */
#include "front/llvm/bitcode.h"

#include <llvm-c/DebugInfo.h>

void llvm_replace(LLVMValueRef instruction, LLVMValueRef value)
{
    if (LLVMGetFirstUse(instruction)) LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
}

LLVMBasicBlockRef llvm_split_block(Bitcode *code, LLVMValueRef first)
{
    LLVMBasicBlockRef head = LLVMGetInstructionParent(first);
    LLVMBasicBlockRef tail =
        LLVMAppendBasicBlockInContext(code->context, llvm_function_of(first), "");
    LLVMMoveBasicBlockAfter(tail, head);
    LLVMPositionBuilderAtEnd(code->builder, tail);
    LLVMSetCurrentDebugLocation2(code->builder, NULL);

    /* Replacing a block redirects the branches to it, and the phis of its successors. The tail has
     * no successors yet, so the second replacement restores only the branches. */
    LLVMValueRef placeholder = LLVMBuildUnreachable(code->builder);
    LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(head), LLVMBasicBlockAsValue(tail));
    LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(tail), LLVMBasicBlockAsValue(head));
    LLVMInstructionEraseFromParent(placeholder);

    for (LLVMValueRef moved = first, next; moved; moved = next) {
        next = LLVMGetNextInstruction(moved);
        const char *name = arena_strdup(code->arena, llvm_name(moved));
        LLVMInstructionRemoveFromParent(moved);
        LLVMInsertIntoBuilderWithName(code->builder, moved, name);
    }
    LLVMPositionBuilderAtEnd(code->builder, head);
    LLVMSetCurrentDebugLocation2(code->builder, LLVMInstructionGetDebugLoc(first));
    return tail;
}

LLVMValueRef llvm_build_call(Bitcode *code, const char *name, LLVMTypeRef result,
                             LLVMValueRef *args, int count)
{
    LLVMTypeRef *types = NEW_ARRAY(code->arena, LLVMTypeRef, count);
    for (int i = 0; i < count; i++) types[i] = LLVMTypeOf(args[i]);
    LLVMTypeRef type = LLVMFunctionType(result, types, (unsigned)count, false);
    LLVMValueRef function = LLVMGetNamedFunction(code->module, name);
    if (!function) function = LLVMAddFunction(code->module, name, type);
    return LLVMBuildCall2(code->builder, type, function, args, (unsigned)count, "");
}

const char *llvm_type_name(Arena *arena, LLVMTypeRef type)
{
    char *printed = LLVMPrintTypeToString(type);
    const char *name = arena_strdup(arena, printed);
    LLVMDisposeMessage(printed);
    return name;
}
