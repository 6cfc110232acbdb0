/* The generic address space. All of the IR's pointers are generic, so a cast between spaces does
 * nothing, and no pointer can be asked at run time which space it is in. The functions that ask are
 * answered here, from where the pointer was made. */
#include "front/opencl/dialect.h"

#include <string.h>

enum { LOCAL_FENCE = 1, GLOBAL_FENCE = 2 }; /* as in the prelude */

bool opencl_bypass_casts(Bitcode *code, LLVMValueRef function)
{
    bool has_changed = false;
    LlvmValues all = llvm_instructions(code->arena, function);
    LIST_FOR (access, all) {
        if (!LLVMIsALoadInst(*access) && !LLVMIsAStoreInst(*access)) continue;
        unsigned index = LLVMIsAStoreInst(*access) != NULL;
        LLVMValueRef pointer = LLVMGetOperand(*access, index);
        if (llvm_opcode(pointer) != LLVMAddrSpaceCast) continue;
        LLVMSetOperand(*access, index, LLVMGetOperand(pointer, 0));
        has_changed = true;
    }
    return has_changed;
}

/* ---- Which spaces a pointer may be in, as a set of bits ---- */

#define UNKNOWN (~0U)

static unsigned spaces_of(Arena *arena, Map *seen, LLVMValueRef pointer);

static unsigned spaces_stored_in(Arena *arena, Map *seen, LLVMValueRef variable)
{
    if (!LLVMIsAAllocaInst(variable)) return UNKNOWN;
    unsigned spaces = 0;
    FOR_USES (use, variable) {
        LLVMValueRef user = LLVMGetUser(use);
        bool starts;
        if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != variable)
            spaces |= spaces_of(arena, seen, LLVMGetOperand(user, 0));
        else if (!LLVMIsALoadInst(user) && !llvm_lifetime_of(user, &starts) &&
                 strcmp(llvm_callee_name(user), BITCODE_KEEP) != 0)
            return UNKNOWN;
    }
    return spaces;
}

static unsigned spaces_of(Arena *arena, Map *seen, LLVMValueRef pointer)
{
    if (LLVMIsNull(pointer) || map_get(seen, pointer) ||
        starts_with(llvm_callee_name(pointer), BITCODE_UNDEFINED))
        return 0;
    if (opencl_space_of(pointer) != SPACE_GENERIC) return 1U << opencl_space_of(pointer);
    map_put(arena, seen, pointer, pointer);
    unsigned spaces = 0;
    switch (llvm_opcode(pointer)) {
    case LLVMAddrSpaceCast:
    case LLVMGetElementPtr: return spaces_of(arena, seen, LLVMGetOperand(pointer, 0));
    case LLVMLoad: return spaces_stored_in(arena, seen, LLVMGetOperand(pointer, 0));
    case LLVMSelect:
    case LLVMPHI:
        for (int i = llvm_opcode(pointer) == LLVMSelect; i < LLVMGetNumOperands(pointer); i++)
            spaces |= spaces_of(arena, seen, LLVMGetOperand(pointer, (unsigned)i));
        return spaces;
    default: return UNKNOWN;
    }
}

bool opencl_space_call(Lower *l, Call *call)
{
    static const char *const casts[] = {[SPACE_PRIVATE] = "__to_private",
                                        [SPACE_GLOBAL] = "__to_global",
                                        [SPACE_LOCAL] = "__to_local"};
    bool asks_fence = starts_with(call->name, "_Z9get_fence"), is_cast = false;
    for (int i = 0; i < COUNT_OF(casts); i++) is_cast |= casts[i] && !strcmp(call->name, casts[i]);
    if (!asks_fence && !is_cast) return false;

    unsigned wanted = 1U << (is_cast ? opencl_space_of(call->instruction) : SPACE_LOCAL);
    unsigned spaces = spaces_of(l->arena, &(Map){0}, call_operand(call, 0));
    if (spaces & wanted && spaces & ~wanted)
        lower_fail(l, l->b->place,
                   "troika must know at build time which address space this pointer is in; give it "
                   "a named space, or ask where it has only one");
    bool is_in_it = spaces & wanted;
    call_returns(l, call,
                 asks_fence
                     ? ir_number(l->b, ir_type(IR_U32), is_in_it ? LOCAL_FENCE : GLOBAL_FENCE)
                 : is_in_it ? call_argument(l, call, 0, SIGN_EITHER)
                            : ir_number(l->b, ir_type(IR_PTR), 0));
    return true;
}
