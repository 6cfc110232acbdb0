/* Constants, as parts and as bytes. */
#include "front/import/body.h"

#include "front/syntax/token.h"

#include <string.h>

/* Writes a number's bytes. LLVM's builder folds operations on constants, which reaches the bits
 * that the C API has no other way to read. */
static void write_number(Lower *l, LLVMValueRef number, unsigned char *bytes)
{
    Bitcode *code = l->code;
    unsigned bits = (unsigned)LLVMSizeOfTypeInBits(code->layout, LLVMTypeOf(number));
    LLVMTypeRef type = LLVMIntTypeInContext(code->context, bits);
    number = LLVMConstBitCast(number, type);
    for (unsigned first = 0; first < bits; first += 64) {
        LLVMValueRef rest = number;
        if (first)
            rest = LLVMBuildLShr(code->builder, number, LLVMConstInt(type, first, false), "");
        if (bits > 64) rest = LLVMConstTrunc(rest, LLVMInt64TypeInContext(code->context));
        uint64_t word = LLVMConstIntGetZExtValue(rest);
        memcpy(bytes + first / 8, &word, bits - first < 64 ? (bits - first + 7) / 8 : 8);
    }
}

static int count_members(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMStructTypeKind: return (int)LLVMCountStructElementTypes(type);
    case LLVMArrayTypeKind: return (int)LLVMGetArrayLength2(type);
    case LLVMVectorTypeKind: return (int)LLVMGetVectorSize(type);
    default: return -1;
    }
}

/* What stands for the address of code, or of the description of a type; otherwise 0. */
static uint64_t number_of_address(Lower *l, LLVMValueRef constant)
{
    if (LLVMIsABlockAddress(constant))
        return graph_label_number(LLVMValueAsBasicBlock(
            LLVMGetOperand(constant, (unsigned)LLVMGetNumOperands(constant) - 1)));
    if (LLVMIsAFunction(constant)) return import_function_number(l, constant);
    bool is_type = LLVMIsAGlobalVariable(constant) && starts_with(llvm_name(constant), "_ZTI");
    return is_type ? import_function_number(l, constant) : 0;
}

static void write_constant(Lower *l, LLVMValueRef constant, unsigned char *image, int64_t offset,
                           Relocations *relocations)
{
    LLVMTargetDataRef layout = l->code->layout;
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (LLVMIsNull(constant) || LLVMIsUndef(constant)) return;
    for (int i = 0; i < count_members(type); i++) {
        uint64_t within = LLVMGetTypeKind(type) == LLVMStructTypeKind
                              ? LLVMOffsetOfElement(layout, type, (unsigned)i)
                              : (unsigned)i * LLVMABISizeOfType(layout, LLVMGetElementType(type));
        write_constant(l, LLVMGetAggregateElement(constant, (unsigned)i), image,
                       offset + (int64_t)within, relocations);
    }
    if (count_members(type) >= 0) return;
    if (llvm_opcode(constant) == LLVMIntToPtr && LLVMIsAConstantInt(LLVMGetOperand(constant, 0)))
        constant = LLVMGetOperand(constant, 0);
    uint64_t number = number_of_address(l, constant);
    if (number)
        memcpy(image + offset, &number, LLVMABISizeOfType(layout, type));
    else if (LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant))
        write_number(l, constant, image + offset);
    else
        LIST_PUSH(l->arena, *relocations, {offset, constant});
}

unsigned char *constants_image(Lower *l, LLVMValueRef constant, Relocations *relocations)
{
    size_t size_bytes = LLVMABISizeOfType(l->code->layout, LLVMTypeOf(constant));
    unsigned char *image = arena_alloc(l->arena, size_bytes + sizeof(IrValue));
    write_constant(l, constant, image, 0, relocations);
    return image;
}

IrNodes constants_parts(Lower *l, LLVMValueRef constant)
{
    IrNodes parts = {0};
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (LLVMIsAConstantExpr(constant)) return operators_compute(l, constant, SIGN_EITHER);
    if (LLVMIsAGlobalValue(constant)) {
        LIST_PUSH(l->arena, parts, import_global_address(l, constant));
        return parts;
    }
    for (int i = 0; i < count_members(type); i++) {
        IrNodes member = constants_parts(l, LLVMGetAggregateElement(constant, (unsigned)i));
        LIST_FOR (part, member) LIST_PUSH(l->arena, parts, *part);
    }
    if (count_members(type) >= 0) return parts;
    PartTypes types = import_part_types(l, type);
    const unsigned char *image = constants_image(l, constant, &(Relocations){0});
    LIST_FOR (part, types)
        LIST_PUSH(l->arena, parts,
                  ir_const(l->b, part->type,
                           ir_value_from_bytes(part->type.scalar, image + part->offset_bytes)));
    return parts;
}
