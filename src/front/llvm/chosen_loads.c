/* before: load (c ? &x : &y)      after: c ? load &x : load &y
 *
 * It is safe when nothing writes between the choice and the load, and when the load always follows
 * the choice, so that no new load can fault. */
#include "front/llvm/bitcode.h"

#include <llvm-c/DebugInfo.h>

static bool may_write(LLVMValueRef instruction)
{
    if (LLVMIsACallInst(instruction))
        return !llvm_is_remark(instruction) && !llvm_call_is_pure(instruction) &&
               !llvm_lifetime_of(instruction, NULL);
    return LLVMIsAStoreInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
           LLVMIsAAtomicCmpXchgInst(instruction) || LLVMIsAFenceInst(instruction);
}

/* The instruction that always runs just before this one, or NULL. */
static LLVMValueRef sole_predecessor(LLVMValueRef instruction)
{
    LLVMValueRef previous = LLVMGetPreviousInstruction(instruction);
    if (previous) return previous;
    LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(LLVMGetInstructionParent(instruction)));
    return use && !LLVMGetNextUse(use) ? LLVMIsAInstruction(LLVMGetUser(use)) : NULL;
}

static bool follows_unchanged(LLVMValueRef load, LLVMValueRef choice)
{
    enum { FURTHEST = 200 };
    LLVMValueRef at = load;
    for (int i = 0; i < FURTHEST && at && at != choice && !may_write(at); i++)
        at = sole_predecessor(at);
    return at == choice;
}

static bool can_split(LLVMValueRef choice)
{
    bool is_phi = LLVMIsAPHINode(choice), leads_to_local = false, always_loads = false;
    for (int i = !is_phi; i < LLVMGetNumOperands(choice); i++) {
        LLVMValueRef base = llvm_base_of(LLVMGetOperand(choice, (unsigned)i));
        leads_to_local |= LLVMIsAAllocaInst(base) || LLVMIsAGlobalVariable(base) ||
                          LLVMIsASelectInst(base) || (LLVMIsAPHINode(base) && base != choice);
        if (!is_phi && !LLVMIsAAllocaInst(LLVMGetOperand(choice, (unsigned)i))) return false;
        if (is_phi && LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(
                          LLVMGetIncomingBlock(choice, (unsigned)i))) > 1)
            return false;
    }
    FOR_USES (use, choice) {
        LLVMValueRef load = LLVMGetUser(use);
        if (!LLVMIsALoadInst(load) || LLVMGetVolatile(load) || LLVMGetOrdering(load) ||
            LLVMTypeOf(load) != LLVMTypeOf(LLVMGetUser(LLVMGetFirstUse(choice))) ||
            !follows_unchanged(load, choice))
            return false;
        always_loads |= LLVMGetInstructionParent(load) == LLVMGetInstructionParent(choice);
    }
    return leads_to_local && always_loads;
}

static LLVMValueRef load_before(Bitcode *code, LLVMValueRef at, LLVMValueRef model,
                                LLVMValueRef address)
{
    LLVMPositionBuilderBefore(code->builder, at);
    LLVMSetCurrentDebugLocation2(code->builder, LLVMInstructionGetDebugLoc(model));
    LLVMValueRef load = LLVMBuildLoad2(code->builder, LLVMTypeOf(model), address, "");
    LLVMSetAlignment(load, LLVMGetAlignment(model));
    return load;
}

static void split(Bitcode *code, LLVMValueRef choice)
{
    LlvmValues loads = llvm_users(code->arena, choice);
    LLVMValueRef model = loads.at[0], chosen;
    if (LLVMIsAPHINode(choice)) {
        LLVMPositionBuilderBefore(code->builder, choice);
        chosen = LLVMBuildPhi(code->builder, LLVMTypeOf(model), "chosen");
        for (unsigned i = 0; i < LLVMCountIncoming(choice); i++) {
            LLVMBasicBlockRef from = LLVMGetIncomingBlock(choice, i);
            LLVMValueRef load = load_before(code, LLVMGetBasicBlockTerminator(from), model,
                                            LLVMGetIncomingValue(choice, i));
            LLVMAddIncoming(chosen, &load, &from, 1);
        }
    } else {
        LLVMValueRef then = load_before(code, choice, model, LLVMGetOperand(choice, 1));
        LLVMValueRef otherwise = load_before(code, choice, model, LLVMGetOperand(choice, 2));
        chosen =
            LLVMBuildSelect(code->builder, LLVMGetOperand(choice, 0), then, otherwise, "chosen");
    }
    LIST_FOR (load, loads) {
        LLVMReplaceAllUsesWith(*load, chosen);
        LLVMInstructionEraseFromParent(*load);
    }
    LLVMInstructionEraseFromParent(choice);
}

bool chosen_loads_split(Bitcode *code, LLVMValueRef function)
{
    LlvmValues all = llvm_instructions(code->arena, function), choices = {0};
    LIST_FOR (each, all)
        if ((LLVMIsAPHINode(*each) || LLVMIsASelectInst(*each)) &&
            LLVMGetTypeKind(LLVMTypeOf(*each)) == LLVMPointerTypeKind)
            LIST_PUSH(code->arena, choices, *each);

    /* Backwards, since splitting a choice gives loads to the earlier ones that it chooses from. */
    bool changed = false;
    for (int i = choices.count - 1; i >= 0; i--) {
        if (!can_split(choices.at[i])) continue;
        split(code, choices.at[i]);
        changed = true;
    }
    return changed;
}
