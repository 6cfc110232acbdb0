/* A kernel's arguments: what the host can ask about them, and how images and samplers are passed.
 *
 * Those two have types that LLVM keeps opaque. A sampler's value is its bits, and an image's is the
 * address of the item's copy of a GridImage. */
#include "front/opencl/dialect.h"

#include <stddef.h>
#include <string.h>

#define SAMPLER_OF_BITS "__translate_sampler_initializer" /* clang's, for a constant sampler */
#define UNWRAP "_Z15__troika_unwrap"                      /* the library's */

/* What the kernel's metadata of this kind says about an argument. */
static const char *argument_text(LLVMValueRef kernel, const char *kind, int index)
{
    unsigned length;
    const char *text =
        LLVMGetMDString(llvm_node_operand(llvm_metadata(kernel, kind), index), &length);
    return length ? text : "";
}

static bool is_opaque(LLVMValueRef kernel, int index, const char *name)
{
    LLVMValueRef param = LLVMGetParam(kernel, (unsigned)index);
    return LLVMGetTypeKind(LLVMTypeOf(param)) == LLVMTargetExtTypeKind &&
           starts_with(argument_text(kernel, "kernel_arg_base_type", index), name);
}

static CType *image_type(Lower *l)
{
#define MEMBER(name, scalar) {#name, scalar, offsetof(GridImage, name)}
    static const struct {
        const char *name;
        IrScalar scalar;
        int64_t offset_bytes;
    } members[] = {
        MEMBER(data, IR_PTR),          MEMBER(row_bytes, IR_I64), MEMBER(slice_bytes, IR_I64),
        MEMBER(width, IR_I32),         MEMBER(height, IR_I32),    MEMBER(depth, IR_I32),
        MEMBER(element_bytes, IR_I32), MEMBER(order, IR_I32),     MEMBER(format, IR_I32)};
#undef MEMBER
    CType *image = NEW(l->arena, CType);
    *image = (CType){CTYPE_RECORD, .size_bytes = sizeof(GridImage), .align_bytes = sizeof(uint64_t),
                     .is_detailed = true};
    for (int i = 0; i < COUNT_OF(members); i++) {
        CType *type = members[i].scalar == IR_PTR
                          ? ctype_pointer(l->unit, ctype_scalar(l->unit, IR_U8))
                          : ctype_scalar(l->unit, members[i].scalar);
        LIST_PUSH(l->arena, image->fields,
                  {members[i].name, .type = type, .offset_bits = 8 * members[i].offset_bytes});
    }
    return image;
}

void opencl_retype_handles(Lower *l, Signature *kernel)
{
    LIST_FOR (param, kernel->params) {
        if (is_opaque(kernel->function, param->first, "image")) param->type = image_type(l);
        if (is_opaque(kernel->function, param->first, "sampler"))
            param->type = ctype_scalar(l->unit, IR_U32);
    }
}

static bool wraps(const char *callee)
{
    return starts_with(callee, GRID_HANDLE) || !strcmp(callee, SAMPLER_OF_BITS);
}

bool opencl_unwrap_handles(Bitcode *code, LLVMValueRef function)
{
    bool has_changed = false;
    LlvmValues all = llvm_instructions(code->arena, function);
    LIST_FOR (call, all) {
        if (!starts_with(llvm_callee_name(*call), UNWRAP)) continue;
        LLVMValueRef handle = LLVMGetOperand(*call, 0);
        if (!wraps(llvm_callee_name(handle))) continue;
        llvm_replace(*call, LLVMGetOperand(handle, 0));
        has_changed = true;
    }
    return has_changed;
}

bool opencl_handle_call(Lower *l, Call *call)
{
    if (!wraps(call->name) && !starts_with(call->name, UNWRAP)) return false;
    IrType type = import_part_types(l, LLVMTypeOf(call->instruction)).at[0].type;
    call_returns(l, call, lower_cast(l, type, call_argument(l, call, 0, SIGN_UNSIGNED)));
    return true;
}

/* ---- Answers for clGetKernelArgInfo ---- */

static json_t *describe(LLVMValueRef kernel, int index)
{
    static const char *const spaces[] = {"private", "global", "constant", "local", "private"};
    const char *qualifiers = argument_text(kernel, "kernel_arg_type_qual", index);
    LLVMValueRef space = llvm_node_operand(llvm_metadata(kernel, "kernel_arg_addr_space"), index);
    json_t *argument = json_pack(
        "{sssssssbsbsb}", "type", argument_text(kernel, "kernel_arg_type", index), "space",
        spaces[LLVMConstIntGetZExtValue(space) % COUNT_OF(spaces)], "access",
        argument_text(kernel, "kernel_arg_access_qual", index), "const",
        strstr(qualifiers, "const") != NULL, "volatile", strstr(qualifiers, "volatile") != NULL,
        "restrict", strstr(qualifiers, "restrict") != NULL);
    static const char *const kinds[] = {"image", "sampler"};
    for (int i = 0; i < COUNT_OF(kinds); i++)
        if (is_opaque(kernel, index, kinds[i]))
            json_object_set_new(argument, "kind", json_string(kinds[i]));
    return argument;
}

json_t *opencl_describe_arguments(LLVMValueRef kernel)
{
    json_t *arguments = json_array();
    for (int i = 0; i < (int)LLVMCountParams(kernel); i++)
        json_array_append_new(arguments, describe(kernel, i));
    return arguments;
}
