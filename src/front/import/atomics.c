/* LLVM's atomic instructions, each as one IR_ATOMIC. Any order but the relaxed one makes it a
 * full fence. */
#include "front/import/import.h"

#include "ir/math.h"

static IrNode *operand(Lower *l, LLVMValueRef instruction, unsigned index, Sign sign)
{
    LLVMValueRef value = LLVMGetOperand(instruction, index);
    return lower_pin(l, "operand", import_scalar(l, value, sign));
}

static bool is_ordered(LLVMValueRef instruction)
{
    if (!LLVMIsAAtomicCmpXchgInst(instruction))
        return LLVMGetOrdering(instruction) > LLVMAtomicOrderingMonotonic;
    return LLVMGetCmpXchgSuccessOrdering(instruction) > LLVMAtomicOrderingMonotonic ||
           LLVMGetCmpXchgFailureOrdering(instruction) > LLVMAtomicOrderingMonotonic;
}

static IrNode *address(Lower *l, LLVMValueRef instruction, unsigned index)
{
    return import_scalar(l, LLVMGetOperand(instruction, index), SIGN_EITHER);
}

static IrType scalar_of(Lower *l, LLVMTypeRef type)
{
    PartTypes parts = import_part_types(l, type);
    if (parts.count != 1)
        lower_fail(l, l->b->place,
                   "a device has no atomic access to more than 8 bytes; use a lock");
    return parts.at[0].type;
}

static Sign sign_for(LLVMAtomicRMWBinOp op)
{
    switch (op) {
    case LLVMAtomicRMWBinOpMin:
    case LLVMAtomicRMWBinOpMax: return SIGN_SIGNED;
    default: return SIGN_UNSIGNED; /* since atomic sums wrap */
    }
}

static IrNode *updated(Lower *l, LLVMAtomicRMWBinOp op, IrNode *old, IrNode *x)
{
    IrBuilder *b = l->b;
    switch (op) {
    case LLVMAtomicRMWBinOpXchg: return x;
    case LLVMAtomicRMWBinOpAdd:
    case LLVMAtomicRMWBinOpFAdd: return ir_binary(b, IR_ADD, old, x);
    case LLVMAtomicRMWBinOpSub:
    case LLVMAtomicRMWBinOpFSub: return ir_binary(b, IR_SUB, old, x);
    case LLVMAtomicRMWBinOpAnd: return ir_binary(b, IR_AND, old, x);
    case LLVMAtomicRMWBinOpNand: return ir_unary(b, IR_NOT, ir_binary(b, IR_AND, old, x));
    case LLVMAtomicRMWBinOpOr: return ir_binary(b, IR_OR, old, x);
    case LLVMAtomicRMWBinOpXor: return ir_binary(b, IR_XOR, old, x);
    case LLVMAtomicRMWBinOpMin:
    case LLVMAtomicRMWBinOpUMin: return ir_binary(b, IR_MIN, old, x);
    case LLVMAtomicRMWBinOpMax:
    case LLVMAtomicRMWBinOpUMax: return ir_binary(b, IR_MAX, old, x);
    case LLVMAtomicRMWBinOpFMin: return ir_math(b, ir_math_named("fmin"), (IrNode *[]){old, x});
    case LLVMAtomicRMWBinOpFMax: return ir_math(b, ir_math_named("fmax"), (IrNode *[]){old, x});
    default:
        lower_fail(l, b->place,
                   "this atomic operation is not available on the device; use a compare-and-swap");
    }
}

static IrVar *old_value(Lower *l, IrType type)
{
    return ir_var_new(l->b, "old", IR_VAR_FIXED, type);
}

static IrVar *read_modify_write(Lower *l, LLVMValueRef instruction)
{
    LLVMAtomicRMWBinOp op = LLVMGetAtomicRMWBinOp(instruction);
    scalar_of(l, LLVMTypeOf(instruction));
    IrNode *x = operand(l, instruction, 1, sign_for(op));
    IrVar *old = old_value(l, x->type);
    lower_atomic(l, address(l, instruction, 0), old, updated(l, op, ir_use(l->b, old), x),
                 is_ordered(instruction));
    return old;
}

static IrNodes compare_exchange(Lower *l, LLVMValueRef instruction)
{
    scalar_of(l, LLVMTypeOf(LLVMGetOperand(instruction, 1)));
    IrNode *expected = operand(l, instruction, 1, SIGN_UNSIGNED);
    IrNode *desired = operand(l, instruction, 2, SIGN_UNSIGNED);
    IrVar *old = old_value(l, expected->type);
    IrNode *is_equal = ir_binary(l->b, IR_EQ, ir_use(l->b, old), expected);
    lower_atomic(l, address(l, instruction, 0), old,
                 ir_select(l->b, ir_clone(l->b, is_equal), desired, ir_use(l->b, old)),
                 is_ordered(instruction));
    IrNodes result = {0};
    LIST_PUSH(l->arena, result, ir_use(l->b, old));
    LIST_PUSH(l->arena, result, is_equal);
    return result;
}

/* The IR has no fence but an atomic, so this reads a word that the whole process shares. */
static void fence(Lower *l)
{
    static const char name[] = "__troika_fence";
    IrVar *word = map_get(&l->symbols, name), *old = old_value(l, ir_type(IR_U32));
    if (!word) {
        map_put(l->arena, &l->symbols, name, word = ir_global_new(l->b, name));
        LIST_PUSH(l->arena, l->statics, {name, "fence", "u32", sizeof(uint32_t)});
    }
    lower_atomic(l, ir_use(l->b, word), old, ir_use(l->b, old), true);
}

IrNodes import_atomic(Lower *l, LLVMValueRef instruction)
{
    IrNodes result = {0};
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAtomicCmpXchg: return compare_exchange(l, instruction);
    case LLVMAtomicRMW:
        LIST_PUSH(l->arena, result, ir_use(l->b, read_modify_write(l, instruction)));
        break;
    case LLVMLoad: {
        IrVar *old = old_value(l, scalar_of(l, LLVMTypeOf(instruction)));
        lower_atomic(l, address(l, instruction, 0), old, ir_use(l->b, old),
                     is_ordered(instruction));
        LIST_PUSH(l->arena, result, ir_use(l->b, old));
        break;
    }
    case LLVMStore: {
        scalar_of(l, LLVMTypeOf(LLVMGetOperand(instruction, 0)));
        IrNode *x = operand(l, instruction, 0, SIGN_EITHER);
        lower_atomic(l, address(l, instruction, 1), old_value(l, x->type), x,
                     is_ordered(instruction));
        break;
    }
    default:
        if (!LLVMIsAtomicSingleThread(instruction)) fence(l);
    }
    return result;
}
