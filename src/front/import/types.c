/* LLVM's types as lists of the IR's scalars. */
#include "front/import/import.h"

#include <float.h>

/* Longer arrays are values only if a program passes or returns them in a struct. */
enum { MOST_PARTS = 1 << 16 };

static _Noreturn void refuse(Lower *l, LLVMTypeRef type)
{
    char *printed = LLVMPrintTypeToString(type);
    const char *name =
        LLVMGetTypeKind(type) == LLVMFP128TypeKind ? "__float128" : arena_strdup(l->arena, printed);
    LLVMDisposeMessage(printed);
    lower_fail(l, l->b->place,
               "device code cannot use a value of type '%s'; use a standard integer or floating "
               "type, or arrays and structs of those",
               name);
}

static IrScalar scalar_of(Lower *l, LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMHalfTypeKind: return IR_F16;
    case LLVMBFloatTypeKind: return IR_BF16;
    case LLVMFloatTypeKind: return IR_F32;
    case LLVMDoubleTypeKind: return IR_F64;
    case LLVMX86_FP80TypeKind: return IR_LONG_DOUBLE;
    case LLVMFP128TypeKind:
        if (LDBL_MANT_DIG == 113) return IR_LONG_DOUBLE;
        refuse(l, type);
    case LLVMPointerTypeKind:
    case LLVMTargetExtTypeKind: return IR_PTR;
    default: refuse(l, type);
    }
}

static void add_integer(Lower *l, PartTypes *parts, int bits, int64_t offset)
{
    IrType type =
        bits == 1 ? ir_type(IR_BOOL)
                  : lower_integer_type(bits > 64 ? 8 : (bits + 7) / 8, bits == 32 || bits == 64);
    for (; bits > 0; bits -= 64, offset += 8)
        LIST_PUSH(l->arena, *parts, {type, bits > 64 ? 64 : bits, offset});
}

static void add_parts(Lower *l, PartTypes *parts, LLVMTypeRef type, int64_t offset)
{
    LLVMTargetDataRef layout = l->code->layout;
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (parts->count > MOST_PARTS) refuse(l, type);
    if (kind == LLVMIntegerTypeKind) {
        add_integer(l, parts, (int)LLVMGetIntTypeWidth(type), offset);
    } else if (kind == LLVMStructTypeKind) {
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            add_parts(l, parts, LLVMStructGetTypeAtIndex(type, i),
                      offset + (int64_t)LLVMOffsetOfElement(layout, type, i));
    } else if (kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind) {
        LLVMTypeRef element = LLVMGetElementType(type);
        uint64_t count =
            kind == LLVMArrayTypeKind ? LLVMGetArrayLength2(type) : LLVMGetVectorSize(type);
        for (uint64_t i = 0; i < count; i++)
            add_parts(l, parts, element,
                      offset + (int64_t)(i * LLVMABISizeOfType(layout, element)));
    } else if (kind != LLVMVoidTypeKind) {
        IrType scalar = ir_type(scalar_of(l, type));
        LIST_PUSH(l->arena, *parts, {scalar, 8 * ir_size_bytes(scalar), offset});
    }
}

PartTypes import_part_types(Lower *l, LLVMTypeRef type)
{
    PartTypes parts = {0};
    add_parts(l, &parts, type, 0);
    return parts;
}

bool import_is_one_part(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMIntegerTypeKind) return LLVMGetIntTypeWidth(type) <= 64;
    return kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind && kind != LLVMVectorTypeKind &&
           kind != LLVMVoidTypeKind;
}

/* The scalar type that all members have, or NULL. */
static LLVMTypeRef sole_member(LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind)
        return sole_member(LLVMGetElementType(type));
    if (kind != LLVMStructTypeKind) return import_is_one_part(type) ? type : NULL;
    LLVMTypeRef sole = NULL;
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++) {
        LLVMTypeRef member = sole_member(LLVMStructGetTypeAtIndex(type, i));
        if (!member || (sole && member != sole)) return NULL;
        sole = member;
    }
    return sole;
}

IrType import_storage_element(Lower *l, LLVMTypeRef type)
{
    LLVMTypeRef sole = sole_member(type);
    if (sole && LLVMGetTypeKind(sole) != LLVMFP128TypeKind) {
        IrType element = import_part_types(l, sole).at[0].type;
        if (ir_size_bytes(element) == (int)LLVMABISizeOfType(l->code->layout, sole)) return element;
    }
    unsigned align_bytes = LLVMABIAlignmentOfType(l->code->layout, type);
    return lower_integer_type(align_bytes < 8 ? align_bytes : 8, false);
}

IrType import_type_with_sign(IrType type, Sign sign)
{
    if (!ir_is_integer(type) || !sign) return type;
    return lower_integer_type(ir_size_bytes(type), sign == SIGN_SIGNED);
}

IrNode *import_with_sign(Lower *l, IrNode *part, Sign sign)
{
    return lower_cast(l, import_type_with_sign(part->type, sign), part);
}

IrNode *import_truncated(Lower *l, IrNode *part, int bits)
{
    if (!ir_is_integer(part->type) || bits >= 8 * ir_size_bytes(part->type)) return part;
    int64_t mask = (int64_t)((UINT64_C(1) << bits) - 1);
    return lower_binary(l, IR_AND, part, ir_number(l->b, part->type, mask));
}
