/* clang compiles a `break`, `continue`, `goto` or `return` that leaves a scope as a jump to the
 * scope's end, where a switch sends it on:
 *
 *         store 2, cleanup.dest.slot; br end
 *     end: lifetime.end(x); switch (load cleanup.dest.slot) { 0: next; 2: after_loop }
 *
 * That hides the shape of loops. Where no destructor runs, the jump can go straight to its
 * target. */
#include "front/llvm/bitcode.h"

#include "front/syntax/token.h"

static LLVMBasicBlockRef switch_target(LLVMValueRef choice, LLVMValueRef number)
{
    for (unsigned i = 1; i < LLVMGetNumSuccessors(choice); i++)
        if (llvm_case_value(choice, i) == number) return LLVMGetSuccessor(choice, i);
    return LLVMGetSuccessor(choice, 0);
}

static bool reads(LLVMValueRef instruction, LLVMValueRef slot)
{
    return LLVMIsALoadInst(instruction) && LLVMGetOperand(instruction, 0) == slot;
}

/* Follows blocks that only end lives, up to the next switch on the slot. Returns that switch, or
 * NULL if something else comes first. */
static LLVMValueRef next_switch(Arena *arena, LLVMBasicBlockRef block, LLVMValueRef slot,
                                LlvmValues *ends)
{
    enum { MOST_BLOCKS = 64 }; /* an empty loop never ends the chain */
    LLVMValueRef at = LLVMGetFirstInstruction(block);
    for (int blocks = 0; blocks < MOST_BLOCKS;) {
        bool starts;
        if (LLVMIsASwitchInst(at)) return reads(LLVMGetOperand(at, 0), slot) ? at : NULL;
        if (LLVMIsABranchInst(at) && LLVMGetNumSuccessors(at) == 1) {
            at = LLVMGetFirstInstruction(LLVMGetSuccessor(at, 0));
            blocks++;
            continue;
        }
        if (llvm_lifetime_of(at, &starts) && !starts)
            LIST_PUSH(arena, *ends, at);
        else if (!reads(at, slot) && !llvm_is_remark(at))
            return NULL;
        at = LLVMGetNextInstruction(at);
    }
    return NULL;
}

static void bypass(Bitcode *code, LLVMValueRef store, LLVMValueRef slot)
{
    LLVMValueRef jump = LLVMGetNextInstruction(store), number = LLVMGetOperand(store, 0);
    if (!LLVMIsABranchInst(jump) || LLVMGetNumSuccessors(jump) != 1 || !LLVMIsAConstantInt(number))
        return;
    for (;;) {
        LlvmValues ends = {0};
        LLVMValueRef choice = next_switch(code->arena, LLVMGetSuccessor(jump, 0), slot, &ends);
        if (!choice) return;
        LLVMPositionBuilderBefore(code->builder, jump);
        LLVMSetCurrentDebugLocation2(code->builder, NULL);
        LIST_FOR (end, ends) LLVMInsertIntoBuilder(code->builder, LLVMInstructionClone(*end));
        LLVMSetSuccessor(jump, 0, switch_target(choice, number));
    }
}

/* clang puts the block that ends a `for`'s variables before the loop's body. The inliner merges the
 * code after the loop into that block, which would then seem to be written inside the loop. */
static void move_loop_ends(LLVMValueRef function)
{
    for (LLVMBasicBlockRef block = LLVMGetLastBasicBlock(function), earlier; block;
         block = earlier) {
        earlier = LLVMGetPreviousBasicBlock(block);
        LLVMValueRef jump = LLVMGetBasicBlockTerminator(block);
        if (starts_with(LLVMGetBasicBlockName(block), "for.cond.cleanup") &&
            LLVMGetNumSuccessors(jump))
            LLVMMoveBasicBlockBefore(block, LLVMGetSuccessor(jump, 0));
    }
}

void cleanups_bypass(Bitcode *code, LLVMValueRef function)
{
    move_loop_ends(function);
    LLVMValueRef slot = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    while (LLVMIsAAllocaInst(slot) && !starts_with(llvm_name(slot), "cleanup.dest.slot"))
        slot = LLVMGetNextInstruction(slot);
    if (!LLVMIsAAllocaInst(slot)) return;
    FOR_USES (use, slot)
        if (LLVMIsAStoreInst(LLVMGetUser(use))) bypass(code, LLVMGetUser(use), slot);
}
