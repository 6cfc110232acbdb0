/* Moves the addresses of a local variable's members to where they are used.
 *
 * sroa computes some of them next to the `alloca`, at the start of the function. The importer
 * declares an array before all its uses, so one that belongs inside a parallel loop would then be
 * shared by all iterations. */
#include "front/llvm/bitcode.h"

static void copy_before(Bitcode *code, LLVMValueRef address, LLVMValueRef user, unsigned operand)
{
    LLVMValueRef copy = LLVMInstructionClone(address), at = user;
    if (LLVMIsAPHINode(user)) at = LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, operand));
    LLVMPositionBuilderBefore(code->builder, at);
    LLVMInsertIntoBuilderWithName(code->builder, copy, llvm_name(address));
    LLVMSetOperand(user, operand, copy);

    /* A phi must have one value for all the edges from one block. */
    for (unsigned i = 0; at != user && i < LLVMCountIncoming(user); i++)
        if (LLVMGetIncomingBlock(user, i) == LLVMGetInstructionParent(at))
            LLVMSetOperand(user, i, copy);
}

/* Whether the variable has a life that is marked, and that has not begun yet. */
static bool is_unborn(LLVMValueRef base, const Map *born)
{
    if (!LLVMIsAAllocaInst(base) || map_get(born, base)) return false;
    FOR_USES (use, base)
        if (llvm_lifetime_of(LLVMGetUser(use), NULL)) return true;
    return false;
}

void local_addresses_sink(Bitcode *code, LLVMValueRef function)
{
    LlvmValues early = {0};
    Map born = {0};
    for (LLVMValueRef each = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)); each;
         each = LLVMGetNextInstruction(each)) {
        LLVMValueRef variable = llvm_lifetime_of(each, NULL);
        if (variable) map_put(code->arena, &born, variable, variable);
        if (LLVMIsAGetElementPtrInst(each) && is_unborn(llvm_base_of(each), &born))
            LIST_PUSH(code->arena, early, each);
    }

    /* Backwards, since one address may be computed from another. */
    while (early.count) {
        LLVMValueRef address = early.at[--early.count];
        while (LLVMGetFirstUse(address)) {
            LLVMValueRef user = LLVMGetUser(LLVMGetFirstUse(address));
            for (unsigned i = 0; (int)i < LLVMGetNumOperands(user); i++)
                if (LLVMGetOperand(user, i) == address) copy_before(code, address, user, i);
        }
        LLVMInstructionEraseFromParent(address);
    }
}
