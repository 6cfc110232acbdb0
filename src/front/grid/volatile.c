/* Accesses to volatile memory, through which CUDA's threads may communicate.
 *
 * A read becomes an atomic, so that it is never optimised away. Code that shares such memory within
 * a warp assumes that the warp runs in lockstep, so a store gets barriers around it. */
#include "front/grid/grid.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#define VOLATILE_READ "troika.volatile."
#define KEEP_IN_STEP "troika.in_step"

static bool is_word(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    unsigned width = kind == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
    return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind || width == 32 || width == 64;
}

static void keep_in_step(Bitcode *code, LLVMValueRef store)
{
    LLVMTypeRef nothing = LLVMVoidTypeInContext(code->context);
    llvm_call_before(code, store, KEEP_IN_STEP, nothing, NULL, 0, false);
    LLVMValueRef after = llvm_call_before(code, LLVMGetNextInstruction(store), KEEP_IN_STEP,
                                          nothing, NULL, 0, false);
    LLVMInstructionSetDebugLoc(after, LLVMInstructionGetDebugLoc(store));
}

static void read_atomically(Bitcode *code, LLVMValueRef load)
{
    LLVMTypeRef type = LLVMTypeOf(load);
    LLVMValueRef address = LLVMGetOperand(load, 0);
    const char *name =
        arena_printf(code->arena, VOLATILE_READ "%s", llvm_type_name(code->arena, type));
    llvm_replace(load, llvm_call_before(code, load, name, type, &address, 1, false));
}

void volatile_rewrite(Bitcode *code, LLVMValueRef function)
{
    LlvmValues all = llvm_instructions(code->arena, function);
    LIST_FOR (each, all) {
        bool is_store = LLVMIsAStoreInst(*each);
        if ((!is_store && !LLVMIsALoadInst(*each)) || !LLVMGetVolatile(*each)) continue;
        LLVMSetVolatile(*each, false);
        if (code->input->language != FRONT_CUDA ||
            LLVMGetOrdering(*each) != LLVMAtomicOrderingNotAtomic ||
            LLVMIsAAllocaInst(llvm_base_of(LLVMGetOperand(*each, is_store))))
            continue;
        if (is_store)
            keep_in_step(code, *each);
        else if (is_word(LLVMTypeOf(*each)))
            read_atomically(code, *each);
    }
}

bool volatile_call(Lower *l, Call *call)
{
    if (!strcmp(call->name, KEEP_IN_STEP)) {
        lower_emit(l, ir_statement(l->b, IR_BARRIER, NULL, ir_i64(l->b, IR_AMONG_ARRIVED)));
        return true;
    }
    if (!starts_with(call->name, VOLATILE_READ)) return false;
    IrVar *old = ir_var_new(l->b, "volatile", IR_VAR_FIXED,
                            import_part_types(l, LLVMTypeOf(call->instruction)).at->type);
    lower_atomic(l, call_argument(l, call, 0, SIGN_EITHER), old, ir_use(l->b, old), false);
    call_returns(l, call, ir_use(l->b, old));
    return true;
}
