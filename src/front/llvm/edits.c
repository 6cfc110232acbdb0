/* Changes to a function that LLVM's C API has no call for. */
#include "front/llvm/bitcode.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

void llvm_replace(LLVMValueRef instruction, LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(instruction, &length);
    if (length && LLVMIsAInstruction(value) && !*llvm_name(value))
        LLVMSetValueName2(value, name, length);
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

static Map reachable_blocks(Arena *arena, LLVMValueRef function)
{
    Map reached = {0};
    LIST(LLVMBasicBlockRef) pending = {0};
    LIST_PUSH(arena, pending, LLVMGetEntryBasicBlock(function));
    while (pending.count) {
        LLVMBasicBlockRef block = pending.at[--pending.count];
        if (map_get(&reached, block)) continue;
        map_put(arena, &reached, block, block);
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++)
            LIST_PUSH(arena, pending, LLVMGetSuccessor(end, i));
    }
    return reached;
}

/* The C API cannot take an input from a phi, so this makes a new one. */
static void drop_unreachable_inputs(Bitcode *code, LLVMValueRef phi, const Map *reached)
{
    unsigned first_lost = 0, count = LLVMCountIncoming(phi);
    while (first_lost < count && map_get(reached, LLVMGetIncomingBlock(phi, first_lost)))
        first_lost++;
    if (first_lost == count) return;
    const char *name = arena_strdup(code->arena, llvm_name(phi));
    LLVMPositionBuilderBefore(code->builder, phi);
    LLVMValueRef kept = LLVMBuildPhi(code->builder, LLVMTypeOf(phi), "");
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef value = LLVMGetIncomingValue(phi, i);
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        if (map_get(reached, from)) LLVMAddIncoming(kept, &value, &from, 1);
    }
    llvm_replace(phi, kept);
    LLVMSetValueName2(kept, name, strlen(name));
}

void llvm_delete_unreachable(Bitcode *code, LLVMValueRef function)
{
    if (LLVMIsDeclaration(function)) return;
    Map reached = reachable_blocks(code->arena, function);
    LlvmValues instructions = llvm_instructions(code->arena, function);
    LIST_FOR (each, instructions) {
        if (!map_get(&reached, LLVMGetInstructionParent(*each)))
            llvm_replace(*each, LLVMGetFirstUse(*each) ? LLVMGetPoison(LLVMTypeOf(*each)) : NULL);
        else if (LLVMIsAPHINode(*each))
            drop_unreachable_inputs(code, *each, &reached);
    }
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function), next; block; block = next) {
        next = LLVMGetNextBasicBlock(block);
        if (!map_get(&reached, block)) LLVMDeleteBasicBlock(block);
    }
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

void llvm_define_as_call(Bitcode *code, LLVMValueRef function, LLVMValueRef callee)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(callee);
    unsigned count = LLVMCountParams(function);
    LLVMValueRef args[count + 1];
    LLVMGetParams(function, args);
    for (unsigned i = 0; i <= count; i++) { /* such as `byval`; the first are the result's */
        LLVMAttributeRef attributes[LLVMGetAttributeCountAtIndex(callee, i) + 1];
        LLVMGetAttributesAtIndex(callee, i, attributes);
        for (unsigned k = 0; k < LLVMGetAttributeCountAtIndex(callee, i); k++)
            LLVMAddAttributeAtIndex(function, i, attributes[k]);
    }
    LLVMPositionBuilderAtEnd(code->builder,
                             LLVMAppendBasicBlockInContext(code->context, function, ""));
    LLVMSetCurrentDebugLocation2(code->builder, NULL);
    LLVMValueRef result = LLVMBuildCall2(code->builder, type, callee, args, count, "");
    LLVMBuildRet(code->builder,
                 LLVMGetTypeKind(LLVMTypeOf(result)) == LLVMVoidTypeKind ? NULL : result);
}

/* Before LLVM 22 the intrinsic first takes a size, where -1 means the whole. */
void llvm_start_life(Bitcode *code, LLVMValueRef alloca, LLVMValueRef before)
{
    static const char name[] = "llvm.lifetime.start";
    LLVMTypeRef pointer = LLVMTypeOf(alloca);
    LLVMValueRef start = LLVMGetIntrinsicDeclaration(
        code->module, LLVMLookupIntrinsicID(name, strlen(name)), &pointer, 1);
    LLVMValueRef args[] = {LLVMConstAllOnes(LLVMInt64TypeInContext(code->context)), alloca};
    unsigned count = LLVMCountParams(start);
    LLVMPositionBuilderBefore(code->builder, before);
    LLVMBuildCall2(code->builder, LLVMGlobalGetValueType(start), start,
                   args + COUNT_OF(args) - count, count, "");
}
