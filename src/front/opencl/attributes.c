/* Reads the attributes of kernels and channels. clang gives OpenCL's own as metadata, and those of
 * the FPGA SDK as annotations. */
#include "front/opencl/dialect.h"

#include <string.h>

enum { ANNOTATED = 0, ANNOTATION = 1, ANNOTATION_ARGUMENTS = 4 };

static const char *key_of(Lower *l, LLVMValueRef global, const char *name)
{
    return arena_printf(l->arena, "%s.%s", llvm_name(global), name);
}

static void read_annotation(Lower *l, LLVMValueRef entry)
{
    LLVMValueRef global = LLVMGetOperand(entry, ANNOTATED);
    if (LLVMIsAConstantExpr(global)) global = LLVMGetOperand(global, 0);
    LLVMValueRef arguments = LLVMGetOperand(entry, ANNOTATION_ARGUMENTS);
    const char *name = llvm_string(l->arena, LLVMGetOperand(entry, ANNOTATION));
    if (!name || !LLVMIsAGlobalVariable(arguments)) return;
    LLVMValueRef first = LLVMGetAggregateElement(LLVMGetInitializer(arguments), 0);
    if (!first || !LLVMIsAConstantInt(first)) return;
    *ir_name_slot(&opencl_of(l)->annotations, key_of(l, global, name)) = first;

    /* LLVM would replace a read of a constant by its value, and so hide a misuse. */
    if (opencl_is_channel(l, global)) LLVMSetGlobalConstant(global, false);
}

void opencl_read_annotations(Lower *l)
{
    LLVMValueRef all = LLVMGetNamedGlobal(l->code->module, "llvm.global.annotations");
    if (!all) return;
    LLVMValueRef entries = LLVMGetInitializer(all);
    for (int i = 0; i < LLVMGetNumOperands(entries); i++)
        read_annotation(l, LLVMGetOperand(entries, (unsigned)i));
    LLVMDeleteGlobal(all);
}

int64_t opencl_attribute(Lower *l, LLVMValueRef global, const char *name)
{
    LLVMValueRef number = ir_name_find(&opencl_of(l)->annotations, key_of(l, global, name));
    return number ? LLVMConstIntGetSExtValue(number) : -1;
}

/* ---- Kernels ---- */

static int lanes_asked(Lower *l, LLVMValueRef kernel, const char *attribute)
{
    int64_t lanes = opencl_attribute(l, kernel, attribute);
    return lanes > 1 && lanes < IR_UNROLL_UNKNOWN ? (int)lanes : 0;
}

static long long number_at(LLVMValueRef node, int index)
{
    return LLVMConstIntGetSExtValue(llvm_node_operand(node, index));
}

GridShape opencl_shape_of(Lower *l, LLVMValueRef kernel)
{
    Place place = bitcode_place(l->code, kernel);
    if (opencl_attribute(l, kernel, "autorun") > 0)
        lower_fail(l, place,
                   "autorun kernels are not supported; give '%s' a loop that "
                   "ends, and enqueue it like the others",
                   llvm_name(kernel));
    GridShape shape = {.is_single = opencl_attribute(l, kernel, "max_global_work_dim") == 0,
                       .item_lanes = lanes_asked(l, kernel, "num_simd_work_items"),
                       .group_lanes = lanes_asked(l, kernel, "num_compute_units")};
    LLVMValueRef sizes = llvm_metadata(kernel, "reqd_work_group_size");
    for (int d = 0; d < GRID_DIMENSIONS && sizes; d++) {
        shape.items[d] = (int)number_at(sizes, d);
        if (shape.items[d] < 1)
            lower_fail(l, place, "reqd_work_group_size takes three positive numbers");
    }
    return shape;
}

static const char *type_name(Lower *l, LLVMTypeRef type, bool is_signed)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMVectorTypeKind:
        return arena_printf(l->arena, "%s%u", type_name(l, LLVMGetElementType(type), is_signed),
                            LLVMGetVectorSize(type));
    case LLVMHalfTypeKind: return "half";
    case LLVMFloatTypeKind: return "float";
    case LLVMDoubleTypeKind: return "double";
    default: break;
    }
    unsigned bits = LLVMGetIntTypeWidth(type);
    const char *name = bits <= 8 ? "uchar" : bits == 16 ? "ushort" : bits == 32 ? "uint" : "ulong";
    return name + is_signed;
}

const char *opencl_attributes_text(Lower *l, LLVMValueRef kernel)
{
    static const char *const of_sizes[] = {"reqd_work_group_size", "work_group_size_hint"};
    Text text = {.arena = l->arena};
    for (int i = 0; i < COUNT_OF(of_sizes); i++) {
        LLVMValueRef sizes = llvm_metadata(kernel, of_sizes[i]);
        if (sizes)
            text_printf(&text, " %s(%lld,%lld,%lld)", of_sizes[i], number_at(sizes, 0),
                        number_at(sizes, 1), number_at(sizes, 2));
    }
    LLVMValueRef hint = llvm_metadata(kernel, "vec_type_hint");
    if (hint)
        text_printf(&text, " vec_type_hint(%s)",
                    type_name(l, LLVMTypeOf(llvm_node_operand(hint, 0)), number_at(hint, 1) != 0));
    return text_string(&text) + (text.length > 0);
}
