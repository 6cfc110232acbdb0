/* Guesses the signs that the source gave its integers.
 *
 * A wrong guess only adds a conversion, since each operation converts its operands to the sign that
 * it needs. But the optimiser sees more through fewer conversions, and it matches a load with a
 * store only if their types are equal. */
#include "front/import/body.h"

#include "front/import/signature.h"
#include "front/syntax/token.h"

static int bits_of(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) type = LLVMGetElementType(type);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? (int)LLVMGetIntTypeWidth(type) : 0;
}

/* clang writes p - i as p + (0 - i), and does not say that the negation cannot overflow. */
static bool negates_index(LLVMValueRef value)
{
    LLVMUseRef use = LLVMGetFirstUse(value);
    return llvm_opcode(value) == LLVMSub && LLVMIsNull(LLVMGetOperand(value, 0)) && use &&
           !LLVMGetNextUse(use) && LLVMIsAGetElementPtrInst(LLVMGetUser(use)) &&
           starts_with(llvm_name(value), "idx.neg");
}

Sign signs_needed_by(LLVMValueRef user)
{
    switch (llvm_opcode(user)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
        if (bits_of(user) < 32) return SIGN_EITHER;
        if (!LLVMIsAInstruction(user)) return SIGN_UNSIGNED;
        return LLVMGetNSW(user) || negates_index(user) ? SIGN_SIGNED : SIGN_UNSIGNED;
    case LLVMSDiv:
    case LLVMSRem:
    case LLVMAShr:
    case LLVMSExt:
    case LLVMSIToFP: return SIGN_SIGNED;
    case LLVMUDiv:
    case LLVMURem:
    case LLVMLShr:
    case LLVMZExt:
    case LLVMUIToFP:
    case LLVMIntToPtr: return SIGN_UNSIGNED;
    case LLVMICmp: {
        LLVMIntPredicate test = LLVMGetICmpPredicate(user);
        return test >= LLVMIntSGT ? SIGN_SIGNED : test >= LLVMIntUGT ? SIGN_UNSIGNED : SIGN_EITHER;
    }
    default: return SIGN_EITHER;
    }
}

static Sign either(Lower *l, LLVMValueRef a, LLVMValueRef b)
{
    Sign sign = signs_of_value(l, a);
    return sign ? sign : signs_of_value(l, b);
}

static Sign sign_of_result(Lower *l, LLVMValueRef value)
{
    switch (llvm_opcode(value)) {
    case LLVMFPToSI: return SIGN_SIGNED;
    case LLVMFPToUI:
    case LLVMPtrToInt: return SIGN_UNSIGNED;
    case LLVMSExt:
    case LLVMZExt:
    case LLVMICmp: return SIGN_EITHER;
    case LLVMShl:
    case LLVMFreeze: return signs_of_value(l, LLVMGetOperand(value, 0));
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor: return either(l, LLVMGetOperand(value, 0), LLVMGetOperand(value, 1));
    case LLVMSelect: return either(l, LLVMGetOperand(value, 1), LLVMGetOperand(value, 2));
    case LLVMPHI:
        return either(l, LLVMGetIncomingValue(value, 0),
                      LLVMGetIncomingValue(value, LLVMCountIncoming(value) - 1));
    case LLVMLoad: return signs_in_memory(l, LLVMGetOperand(value, 0), SIGN_EITHER);
    default: return signs_needed_by(value);
    }
}

static Sign sign_of_type(IrType type)
{
    return !ir_is_integer(type) ? SIGN_EITHER : ir_is_signed(type) ? SIGN_SIGNED : SIGN_UNSIGNED;
}

Sign signs_of_value(Lower *l, LLVMValueRef value)
{
    Slot *slot = slot_of(l, value);
    if (!slot || !bits_of(value)) return SIGN_EITHER;
    if (slot->parts.count) return sign_of_type(slot->parts.at[0]->type);
    if (phis_leader(slot)->vars.count) return sign_of_type(phis_leader(slot)->vars.at[0]->type);
    if (slot->has_sign) return slot->sign;
    slot->has_sign = true; /* which ends a cycle of phis */
    slot->sign = variables_name_of(l->code, value).sign;
    if (!slot->sign) slot->sign = sign_of_result(l, value);
    return slot->sign;
}

Sign signs_of_variable(Lower *l, LLVMValueRef value)
{
    bool is_alloca = LLVMIsAAllocaInst(value);
    Sign sign = is_alloca ? variables_name_of(l->code, value).sign : signs_of_value(l, value);
    FOR_USES (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (sign) break;
        if (is_alloca && LLVMIsALoadInst(user) && LLVMGetFirstUse(user))
            user = LLVMGetUser(LLVMGetFirstUse(user));
        sign = signs_needed_by(user);
    }
    return sign;
}

/* Addresses are alike if they lead to one member of a kind of struct, or into one array. */
static const char *kind_of_memory(Lower *l, LLVMValueRef pointer, Sign *declared)
{
    for (; llvm_opcode(pointer) == LLVMGetElementPtr; pointer = LLVMGetOperand(pointer, 0)) {
        LLVMTypeRef type = LLVMGetGEPSourceElementType(pointer);
        if (LLVMGetTypeKind(type) == LLVMStructTypeKind && LLVMGetNumOperands(pointer) > 2)
            return arena_printf(l->arena, "%p.%p", (void *)type,
                                (void *)LLVMGetOperand(pointer, 2));
    }
    *declared = LLVMIsAGlobalVariable(pointer) ? debug_sign(debug_variable(l, pointer).type)
                                               : variables_name_of(l->code, pointer).sign;
    if (*declared) return "";
    if (!LLVMIsALoadInst(pointer)) return arena_printf(l->arena, "%p", (void *)pointer);
    return arena_printf(l->arena, "*%s", kind_of_memory(l, LLVMGetOperand(pointer, 0), declared));
}

Sign signs_in_memory(Lower *l, LLVMValueRef pointer, Sign proposed)
{
    const Slot *variable = slot_of(l, pointer);
    if (variable && variable->vars.count && variable->variable_type)
        return sign_of_type(variable->vars.at[0]->type);
    Sign declared = SIGN_EITHER;
    const char *kind = kind_of_memory(l, pointer, &declared);
    if (declared) return declared;
    void **known = ir_name_slot(&l->body->signs, kind);
    if (!*known && proposed) *known = arena_copy(l->arena, &proposed, sizeof proposed);
    return *known ? *(Sign *)*known : SIGN_EITHER;
}
